"""A study on several emulated hosts, of which one is cut off or suspended."""

import os
import signal

import pytest

from harness import (
    DONE,
    PROGRAM,
    assert_identical,
    count_runs,
    get_descendant_pids,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)
from namespaces import NamespaceCluster

JOB = "model: probe\nseeds: 150\nparameters: {seconds: 0.2}"


def assert_matches_baseline():
    run_lexsweep("run", write_file(JOB.replace("0.2", "0"), "baseline.yaml"))
    assert_identical("job.h5", "baseline.h5")
    assert run_lexsweep("status", "job.h5").stdout.count("workers") == 1


@pytest.mark.skipif(not os.environ.get("LEXSWEEP_TEST_SLURM"), reason="needs root, as Slurm does")
def test_every_run_ends_in_one_attempt_after_host_is_cut_off():
    write_file(JOB)
    with NamespaceCluster(3) as cluster:
        process = cluster.start_ranks(2, PROGRAM, "run", "job.yaml")
        wait_until(lambda: count_runs(DONE) > 10)
        cluster.disconnect_host(1)
        assert any("150 done" in line for line in process.stderr)
    assert_matches_baseline()


def test_run_of_suspended_rank_is_reissued():
    write_file(JOB)
    process = start_lexsweep("run", "job.yaml", "--threads", 2, rank_count=3)
    wait_until(lambda: count_runs(DONE) > 10)
    master_pid = int(open("job.h5.lock").read().split()[1])
    rank_pid = next(pid for pid in get_descendant_pids(process.pid) if pid != master_pid)
    os.kill(rank_pid, signal.SIGSTOP)
    assert process.wait(120) == 0
    assert_matches_baseline()
