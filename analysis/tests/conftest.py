"""Fixtures that run the real lexsweep program."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

Program = Callable[..., str]
RunJob = Callable[[str], Path]


@pytest.fixture(scope="session")
def program() -> Program:
    """Returns a function that runs lexsweep with its arguments and returns stdout."""
    path = Path(os.environ.get("LEXSWEEP_BUILD", "build"), "lexsweep").resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: build it, or set LEXSWEEP_BUILD to the build directory")

    def run_program(*arguments: object) -> str:
        process = subprocess.run([path, *map(str, arguments)], capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_program


@pytest.fixture
def run_job(program: Program, tmp_path: Path) -> RunJob:
    """Returns a function that runs a job's YAML text and returns the results path."""

    def run_job_text(text: str) -> Path:
        (tmp_path / "job.yaml").write_text(text)
        program("run", tmp_path / "job.yaml", "-o", tmp_path / "job.h5", "--threads", 1)
        return tmp_path / "job.h5"

    return run_job_text
