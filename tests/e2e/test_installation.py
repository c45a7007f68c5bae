"""Installation with CMake, dpkg and pip, tested outside the source tree."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from harness import BUILD, ROOT, write_file

STUDY_SCRIPT = """import lexsweep
assert lexsweep.__file__.startswith(%r), lexsweep.__file__
results = lexsweep.run(lambda rng, x=1: {"y": 2 * x}, "study.h5", sweep={"x": [1, 2]})
assert results.to_dataframe()["y"].tolist() == [2, 4]
"""


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("LEXSWEEP_BUILD", raising=False)


def run_command(*arguments, **environment):
    subprocess.run(list(map(str, arguments)), check=True, env={**os.environ, **environment})


def assert_installation_works(prefix):
    run_command(
        sys.executable,
        "-c",
        STUDY_SCRIPT % str(prefix),
        PYTHONPATH=f"{prefix}/lib/python3/dist-packages",
    )
    run_command(prefix / "bin/lexsweep", "report", "study.h5")
    assert "Which axes matter" in Path("study.html").read_text()


def test_cmake_install_provides_python_package_and_cpp_library():
    prefix = Path("prefix").absolute()
    run_command("cmake", "--install", BUILD, "--prefix", prefix)
    assert_installation_works(prefix)
    shutil.copytree(ROOT / "examples/naming_game", "user_model")
    run_command(
        "cmake", "-S", "user_model", "-B", "user_model/build", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run_command("cmake", "--build", "user_model/build")
    run_command("user_model/build/naming_game", "run", "user_model/scaling.yaml")
    run_command("user_model/build/naming_game", "report", "scaling.h5")
    times = xr.load_dataset("scaling.h5").consensus_time.mean("seed")
    exponent = np.polyfit(np.log(times.agents), np.log(times), 1)[0]
    assert exponent == pytest.approx(1.5, abs=0.15), "expected the published scaling exponent"


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_debian_package_includes_python_package_and_cxx_runtime():
    run_command("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    run_command("dpkg-deb", "--extract", *Path().glob("*.deb"), "root")
    assert_installation_works(Path("root/usr").absolute())
    assert Path("root/usr/share/lexsweep/scripts/from_xslmodels.R").exists()
    libraries = subprocess.check_output(
        ["ldd", "root/usr/bin/lexsweep"], text=True, env={"PATH": os.environ["PATH"]}
    )
    assert "lib/lexsweep/libstdc++.so.6" in libraries, "expected the bundled libstdc++"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_package_reports_missing_executable(source):
    shutil.copytree(ROOT / "analysis", "repository/analysis")
    run_command(sys.executable, "-m", "venv", "--system-site-packages", "env")
    python = Path("env/bin/python").absolute()
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run_command(python, "-m", "pip", "wheel", *offline, "./repository/analysis")
        (package,) = Path().glob("*.whl")
    else:
        git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run_command(*git, *arguments)
        package = f"git+{Path('repository').absolute().as_uri()}#subdirectory=analysis"
    run_command(python, "-m", "pip", "install", *offline, "--ignore-installed", package)
    study = write_file(STUDY_SCRIPT % str(Path("env").absolute()), "study.py")
    process = subprocess.run([python, study], capture_output=True, text=True, env={"PATH": "/none"})
    assert "pip installs only this Python package" in process.stderr
    run_command(python, study, PATH=f"{BUILD}:{os.environ['PATH']}")
