"""Shared helpers for the Slurm tests, which run only if LEXSWEEP_TEST_SLURM is set, as in CI.

The tests are mostly idle, so they are split into modules that run in parallel, one cluster each.
"""

from pathlib import Path

from harness import (
    DONE,
    PROGRAM,
    assert_identical,
    count_runs,
    run_lexsweep,
    wait_until,
    write_file,
)

# 96 runs of 0.25 s: 12 s on two ranks, unless `seeds` is overridden.
JOB = "model: probe\nseeds: 24\nparameters: {seconds: 0.25}\nsweep: {x: [1, 2], y: [1, 2]}\n"
TWO_NODES = ["--ntasks", 2, "--sbatch", "nodes=2"]


def read_slurm_logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def submit_job(slurm, *options, program=PROGRAM, job="job.yaml"):
    return slurm.check_output(program, "submit", job, *options).split()[-1]


def wait_for_progress(slurm):
    previous_done_count = count_runs(DONE)
    wait_until(lambda: slurm.is_queue_empty() or count_runs(DONE) > previous_done_count, 120)


def assert_final_results_match_baseline(slurm, *options, results="job.h5"):
    wait_until(slurm.is_queue_empty, 180)
    write_file(JOB.replace("0.25", "0"), "baseline.yaml")
    run_lexsweep("run", "baseline.yaml", *options)
    assert_identical(results, "baseline.h5")
