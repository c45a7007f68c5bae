"""Site-specific Slurm configurations and infrastructure failures."""

import os
import shutil
import signal
from pathlib import Path

from harness import PENDING, PROGRAM, count_runs, get_descendant_pids, wait_until, write_file
from slurm_support import (
    JOB,
    TWO_NODES,
    assert_final_results_match_baseline,
    read_slurm_logs,
    submit_job,
    wait_for_progress,
)


def test_job_with_export_none_completes_without_requeue(slurm):
    # The test cluster is configured through environment variables, so the setup re-exports them.
    setup = " ".join(
        f"{name}={value}"
        for name, value in slurm.environment.items()
        if name.startswith(("SLURM_", "OMPI_"))
    )
    write_file(JOB + "slurm: {export: NONE}")
    submit_job(slurm, *TWO_NODES, "--seeds", 1, "--setup", f"export {setup}")
    assert_final_results_match_baseline(slurm, "--seeds", 1)
    assert "the study is complete" in read_slurm_logs()
    assert "requeueing" not in read_slurm_logs()


def test_cancelled_study_is_not_resubmitted_with_slurm_clusters_set(slurm):
    write_file(JOB)
    job_id = submit_job(slurm, "--setup", "export SLURM_CLUSTERS=first,second")
    wait_for_progress(slurm)
    slurm.check_output("scancel", job_id)
    wait_until(slurm.is_queue_empty)
    assert "the study was cancelled" in read_slurm_logs()
    assert "successor" not in read_slurm_logs()


def test_srun_cpus_per_task_is_unset_for_custom_launcher(slurm):
    write_file(JOB)
    write_file('echo "cpus=$SRUN_CPUS_PER_TASK." >launched; exec "$@"', "launcher.sh")
    submit_job(slurm, "--cpus-per-task", 2, "--seeds", 1, "--launcher", "sh launcher.sh")
    assert_final_results_match_baseline(slurm, "--seeds", 1)
    assert Path("launched").read_text() == "cpus=.\n"


def test_study_resumes_after_preemption_in_cancel_mode(slurm):
    write_file(JOB)
    submit_job(slurm, *TWO_NODES, "--partition", "cancelling", "--seeds", 12)
    wait_for_progress(slurm)
    slurm.check_output("srun", "--partition=urgent", "--ntasks=8", "true")
    assert_final_results_match_baseline(slurm, "--seeds", 12)
    assert "successor" in read_slurm_logs()
    assert "was cancelled" not in read_slurm_logs()


def test_non_requeueable_job_resumes_after_sigkill_but_not_scancel(slurm):
    write_file(JOB + "slurm: {requeue: false}")
    first_job_id = submit_job(slurm, "--setup", "echo $$ >script-pid")
    wait_for_progress(slurm)
    script_pid = int(Path("script-pid").read_text())
    for pid in [script_pid, *get_descendant_pids(script_pid)]:
        os.kill(pid, signal.SIGKILL)

    def get_running_job_ids():
        return slurm.check_output("squeue", "-h", "-tRUNNING", "-o%i").split()

    wait_until(lambda: get_running_job_ids() not in ([], [first_job_id]))
    wait_for_progress(slurm)
    slurm.check_output("scancel", *get_running_job_ids())
    wait_until(slurm.is_queue_empty)
    assert count_runs(PENDING) > 0
    assert read_slurm_logs().count("the study was cancelled") == 1


def test_non_requeueable_job_resumes_after_node_failure(slurm):
    write_file(JOB + "slurm: {requeue: false}")
    submit_job(slurm, *TWO_NODES, "--seeds", 12)
    wait_for_progress(slurm)
    slurm.check_output("scontrol", "update", "nodename=second", "state=down", "reason=test")
    wait_until(lambda: "lexsweep: the study" in read_slurm_logs())
    slurm.run_command(
        "scontrol", "update", "nodename=second", "state=resume"
    )  # fails if already resumed
    assert_final_results_match_baseline(slurm, "--seeds", 12)
    assert "was cancelled" not in read_slurm_logs()


def test_transient_scontrol_failure_is_not_treated_as_cancellation(slurm):
    os.mkdir("bin")
    write_file(
        f"""#!/bin/sh
if mkdir dropped 2>/dev/null; then exit 1; fi
rmdir dropped; exec {shutil.which("scontrol")} "$@"
""",
        "bin/scontrol",
    )
    os.chmod("bin/scontrol", 0o755)
    write_file(JOB)
    job_id = submit_job(slurm, "--ntasks", 2, "--seeds", 12, "--setup", "PATH=$PWD/bin:$PATH")
    wait_for_progress(slurm)
    slurm.check_output("scancel", "--batch", "--signal=USR1", job_id)
    assert_final_results_match_baseline(slurm, "--seeds", 12)
    assert "requeueing" in read_slurm_logs()


def test_nested_submit_overrides_inherited_slurm_variables(slurm):
    write_file(JOB + "slurm: {mem_per_cpu: 50M, wait: true}")
    slurm.check_output(
        "srun",
        "--mem=100M",
        "--cpu-bind=mask_cpu:0x1",
        "--mpi=pmix",
        "env",
        "SBATCH_PARTITION=nowhere",
        PROGRAM,
        "submit",
        "job.yaml",
        "--seeds",
        1,
        "--partition",
        "normal",
        *TWO_NODES,
    )
    assert_final_results_match_baseline(slurm, "--seeds", 1)
    assert "the study is complete" in read_slurm_logs()
    assert "requeueing" not in read_slurm_logs()


def test_submit_with_wait_retains_directory_for_successor(slurm):
    write_file(JOB + "slurm: {wait: true, requeue: false}")
    slurm.run_command(
        PROGRAM,
        "submit",
        "job.yaml",
        "--seeds",
        1,
        "--launcher",
        f"sh {write_file('mkdir failed && exit 1; exec srun $@', 'launch.sh')}",
    )
    assert_final_results_match_baseline(slurm, "--seeds", 1)
    assert "successor" in read_slurm_logs()


def test_run_without_launcher_succeeds_in_interactive_allocation(slurm):
    write_file(JOB)
    shell = write_file(
        f'[ "$SLURM_PROCID" != 0 ] || {PROGRAM} run job.yaml --seeds 1; true', "shell.sh"
    )
    slurm.check_output("script", "-qec", f"srun --ntasks=4 --pty sh {shell}", "/dev/null")
    assert_final_results_match_baseline(slurm, "--seeds", 1)
