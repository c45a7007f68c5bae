"""A study of a user-defined model succeeds only if a new process reproduces its runs."""

import warnings
from pathlib import Path

import h5py
import pytest

import lexsweep
from harness import (
    assert_complete,
    assert_identical,
    has_r_package,
    read_arrays,
    run_lexsweep,
    write_file,
)

IMPORTS = "import functools, os, random, time, warnings, lexsweep, numpy as np\n"
needs_r = pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R and jsonlite")


@pytest.fixture(autouse=True)
def unset_hash_seed(executable_environment, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)


def write_python_job(body, setup="", options="", job="seeds: 20\nsweep: {x: [0, 1, 2, 3, 4]}"):
    write_file(
        f"{IMPORTS}{setup}\n@lexsweep.model({options})\ndef m(rng, x: int = 0):\n    {body}\n",
        "m.py",
    )
    return write_file(f"model: {{python: m.py}}\n{job}")


def write_r_job(function, options=""):
    write_file(
        f'source(Sys.getenv("LEXSWEEP_R"))\ncalls <- 0\nm <- {function}\n'
        f"lexsweep_model(m{options})",
        "m.R",
    )
    return write_file("model: {command: [Rscript, m.R]}\nseeds: 10")


def has_logged_mismatch():
    return "Not repeatable" in run_lexsweep("status", "job.h5").stdout


HIDDEN_STATE = {
    "cached array": (
        "a = get(); a += 1; return {'y': a[0]}",
        "get = functools.cache(lambda: np.zeros(1))",
    ),
    "late global": ("SEEN.extend([1] * (x == 4)); return {'y': len(SEEN)}", "SEEN = []"),
    "unseeded coin": ("return {'y': random.random() < 0.5}", ""),
    "seeded once": ("return {'y': np.random.rand()}", "np.random.seed(0)"),
    "label": ("return {'y': {f'p{os.getpid()}': 1}}", ""),
    "series length": ("SEEN.append(0); return {'y': SEEN}", "SEEN = []"),
}


@pytest.mark.parametrize("body, setup", HIDDEN_STATE.values(), ids=HIDDEN_STATE)
def test_hidden_state_fails_repeatability_check(body, setup):
    stderr = run_lexsweep("run", write_python_job(body, setup), exit_code=1).stderr
    assert "Not repeatable: 'y' changed when a fresh process repeated the run at seed=" in stderr
    assert has_logged_mismatch()


@pytest.mark.parametrize(
    "job",
    ["seeds: {precision: {y: 1000}}", "search: {minimize: y, parameters: {x: {from: 0, to: 9}}}"],
)
def test_adaptive_study_checks_repeatability_under_mpi(job):
    write_python_job("return {'y': x + random.random()}", job=job)
    assert "Not repeatable" in run_lexsweep("run", "job.yaml", exit_code=1, rank_count=3).stderr
    assert has_logged_mismatch()


@needs_r
def test_r_global_assignment_fails_repeatability_check():
    write_r_job("function() { calls <<- calls + 1; list(y = calls) }")
    assert "Not repeatable: 'y'" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    run_lexsweep(
        "run",
        write_r_job("function() { calls <<- calls + 1; list(y = calls) }", ', unrepeatable = "y"'),
        "--keep",
    )
    assert_complete(10)


def test_mismatch_is_reported_until_measure_is_declared_unrepeatable():
    body = "return {'y': rng.random(), **({'seconds': time.time()} if x == 4 else {})}"
    assert (
        'unrepeatable="seconds"' in run_lexsweep("run", write_python_job(body), exit_code=1).stderr
    )
    stored = read_arrays()["y"]
    assert "Not repeatable" in run_lexsweep("run", "job.yaml", "--seeds", 30, exit_code=1).stderr
    assert (
        "Not repeatable" in run_lexsweep("merge", "-o", "merged.h5", "job.h5", exit_code=1).stderr
    )
    assert "Not repeatable" in run_lexsweep("status", "merged.h5").stdout
    assert "Not repeatable" in run_lexsweep("summary", "job.h5").stderr
    run_lexsweep("report", "job.h5")
    assert "Not repeatable: seconds" in Path("job.html").read_text()
    with pytest.warns(lexsweep.StudyWarning, match="Not repeatable"):
        lexsweep.open_results("job.h5")

    run_lexsweep("run", write_python_job(body, options="unrepeatable='seconds'"), "--keep")
    assert not has_logged_mismatch()
    assert read_arrays()["y"].tolist() == stored.tolist()


def test_redoing_all_runs_clears_mismatch():
    run_lexsweep("run", write_python_job("return {'y': random.random()}"), exit_code=1)
    write_python_job("return {'y': rng.random()}")
    assert "Not repeatable" in run_lexsweep("run", "job.yaml", "--keep", exit_code=1).stderr
    assert "(100 computed" in run_lexsweep("run", "job.yaml", "--redo", "seed=all").stderr
    assert not has_logged_mismatch()


def test_resume_records_mismatch_in_previously_unchecked_runs():
    write_python_job("time.sleep(0.1); return {'y': random.random()}")
    run_lexsweep("run", "job.yaml", "--time-limit", "3s", "--threads", 1, exit_code=75)
    assert "Not repeatable" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    assert "Not repeatable" in run_lexsweep("status", "job.h5").stdout


def test_complete_study_is_spot_checked_without_modification():
    write_file("3", "data.txt")
    run_lexsweep("run", write_python_job("return {'y': int(open('data.txt').read())}"))
    original_bytes = Path("job.h5").read_bytes()
    run_lexsweep("run", "job.yaml")
    write_file("4", "data.txt")
    assert "such as a data file" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    assert Path("job.h5").read_bytes() == original_bytes


def test_spot_check_repeats_one_run_of_slow_model():
    write_python_job(
        "time.sleep(0.5); print(file=open('calls', 'a')); return {'y': x}",
        job="sweep: {x: {from: 1, to: 25}}",
    )
    run_lexsweep("run", "job.yaml", "--threads", 1)
    assert len(Path("calls").read_text()) == 26


def test_set_iteration_order_is_identical_across_workers_and_evaluate():
    def sample_from_set(rng):
        return {"y": len(rng.choice(list({"a" * size for size in range(1, 30)})))}

    first = lexsweep.run(sample_from_set, "first.h5", seeds=20).values("y")
    lexsweep.run(sample_from_set, "second.h5", seeds=20, threads=1)
    assert_identical("first.h5", "second.h5")
    assert lexsweep.evaluate(sample_from_set, 20)["y"].tolist() == first.values.tolist()


def test_warnings_propagate_with_progress_disabled(capsys):
    def warning_model(rng, x: float = 0.5):
        warnings.warn("rate is clipped")
        return {"y": x}

    with pytest.warns(lexsweep.StudyWarning) as recorded_warnings:
        lexsweep.run(
            warning_model,
            search={"minimize": "y", "parameters": {"x": {"from": 0, "to": 1}}},
            progress=False,
        )
    messages = [str(warning.message) for warning in recorded_warnings]
    assert sum("UserWarning: rate is clipped" in text for text in messages) == 1
    assert any("at the lower bound" in text for text in messages)
    assert capsys.readouterr().err == ""


@needs_r
def test_r_warnings_and_stdout_are_forwarded():
    write_r_job('function() { cat("working\\n"); list(y = 50000L * 50000L) }')
    stderr = run_lexsweep("run", "job.yaml").stderr
    assert stderr.count("NAs produced by integer overflow") == 1
    assert "working" in stderr


def test_library_upgrade_is_rejected_only_if_values_change(monkeypatch):
    def install_library(version, factor):
        Path("site-packages/library").mkdir(parents=True, exist_ok=True)
        write_file(
            f"__version__ = '{version}'\nFACTOR = {factor}", "site-packages/library/__init__.py"
        )

    monkeypatch.setenv("PYTHONPATH", str(Path("site-packages").absolute()), prepend=":")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    install_library("1.0", 1)
    run_lexsweep("run", write_python_job("return {'y': library.FACTOR * x}", "import library"))
    install_library("1.1", 1)
    run_lexsweep("run", "job.yaml", "--seeds", 21)
    status_output = run_lexsweep("status", "job.h5").stdout
    for version in ("library 1.0", "library 1.1", "Python 3.", "numpy "):
        assert version in status_output
    install_library("2.0", 2)
    assert "library, from 1.1 to 2.0" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


def test_failure_message_sanitizes_escape_codes_and_absolute_paths():
    write_python_job(
        "raise ValueError('\\x1b[2Jlost ' + os.path.abspath('../other/data.csv'))", job=""
    )
    stderr = run_lexsweep("run", "job.yaml", exit_code=1).stderr
    for text in (stderr, run_lexsweep("status", "job.h5").stdout):
        assert "\\x1b[2Jlost .../data.csv" in text
        assert 'File "m.py"' in text
    with h5py.File("job.h5") as file:
        assert str(Path.cwd().parent).encode() not in file["lexsweep_log"][...].tobytes()
