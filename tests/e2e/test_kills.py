"""Recovery from SIGKILL at random times. LEXSWEEP_KILLS sets the count (1,000 in the manual)."""

import collections
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

from harness import (
    DONE,
    FAILED,
    PARTIAL,
    PENDING,
    assert_complete,
    assert_identical,
    count_runs,
    get_child_pids,
    read_arrays,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

KILL_COUNT = int(os.environ.get("LEXSWEEP_KILLS", 40))
JOB = """
model: probe
parameters: {steps: 20}
sweep: {y: [1, 2, 3], x: {from: 1, to: %d, step: 1}}
"""


def assert_consistent(path, previous_done_count):
    """Asserts that `path` opens with correct values and no lost runs. Returns the done count."""
    if not Path(path).exists():
        assert previous_done_count == 0
        return 0
    with h5py.File(path) as file:
        done_mask = file["status"][...] == DONE
        assert not (file["status"][...] == FAILED).any()
        seed, y, x = np.ix_(file["seed"][...], file["y"][...], file["x"][...])
        value = (1e6 * seed + 1e3 * y + x)[done_mask]
        assert (file["value"][...][done_mask] == value).all()
        assert (file["curve"][...][done_mask] == value[:, None] + np.arange(1, 21) / 8).all()
    xr.open_dataset(path).close()
    assert done_mask.sum() >= previous_done_count
    return done_mask.sum()


def kill_after_random_delay(process, max_delay, rng, rank_count=0):
    """Kills `process`, or one of its ranks, within `max_delay` s. Returns False if it completed."""
    if rank_count:
        wait_until(lambda: Path("job.h5.lock").exists() or process.poll() is not None)
    try:
        process.wait(rng.uniform(0, max_delay))
    except subprocess.TimeoutExpired:
        try:
            os.kill(
                rng.choice(get_child_pids(process.pid)) if rank_count else process.pid,
                signal.SIGKILL,
            )
        except (OSError, IndexError):
            pass  # the process has already exited
    process.communicate(timeout=120)
    assert process.returncode in (0, -signal.SIGKILL, 128 + signal.SIGKILL)
    return process.returncode != 0


def test_results_file_stays_consistent_after_sigkill():
    rng = random.Random(1)
    kill_counts = collections.Counter()
    write_file(JOB % 40, "small.yaml")
    write_file(JOB % 50, "large.yaml")
    start_time = time.monotonic()
    run_lexsweep("run", "large.yaml", "--seeds", 100)
    duration = time.monotonic() - start_time
    for index in range(2):
        run_lexsweep(
            "run", "large.yaml", "--seeds", 100, "--shard", f"{index}/2", "-o", f"{index}.h5"
        )
    stages = {
        "creating": ["run", "small.yaml", "--seeds", 80, "-o", "job.h5"],
        "growing": ["run", "large.yaml", "--seeds", 100, "-o", "job.h5"],
        "merging": ["merge", "-o", "job.h5", "0.h5", "1.h5"],
    }
    while sum(kill_counts.values()) < KILL_COUNT:
        Path("job.h5").unlink(missing_ok=True)
        done_count = 0
        for stage, arguments in stages.items():
            for attempt in range(1000):
                rank_count = 3 if stage != "merging" and rng.random() < 0.1 else 0
                if rank_count:  # the new lock file signals that MPI has initialized
                    Path("job.h5.lock").unlink(missing_ok=True)
                process = start_lexsweep(*arguments, rank_count=rank_count)
                was_killed = kill_after_random_delay(
                    process, duration * (1 + attempt / 4), rng, rank_count
                )
                done_count = assert_consistent("job.h5", done_count)
                if not was_killed:
                    break
                kill_counts[stage + (" under MPI" if rank_count else "")] += 1
            assert stage == "creating" or done_count == 15000
        assert_identical("job.h5", "large.h5")
        assert not list(Path().glob("job.h5.*"))
    print(dict(kill_counts))


@pytest.mark.parametrize(
    "job",
    [
        "seeds: {precision: {level: 0.004}}\nsweep: {noise: [0.01, 0.2, 0.4], n: [3, 60]}",
        "seeds: 2\nsweep: {noise: [0, 0.1]}\nparameters: {n: 60}\n"
        "search: {minimize: loss, evaluations: 1500}",
        "seeds: {until: decided, max: 3000}\nsweep: {x: [0, 0.01, 0.5], noise: [0.1, 0.4]}\n"
        "parameters: {n: 60}\nbounds: {level: [-1, 1]}\n"
        "claims: {rises: {effect: 'level - level[x=0]', at_least: 0, for_all: x}}",
    ],
    ids=["precision", "search", "claims"],
)
def test_adaptive_study_is_deterministic_after_sigkill(job):
    rng = random.Random(1)
    write_file("model: bowl\n" + job)
    start_time = time.monotonic()
    run_lexsweep("run", "job.yaml", "-o", "baseline.h5")
    duration, expected, kill_count = time.monotonic() - start_time, read_arrays("baseline.h5"), 0
    while kill_count < KILL_COUNT / 4:
        Path("job.h5").unlink(missing_ok=True)
        finished_count = 0
        for attempt in range(1000):
            rank_count = 3 if rng.random() < 0.1 else 0
            if rank_count:
                Path("job.h5.lock").unlink(missing_ok=True)
            if not kill_after_random_delay(
                start_lexsweep("run", "job.yaml", rank_count=rank_count),
                duration * (1 + attempt / 8),
                rng,
                rank_count,
            ):
                break
            kill_count += 1
            if Path("job.h5").exists():
                stored = read_arrays()
                done_mask = stored["status"] == DONE
                assert done_mask.sum() >= finished_count
                assert (
                    stored["curve"][done_mask].tobytes()
                    == expected["curve"][done_mask.nonzero()].tobytes()
                )
                finished_count = done_mask.sum()
                assert count_runs(PENDING) > 0 or finished_count == count_runs(DONE, "baseline.h5")
        assert_identical("job.h5", "baseline.h5")


def test_language_game_resumes_bit_identically_after_sigkill():
    write_file(
        "model: language_game\nseeds: 60\nparameters: {generations: 8}\nsweep: {p_fbk: [0.5, 1]}"
    )
    baseline_process = start_lexsweep("run", "job.yaml", "-o", "baseline.h5", "--threads", 1)
    for _ in range(3):
        previous_done_count = count_runs(DONE)
        process = start_lexsweep("run", "job.yaml", "--threads", 1)
        wait_until(lambda: count_runs(DONE) > previous_done_count or process.poll() is not None)
        process.kill()
        process.wait()
    run_lexsweep("run", "job.yaml")
    assert baseline_process.wait() == 0
    assert_identical("job.h5", "baseline.h5")
    assert_complete(120)
    assert "killed" in run_lexsweep("status", "job.h5").stdout


def test_sigkill_during_schema_extension_preserves_finished_runs():
    model = (
        "import time, lexsweep\n@lexsweep.model\ndef m(rng, x=1):\n    time.sleep(0.002)\n"
        "    return {'y': rng.random(x), 'n': {f'k{x:03}': x}, %s}"
    )
    write_file("model: {python: m.py}\nseeds: 3\nsweep: {x: {from: 1, to: 200}}")
    rng = random.Random(1)
    for added_measure in ["", "'z': -x"]:
        write_file(model % added_measure, "m.py")
        start_time = time.monotonic()
        run_lexsweep("run", "job.yaml", "-o", "baseline.h5", "--overwrite")
        duration, finished_count = time.monotonic() - start_time, count_runs(DONE)
        for attempt in range(1000):
            if not kill_after_random_delay(
                start_lexsweep("run", "job.yaml"), duration * (1 + attempt / 8), rng
            ):
                break
            assert count_runs(DONE) + count_runs(PARTIAL) >= finished_count
            assert count_runs(FAILED) == 0
            finished_count = count_runs(DONE) + count_runs(PARTIAL)
        assert_identical("job.h5", "baseline.h5")
