"""Launch, shutdown, resume and failure handling of `lexsweep run`."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import (
    DONE,
    FAILED,
    PENDING,
    PROGRAM,
    assert_complete,
    assert_identical,
    build_argv,
    build_mpirun_argv,
    count_runs,
    get_child_pids,
    read_arrays,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

GAME_JOB = """
model: language_game
seeds: 3
parameters: {generations: 3, games: 2000, test_games: 50, speech_noise: 0.05}
sweep:
  omega_a: [0, 0.5, 1]
  prototypes: [fixed, running_mean]
  p_fbk: [0.5, 1]
"""
# After the first seed's short runs, every worker blocks in a 9000 s run.
BLOCKING_JOB = "model: probe\nseeds: 50\nparameters: {deaf: %s}\nsweep: {seconds: [0, 0.01, 9000]}"


@pytest.mark.parametrize("rank_count, threads", [(0, 2), (2, 1), (5, 1), (2, 3)])
def test_values_are_independent_of_rank_and_thread_counts(rank_count, threads):
    run_lexsweep("run", write_file(GAME_JOB), "--threads", 1, "-o", "one.h5")
    run_lexsweep("run", "job.yaml", "--threads", threads, rank_count=rank_count)
    assert_identical("job.h5", "one.h5")
    assert f"{max(rank_count, 1) * threads} workers" in run_lexsweep("status", "job.h5").stdout


def test_point_values_are_independent_of_sweep():
    run_lexsweep("run", write_file(GAME_JOB))
    write_file(GAME_JOB.split("sweep")[0], "alone.yaml")
    run_lexsweep(
        "run",
        "alone.yaml",
        "--seeds",
        "[2]",
        "--set",
        "omega_a=0.5",
        "--set",
        "prototypes=running_mean",
    )
    swept = read_arrays()
    for name, single_point in read_arrays("alone.h5").items():
        assert np.array_equal(single_point[0], swept[name][1, 1, 1, 1])


def test_changed_job_is_rejected_without_overwrite():
    run_lexsweep("run", write_file("model: probe\nparameters: {x: 1}\nmeasures: [value]"))
    original_bytes = Path("job.h5").read_bytes()
    assert "0 computed" in run_lexsweep("run", "job.yaml").stderr
    stderr = run_lexsweep("run", "job.yaml", "--set", "x=2", exit_code=2).stderr
    assert "x is 1 in the file, but 2 in the job" in stderr
    assert Path("job.h5").read_bytes() == original_bytes
    run_lexsweep("run", "job.yaml", "--set", "x=2", "--overwrite")
    assert read_arrays()["value"] == [1000002]


@pytest.mark.parametrize("rank_count", [0, 3])
def test_failed_runs_are_recorded_and_retried(rank_count):
    write_file(
        "model: probe\nseeds: 2\nparameters: {fault: exception, fails_from: 2}\n"
        "sweep: {x: [1, 2], y: [0, 1]}"
    )
    run_lexsweep("run", "job.yaml", exit_code=1, rank_count=rank_count)
    stored = read_arrays()
    assert stored["status"].tolist() == [[[DONE, DONE], [FAILED, FAILED]]] * 2
    assert np.isnan(stored["value"][:, 1]).all()
    assert "seed=2 x=2 y=1: x is too large" in run_lexsweep("status", "job.h5").stdout
    process = run_lexsweep(
        "run", "job.yaml", env={**os.environ, "LEXSWEEP_TEST_DISABLE_FAULT": "1"}
    )
    assert "4 computed" in process.stderr
    assert_complete(8)
    assert "too large" not in run_lexsweep("status", "job.h5").stdout


def test_pending_runs_are_scheduled_before_failed_runs():
    write_file("model: probe\nparameters: {fault: exception}\nsweep: {seconds: [9000]}")
    run_lexsweep("run", "job.yaml", exit_code=1)
    write_file("model: probe\nparameters: {fault: exception}\nsweep: {seconds: [9000, 0]}")
    run_lexsweep(
        "run",
        "job.yaml",
        "--threads",
        1,
        "--time-limit",
        "2s",
        exit_code=1,
        env={**os.environ, "LEXSWEEP_TEST_DISABLE_FAULT": "1"},
    )
    assert read_arrays()["status"].tolist() == [[FAILED, DONE]]


def test_file_with_only_failed_runs_is_replaced_by_corrected_job():
    run_lexsweep("run", write_file("model: probe\nparameters: {fault: exception}"), exit_code=1)
    assert read_arrays()["status"].tolist() == [FAILED]
    run_lexsweep("run", write_file("model: probe"))
    assert_complete(1)


def test_sweep_aborts_early_if_all_runs_fail():
    write_file("model: probe\nseeds: 1e7\nmeasures: [value]\nparameters: {fault: exception}")
    assert "every run is failing" in run_lexsweep("run", "job.yaml", exit_code=75).stderr
    assert count_runs(PENDING) > 9e6


@pytest.mark.parametrize("fault, rank_count", [("abort", 0), ("exit", 0), ("abort", 3)])
def test_crashing_run_is_marked_failed(fault, rank_count):
    write_file(
        f"model: probe\nseeds: 3\nparameters: {{fault: {fault}, fails_from: 9}}\n"
        "sweep: {x: [1, 9, 2], y: [0, 1]}"
    )
    first_attempt = subprocess.run(
        build_argv("run", "job.yaml", rank_count=rank_count), capture_output=True
    )
    assert first_attempt.returncode != 0
    for _ in range(2):
        run_lexsweep("run", "job.yaml", exit_code=1, rank_count=rank_count)
        assert (
            read_arrays()["status"].tolist() == [[[DONE, DONE], [FAILED, FAILED], [DONE, DONE]]] * 3
        )
    assert "crashed its process" in run_lexsweep("status", "job.h5").stdout


@pytest.mark.parametrize(
    "signal_number, ignores_stop",
    [(signal.SIGINT, False), (signal.SIGTERM, True), (signal.SIGUSR1, False)],
)
def test_signal_commits_results_and_exits_75_during_long_runs(signal_number, ignores_stop):
    process = start_lexsweep("run", write_file(BLOCKING_JOB % ignores_stop))
    wait_until(lambda: count_runs(DONE) >= 2)
    process.send_signal(signal_number)
    process.send_signal(signal_number)
    assert process.wait(60) == 75
    assert count_runs(FAILED) == 0
    assert sorted(os.listdir()) == ["job.h5", "job.yaml"]


@pytest.mark.parametrize("rank", [0, 2])
def test_signal_to_one_rank_stops_all_ranks(rank):
    process = start_lexsweep("run", write_file(BLOCKING_JOB % True), rank_count=3)
    wait_until(lambda: count_runs(DONE) >= 2)
    os.kill(get_child_pids(process.pid)[rank], signal.SIGUSR1)
    assert process.wait(60) == 75
    assert count_runs(DONE) >= 2
    assert count_runs(FAILED) == 0
    assert count_runs(PENDING) > 0


def test_suspended_rank_does_not_block_shutdown():
    process = start_lexsweep("run", write_file(BLOCKING_JOB % False), rank_count=3)
    wait_until(lambda: count_runs(DONE) >= 2)
    rank_pids = get_child_pids(process.pid)
    os.kill(rank_pids[2], signal.SIGSTOP)
    os.kill(rank_pids[0], signal.SIGTERM)
    assert process.wait(60) == 75
    assert "stopped" in run_lexsweep("status", "job.h5").stdout
    assert not Path("job.h5.lock").exists()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_threads_override_single_core_mpirun_affinity():
    launcher_argv = [argument.replace("none", "hwthread") for argument in build_mpirun_argv(1)]
    with subprocess.Popen(
        [*launcher_argv, PROGRAM, "run", write_file(BLOCKING_JOB % False), "--threads", "2"],
        stdin=subprocess.DEVNULL,
    ) as process:
        wait_until(lambda: count_runs(DONE) >= 2)
        allowed_cpus = os.sched_getaffinity(get_child_pids(process.pid)[0])
        process.terminate()
    assert len(allowed_cpus) >= 2


def test_result_exceeding_mpi_message_size_is_transferred_intact():
    run_lexsweep(
        "run", write_file("model: probe\nseeds: 2\nparameters: {steps: 9e6}"), rank_count=2
    )
    assert (read_arrays()["curve"] == np.add.outer([1e6, 2e6], np.arange(1, 9e6 + 1) / 8)).all()


def test_time_limit_stops_sweep():
    stderr = run_lexsweep(
        "run", write_file(BLOCKING_JOB % False), "--time-limit", "1s", exit_code=75
    ).stderr
    assert "time limit" in stderr
    assert count_runs(DONE) >= 2


def test_batch_exceeding_time_limit_is_retried_as_single_runs():
    write_file("model: probe\nparameters: {seconds: 0.5}\nsweep: {y: {from: 1, to: 20, step: 1}}")
    for expects_progress in [False, True, True]:
        previous_done_count = count_runs(DONE)
        run_lexsweep("run", "job.yaml", "--threads", 1, "--time-limit", "3s", exit_code=75)
        assert (count_runs(DONE) > previous_done_count) == expects_progress


def test_long_run_does_not_block_rest_of_batch():
    write_file(
        "model: probe\nsweep:\n  a:\n    cases:\n      before: {x: {from: 1, to: 300, step: 1}}\n"
        "      long: {seconds: 9000}\n      after: {x: {from: 301, to: 600, step: 1}}"
    )
    process = start_lexsweep("run", "job.yaml", "--threads", 2)
    wait_until(lambda: count_runs(DONE) > 0 and (read_arrays()["status"][0, 301:] == DONE).all())
    process.terminate()
    assert process.wait(60) == 75
    assert count_runs(PENDING) == 1


def test_concurrent_writer_is_rejected():
    process = start_lexsweep("run", write_file(BLOCKING_JOB % False))
    wait_until(lambda: count_runs(DONE) >= 2)
    Path("link.h5").symlink_to("job.h5")
    for options in [[], ["--overwrite"], ["-o", "link.h5"]]:
        stderr = run_lexsweep("run", "job.yaml", *options, exit_code=2, allow_writes=True).stderr
        assert f"being written by process {process.pid}" in stderr
    process.terminate()
    assert process.wait(60) == 75
    assert count_runs(DONE) >= 2
    assert count_runs(FAILED) == 0


def test_remote_lease_expires_without_renewal():
    lease = Path("job.h5.lock")
    lease.write_text("elsewhere 12 34 other-boot\n")
    process = start_lexsweep("run", write_file("model: probe"))
    while process.poll() is None:
        with lease.open("a") as file:
            file.write("1")
        time.sleep(0.2)
    assert process.returncode == 2
    assert "process 12 on elsewhere" in process.stderr.read()
    assert not Path("job.h5").exists()
    run_lexsweep("run", "job.yaml")
    assert_complete(1)


def test_writer_stops_committing_after_losing_lease():
    process = start_lexsweep(
        "run", write_file("model: probe\nseeds: 1e5\nparameters: {seconds: 0.01}")
    )
    wait_until(lambda: count_runs(DONE) > 0)
    # Suspend right after a commit, to avoid the window between the lease check and the write.
    committed_count = count_runs(DONE)
    wait_until(lambda: count_runs(DONE) > committed_count)
    process.send_signal(signal.SIGSTOP)
    committed_count = count_runs(DONE)
    Path("job.h5.lock").write_text("elsewhere 12 34 other-boot\n")
    time.sleep(2)
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 1
    assert "taken over" in process.stderr.read()
    assert count_runs(DONE) == committed_count
    assert Path("job.h5.lock").exists()


def test_progress_bar_is_printed_on_tty():
    master_fd, slave_fd = pty.openpty()
    write_file("model: probe\nseeds: 20\nparameters: {seconds: 0.1}")
    subprocess.run(build_argv("run", "job.yaml", "--threads", 2), stderr=slave_fd, check=True)
    terminal_output = os.read(master_fd, 1 << 16).decode()
    assert "[##" in terminal_output
    assert "runs/s" in terminal_output
    assert "left" in terminal_output


def test_openmp_binding_does_not_reduce_worker_count():
    """A model may link OpenMP, which sets the main thread's CPU affinity at load time."""
    write_file("model: probe\nseeds: 100")
    run_lexsweep(
        "run", "job.yaml", env={**os.environ, "OMP_PROC_BIND": "true", "LD_PRELOAD": "libgomp.so.1"}
    )
    assert f"{len(os.sched_getaffinity(0))} workers" in run_lexsweep("status", "job.h5").stdout
