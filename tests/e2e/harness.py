"""Helpers that run the lexsweep executable in the test's working directory and read its results."""

import csv
import hashlib
import io
import os
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LEXSWEEP_BUILD", ROOT / "build")).resolve()
# lexsweep with the extra models of tests/support/test_models.cpp.
PROGRAM = BUILD / "tests" / "lexsweep_test_models"
STARTED_PROCESSES = []

# Values of the `status` array. PARTIAL means done except for a measure that was added later.
PENDING, DONE, FAILED, PARTIAL, NOT_REQUESTED = range(5)
INPUT_ERROR_EXIT_CODE = 2


def build_mpirun_argv(rank_count):
    root_options = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun", *root_options, "--oversubscribe", "--bind-to", "none", "-n", str(rank_count)]


def build_argv(*arguments, rank_count=0):
    return [
        *(build_mpirun_argv(rank_count) if rank_count else []),
        str(PROGRAM),
        *map(str, arguments),
    ]


def hash_results_files():
    """Returns the SHA-256 digest of each .h5 file under the working directory, keyed by path."""
    paths = filter(Path.is_file, Path().rglob("*.h5"))
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def run_lexsweep(*arguments, exit_code=0, rank_count=0, allow_writes=False, **options):
    """Runs lexsweep, asserts that it exits with `exit_code`, and returns the CompletedProcess.

    For an input error, also asserts that no .h5 file was created, modified or deleted, unless
    `allow_writes` is set. `rank_count` > 0 launches under mpirun. `options` go to subprocess.run.
    """
    is_read_only = exit_code == INPUT_ERROR_EXIT_CODE and not allow_writes
    original_digests = hash_results_files() if is_read_only else None
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    process = subprocess.run(
        build_argv(*arguments, rank_count=rank_count),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert process.returncode == exit_code, process.stderr
    if is_read_only:
        assert hash_results_files() == original_digests, "input error changed a results file"
    return process


def start_lexsweep(*arguments, rank_count=0):
    STARTED_PROCESSES.append(
        subprocess.Popen(
            build_argv(*arguments, rank_count=rank_count),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
    )
    return STARTED_PROCESSES[-1]


def has_r_package(package):
    return (
        bool(shutil.which("Rscript"))
        and subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True).returncode
        == 0
    )


def is_process_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def write_file(text, name="job.yaml"):
    Path(name).write_text(text)
    return name


def read_csv_rows(*arguments):
    """Runs lexsweep with `arguments` and parses its stdout as CSV, one dict per row."""
    return list(csv.DictReader(io.StringIO(run_lexsweep(*arguments).stdout, newline="")))


def read_arrays(path="job.h5"):
    """Returns `status` and each measure by name. Reads `status` first to tolerate a writer."""
    with h5py.File(path, "r", locking=False) as file:
        return {name: file[name][...] for name in ["status", *file.attrs["measures"].split()]}


def assert_identical(first, second):
    first, second = read_arrays(first), read_arrays(second)
    assert first.keys() == second.keys()
    for name in first:
        assert first[name].shape == second[name].shape
        assert first[name].tobytes() == second[name].tobytes(), name


def count_runs(status, path="job.h5"):
    """Returns the number of runs with `status` in `path`, or 0 if the file does not exist."""
    return int(np.sum(read_arrays(path)["status"] == status)) if Path(path).exists() else 0


def assert_complete(run_count, path="job.h5"):
    """Asserts that `path` has exactly `run_count` runs and that all of them succeeded."""
    assert read_arrays(path)["status"].size == run_count
    assert count_runs(DONE, path) == run_count


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition not met within {timeout} s"
        time.sleep(0.05)


def get_child_pids(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return sorted(int(child) for task in tasks for child in task.read_text().split())


def get_descendant_pids(pid):
    return [
        descendant
        for child in get_child_pids(pid)
        for descendant in [child, *get_descendant_pids(child)]
    ]
