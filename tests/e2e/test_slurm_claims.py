"""A study whose claims choose its seeds, on a local Slurm cluster."""

from harness import assert_identical, read_csv_rows, run_lexsweep, wait_until, write_file
from slurm_support import TWO_NODES, read_slurm_logs, submit_job, wait_for_progress

JOB = """\
model: bowl
seeds: {until: decided}
parameters: {noise: 0.2, seconds: 0.04}
sweep: {x: [0.3, 0.5, 0.7]}
bounds: {level: [0, 1]}
claims: {rises: {effect: "level[x=0.5] - level[x=0.3]", at_least: 0.1}}
"""


def test_requeued_study_takes_the_same_decisions(slurm):
    run_lexsweep("run", write_file(JOB.replace("0.04", "0"), "baseline.yaml"))
    write_file(JOB)
    job_id = submit_job(slurm, *TWO_NODES)
    wait_for_progress(slurm)
    slurm.check_output("scancel", "--batch", "--signal=USR1", job_id)
    wait_until(lambda: "requeueing" in read_slurm_logs())
    wait_until(slurm.is_queue_empty, 180)
    assert_identical("job.h5", "baseline.h5")
    assert read_csv_rows("claims", "job.h5")[0]["verdict"] == "holds"
