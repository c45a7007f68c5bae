"""Times sleeping models on emulated hosts and on uneven sweeps. The hosts require root."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DONE, PROGRAM, count_runs, wait_until, write_file  # noqa: E402
from namespaces import NamespaceCluster  # noqa: E402

HOST_COUNT, RANKS_PER_HOST, RUN_COUNT, RUN_SECONDS = 16, 4, 2400, 1
WORKER_COUNT = 32
PYTHON_MODEL = """
import time, lexsweep
@lexsweep.model
def sleep(rng, seconds: float = 0):
    time.sleep(seconds)
    return {"value": rng.random()}
"""
# Each has a name, the seconds of each point, and a seed count.
UNEVEN_SWEEPS = [
    ("30 points, 20 seeds", np.geomspace(0.005, 5, 30), 20),
    ("300 points, 2 seeds", np.geomspace(0.005, 5, 300), 2),
    ("4 points, 64 seeds", np.geomspace(0.005, 5, 4), 64),
    (
        "60 shuffled points, 20 seeds",
        np.random.default_rng(1).permutation(np.geomspace(0.005, 5, 60)),
        20,
    ),
]


def read_attempt_seconds():
    with h5py.File("job.h5", "r", locking=False) as file:
        lines = file["lexsweep_log"][...].tobytes().rstrip(b"\0").splitlines()
    (attempt,) = (entry["attempt"] for entry in map(json.loads, lines) if "attempt" in entry)
    return attempt["seconds"]


def time_hosts(program, cuts_host):
    """Returns the seconds from the master's start to its summary, and those of dispatch alone."""
    write_file(f"model: probe\nseeds: {RUN_COUNT}\nparameters: {{seconds: {RUN_SECONDS}}}")
    with NamespaceCluster(HOST_COUNT) as cluster:
        process = cluster.start_ranks(RANKS_PER_HOST, program, "run", "job.yaml")
        wait_until(Path("job.h5.lock").exists)
        start_time = time.monotonic()
        if cuts_host:
            wait_until(lambda: count_runs(DONE) > RUN_COUNT / 4)
            cluster.disconnect_host(HOST_COUNT // 2)
        summary = next(line for line in process.stderr if line.startswith("job.h5:"))
        assert f"{RUN_COUNT} done" in summary, summary
        return time.monotonic() - start_time, read_attempt_seconds()


def print_host_row(program, cuts_host):
    total_seconds, dispatch_seconds = time_hosts(program, cuts_host)
    ideal_seconds = RUN_COUNT * RUN_SECONDS / (HOST_COUNT * RANKS_PER_HOST)
    print(
        f"| {'One cut off' if cuts_host else 'All connected'} | {total_seconds:.1f} s "
        f"| {ideal_seconds / total_seconds:.1%} | {ideal_seconds / dispatch_seconds:.1%} |",
        flush=True,
    )


def print_uneven_row(program, model, name, seconds, seed_count):
    """The estimate is the first after the workers have spent a tenth of the total run time."""
    write_file(PYTHON_MODEL, "sleep.py")
    write_file(f"model: {model}\nseeds: {seed_count}\nsweep: {{seconds: {seconds.tolist()}}}")
    mean_load = seconds.sum() * seed_count / WORKER_COUNT
    start_time, estimates = time.monotonic(), []
    with subprocess.Popen(
        [program, "run", "job.yaml", "--threads", str(WORKER_COUNT)],
        stderr=subprocess.PIPE,
        env={**os.environ, "LEXSWEEP_EVENTS": "json"},
    ) as process:
        for event in map(json.loads, process.stderr):
            if "seconds_left" in event:
                estimates.append((time.monotonic(), event["seconds_left"]))
    assert process.returncode == 0
    ratio = (time.monotonic() - start_time) / max(mean_load, seconds.max())
    errors = [
        left / (estimates[-1][0] - moment) - 1
        for moment, left in estimates[:-1]
        if moment > estimates[0][0] + mean_load / 10
    ]
    error = f"{errors[0]:+.0%}" if errors else "none"
    print(f"| {name} | {mean_load:.0f} s | {ratio:.2f} | {error} |", flush=True)


def run_in_temporary_directory(function, *arguments):
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        function(*arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--only", choices=["hosts", "uneven"])
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    if arguments.only != "uneven":
        print("| Hosts | Time | Busy | Busy during dispatch |\n|---|---|---|---|")
        for cuts_host in (False, True):
            run_in_temporary_directory(print_host_row, program, cuts_host)
    if arguments.only != "hosts":
        print(
            "\n| Sweep | Lower bound | Time over it | Error of the time left |\n|---|---|---|---|"
        )
        for sweep in UNEVEN_SWEEPS:
            run_in_temporary_directory(print_uneven_row, program, "probe", *sweep)
        name, *sweep = UNEVEN_SWEEPS[-1]
        run_in_temporary_directory(
            print_uneven_row, program, "{python: sleep.py}", f"{name}, in Python", *sweep
        )


if __name__ == "__main__":
    main()
