"""Checkpoints, takeovers, states and adaptive arrays on a local Slurm cluster."""

import json
from pathlib import Path

import pytest

from checkpoint_models import write_walk_jobs
from harness import PROGRAM, assert_identical, run_lexsweep, wait_until, write_file
from slurm_support import (
    JOB,
    TWO_NODES,
    assert_final_results_match_baseline,
    read_slurm_logs,
    submit_job,
    wait_for_progress,
)


def read_status(slurm):
    return json.loads(slurm.check_output(PROGRAM, "status", "job.h5", "--json"))


def submit_with_time_limit(slurm, time_limit):
    """Submits job.yaml by hand, since Slurm's own time limit cannot be under a minute."""
    script = Path(__file__).parents[2] / "slurm/run.sbatch"
    options = [f"--export=ALL,LEXSWEEP={PROGRAM}", "--no-requeue"]
    slurm.check_output("sbatch", *options, script, "job.yaml", "job.h5", "--time-limit", time_limit)


def test_run_of_four_time_limits_completes(slurm):
    write_walk_jobs("python", 240)
    submit_with_time_limit(slurm, "3s")
    wait_until(slurm.is_queue_empty, 240)
    assert read_slurm_logs().count("time limit is reached") >= 4
    assert read_status(slurm)["state"] == "complete"
    run_lexsweep("run", "baseline.yaml")
    assert_identical("job.h5", "baseline.h5")
    assert not {"job.h5.checkpoints", "job.h5.slurm"} & {path.name for path in Path().iterdir()}


def test_status_says_why_study_gave_up(slurm):
    write_file("model: probe\nparameters: {seconds: 1000}")
    submit_with_time_limit(slurm, "1.5s")
    wait_until(slurm.is_queue_empty, 120)
    assert read_status(slurm)["state"] == "given_up"
    assert "three consecutive attempts" in read_status(slurm)["reason"]


def test_second_submission_takes_over(slurm):
    write_file(JOB)
    first_id = submit_job(slurm, "--seeds", 40, "--ntasks", 1, "--sbatch", "hold")
    assert read_status(slurm)["state"] == "queued"
    slurm.check_output("scontrol", "release", first_id)
    wait_for_progress(slurm)
    assert read_status(slurm)["state"] == "running"
    submit_job(slurm, "--seeds", 40, "--ntasks", 4)
    assert_final_results_match_baseline(slurm, "--seeds", 40)
    assert "ExitCode=0:0" in slurm.check_output("scontrol", "show", "job", first_id)
    assert "taken over" in Path(f"slurm-{first_id}.out").read_text()
    assert "requeueing" not in read_slurm_logs()
    assert "4 workers" in run_lexsweep("status", "job.h5").stdout


def test_submission_with_other_runs_waits(slurm):
    write_file(JOB)
    first_id = submit_job(slurm, "--seeds", 2, "--sbatch", "hold")
    submit_job(slurm, "--seeds", "3-4")
    slurm.check_output("scontrol", "release", first_id)
    assert_final_results_match_baseline(slurm, "--seeds", 4)
    assert "requeueing" not in read_slurm_logs()


@pytest.mark.parametrize(
    "options, expected_message",
    [
        (["--seeds", 30], "takes over"),
        (["--seeds", 2], "waits for"),
        (["--set", "steps=4"], "waits for"),
    ],
)
def test_takeover_requires_all_work_of_queued_job(slurm, options, expected_message):
    write_file(JOB)
    submit_job(slurm, "--sbatch", "hold")
    process = slurm.run_command(PROGRAM, "submit", "job.yaml", "--dry-run", *options)
    assert expected_message in process.stderr


def test_array_divides_searches(slurm):
    write_file("model: bowl\nsweep: {n: [1, 2, 3, 4]}\nsearch: {minimize: loss, evaluations: 40}")
    submit_job(slurm, "--array", 3, *TWO_NODES)
    wait_until(slurm.is_queue_empty, 120)
    assert "the study is complete" in read_slurm_logs()
    run_lexsweep("run", "job.yaml", "-o", "baseline.h5")
    assert_identical("job.h5", "baseline.h5")
    assert not list(Path().glob("job.h5.parts-*"))
