"""Submission, requeue and cancellation on a local Slurm cluster."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import (
    DONE,
    FAILED,
    PENDING,
    PROGRAM,
    ROOT,
    assert_identical,
    count_runs,
    run_lexsweep,
    wait_until,
    write_file,
)
from slurm_support import (
    JOB,
    TWO_NODES,
    assert_final_results_match_baseline,
    read_slurm_logs,
    submit_job,
    wait_for_progress,
)


def test_study_completes_after_signal_preemption_rank_failure_and_edits(slurm):
    shutil.copy(PROGRAM, "program")
    write_file(JOB)
    job_id = submit_job(slurm, *TWO_NODES, "--seeds", 30, program="./program")
    write_file("no longer a job")
    write_file("no longer a program", "program")

    wait_for_progress(slurm)
    slurm.check_output("scancel", "--batch", "--signal=USR1", job_id)
    wait_until(lambda: "requeueing" in read_slurm_logs())
    wait_for_progress(slurm)
    slurm.check_output("srun", "--partition=urgent", "--ntasks=8", "true")
    wait_for_progress(slurm)
    os.kill(int(Path("job.h5.lock").read_text().split()[1]), signal.SIGKILL)
    assert_final_results_match_baseline(slurm, "--seeds", 30)
    status_output = run_lexsweep("status", "job.h5").stdout
    assert status_output.count("2 workers") == 4
    assert "killed" in status_output
    assert read_slurm_logs().splitlines()[-1] == "lexsweep: the study is complete"


def test_search_is_deterministic_across_requeue(slurm):
    write_file(
        "model: bowl\nseeds: 2\nparameters: {seconds: 0.03, noise: 0.1}\n"
        "search: {minimize: loss, evaluations: 200}"
    )
    job_id = submit_job(slurm, *TWO_NODES)
    wait_for_progress(slurm)
    slurm.check_output("scancel", "--batch", "--signal=USR1", job_id)
    run_lexsweep("run", "job.yaml", "-o", "local.h5", "--threads", 12)
    wait_until(lambda: "the study is complete" in read_slurm_logs(), 120)
    assert "requeueing" in read_slurm_logs()
    assert_identical("job.h5", "local.h5")


def test_attempt_stops_before_time_limit_and_successor_resumes(slurm):
    write_file(JOB + "slurm: {ntasks: 2, nodes: 2, time: 1m, requeue: false}")
    # Slurm's minimum time limit is 60 s, so the first attempt sleeps for 42 s during setup.
    submit_job(slurm, "--setup", "mkdir idled && sleep 42")
    assert_final_results_match_baseline(slurm)
    assert "time limit is reached" in read_slurm_logs()
    assert "successor" in read_slurm_logs()
    assert "DUE TO TIME LIMIT" not in read_slurm_logs()


def test_uneven_rank_distribution_across_nodes_completes(slurm):
    write_file(JOB)
    submit_job(slurm, "--ntasks", 6, "--seeds", 3)
    assert_final_results_match_baseline(slurm, "--seeds", 3)
    assert "6 workers" in run_lexsweep("status", "job.h5").stdout


def test_scancel_terminates_study(slurm):
    write_file(JOB)
    job_id = submit_job(slurm, *TWO_NODES)
    wait_for_progress(slurm)
    slurm.check_output("scancel", job_id)
    wait_until(slurm.is_queue_empty)
    assert count_runs(PENDING) > 0
    assert run_lexsweep("status", "job.h5").stdout.count("workers") == 1
    assert "the study was cancelled" in read_slurm_logs()


def test_requeue_stops_after_three_attempts_without_progress(slurm):
    write_file(JOB)
    submit_job(slurm, "--launcher", "false")
    wait_until(slurm.is_queue_empty, 120)
    assert read_slurm_logs().count("requeueing") == 2
    assert "aborting" in read_slurm_logs()
    assert count_runs(DONE) == 0


def test_crashing_run_fails_and_remaining_runs_complete(slurm):
    write_file(
        "model: probe\nseeds: 2\nparameters: {fault: abort, fails_from: 9}\n"
        "sweep: {x: [1, 9, 2]}"
    )
    submit_job(slurm, *TWO_NODES)
    wait_until(slurm.is_queue_empty, 120)
    assert (count_runs(PENDING), count_runs(DONE), count_runs(FAILED)) == (0, 4, 2)


def test_manual_sbatch_supports_mpirun_and_stops_on_invalid_input(slurm):
    def run_sbatch(job, *options):
        slurm.check_output(
            "env",
            f"LEXSWEEP={PROGRAM}",
            "LEXSWEEP_LAUNCHER=mpirun --allow-run-as-root --bind-to none",
            "sbatch",
            "--ntasks=2",
            ROOT / "slurm/run.sbatch",
            job,
            "job.h5",
            "--seeds",
            2,
            *options,
        )

    run_sbatch(write_file(JOB))
    assert_final_results_match_baseline(slurm, "--seeds", 2)
    run_sbatch(write_file("model: prob"))
    wait_until(slurm.is_queue_empty)
    run_sbatch("job.yaml", "--overwrite")
    wait_until(slurm.is_queue_empty)
    assert "at every requeue" in read_slurm_logs()
    assert read_slurm_logs().count("did you mean") == 1
    assert "requeueing" not in read_slurm_logs()


@pytest.mark.parametrize("is_absolute", [False, True])
def test_queued_command_model_runs_from_snapshot(slurm, is_absolute):
    shutil.copytree(ROOT / "examples/python_model", ".", dirs_exist_ok=True)
    if is_absolute:
        text = Path("guessing.yaml").read_text()
        write_file(text.replace("guessing.py", os.path.abspath("guessing.py")), "guessing.yaml")
    job_id = submit_job(slurm, "--sbatch", "hold", "--seeds", 2, job="guessing.yaml")
    os.remove("guessing.py")
    slurm.check_output("scontrol", "release", job_id)
    wait_until(slurm.is_queue_empty)
    assert count_runs(DONE, "guessing.h5") > 0
    assert count_runs(PENDING, "guessing.h5") == 0
    assert count_runs(FAILED, "guessing.h5") == 0


def test_srun_without_pmix_prints_one_diagnostic(slurm):
    process = slurm.run_command("srun", "--ntasks=3", PROGRAM, "run", write_file(JOB))
    assert process.returncode == 2
    assert process.stderr.count("--mpi=pmix") == 1
    assert os.listdir() == ["job.yaml"]


def test_submit_validates_job_and_dry_run_writes_no_files():
    write_file(JOB + "slurm:\n  time: 90m\n  mem_per_cpu: 1G\n  setup: [module load openmpi]")
    script = run_lexsweep("submit", "job.yaml", "--dry-run", "--array", 4).stdout
    for line in [
        "#SBATCH --time=01:30:00",
        "#SBATCH --mem-per-cpu=1G",
        "#SBATCH --array=0-3",
        "module load openmpi",
    ]:
        assert line in script.splitlines()
    stderr = run_lexsweep("submit", "job.yaml", "--set", "steps=0", exit_code=2).stderr
    assert "steps must be between 1 and" in stderr
    stderr = run_lexsweep("submit", "job.yaml", "--partition", "a\ntouch x", exit_code=2).stderr
    assert "partition must not contain a line break" in stderr
    assert os.listdir() == ["job.yaml"]
