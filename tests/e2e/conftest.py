import os
import sys

import pytest

from cluster import Cluster
from harness import BUILD, STARTED_PROCESSES, wait_until
from slurm_support import read_slurm_logs


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    while STARTED_PROCESSES:  # a failed test may leak a running process
        with STARTED_PROCESSES.pop() as process:
            process.terminate()


@pytest.fixture
def executable_environment(monkeypatch):
    """Makes the package start the built program, and its workers use this interpreter."""
    monkeypatch.setenv("LEXSWEEP_PROGRAM", str(BUILD / "lexsweep"))
    monkeypatch.setenv("LEXSWEEP_PYTHON", sys.executable)


@pytest.fixture(scope="module")
def running_cluster():
    if not os.environ.get("LEXSWEEP_TEST_SLURM"):
        pytest.skip("needs Slurm and root: set LEXSWEEP_TEST_SLURM=1")
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def slurm(running_cluster):
    yield running_cluster
    print(read_slurm_logs())
    running_cluster.run_command("scancel", "--user=root")
    wait_until(running_cluster.is_queue_empty)
