"""A two-node Slurm cluster on the local host. Requires root.

The daemons run in a loopback-only network namespace, which isolates them from other hosts.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import wait_until

CONFIGURATION = """
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
# A requeued job waits until its old credential expires.
AuthInfo=socket={directory}/munge.socket,cred_expire=6
StateSaveLocation={directory}
SlurmdSpoolDir={directory}/%n
TmpFS={directory}/%n
SlurmctldPidFile={directory}/controller.pid
SlurmdPidFile={directory}/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
KillWait=10
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={nodes[0]} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=900 Port=7001
NodeName={nodes[1]} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=900 Port=7002
PartitionName=normal Nodes=ALL Default=YES PriorityTier=1
PartitionName=cancelling Nodes=ALL PriorityTier=1 PreemptMode=CANCEL
PartitionName=multinode Nodes=ALL PriorityTier=1 MinNodes=2
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""


class Cluster:
    def __init__(self):
        # Socket paths must be short, and munge requires search permission on every ancestor.
        self.directory = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
        self.directory.chmod(0o755)
        self.daemons = []
        self.environment = {
            **os.environ,
            "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
            "SLURM_CONF": str(self.directory / "slurm.conf"),
            # Open MPI avoids loopback, and its shared memory fails between emulated nodes.
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_oob_tcp_if_include": "lo",
        }

    def start(self):
        # mpirun treats the node named after this host as the local node.
        nodes = [socket.gethostname().split(".")[0], "second"]
        (self.directory / "slurm.conf").write_text(CONFIGURATION.format(**vars(self), nodes=nodes))
        key_path = self.directory / "munge.key"
        key_path.write_bytes(os.urandom(128))
        key_path.chmod(0o600)
        self._spawn_daemon(
            [
                "unshare",
                "--net",
                "munged",
                "--foreground",
                f"--key-file={key_path}",
                *(f"--{name}-file={self.directory}/munge.{name}" for name in ["pid", "seed"]),
                f"--socket={self.directory}/munge.socket",
            ]
        )
        wait_until((self.directory / "munge.socket").exists)
        self.check_output("ip", "link", "set", "lo", "up")
        # Without a second address, getaddrinfo with AI_ADDRCONFIG returns no results.
        self.check_output("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        self._spawn_daemon(self._build_namespace_argv("slurmctld", "-D", "-c"))
        for node in nodes:
            (self.directory / node).mkdir()
            # PMIx maps ranks to nodes by host name, so each node needs a unique one.
            self._spawn_daemon(
                self._build_namespace_argv(
                    "unshare", "--uts", "sh", "-c", 'hostname "$0" && exec slurmd -D -N "$0"', node
                )
            )
        try:
            wait_until(
                lambda: self.run_command("sinfo", "-hpnormal", "-o%D %t").stdout == "2 idle\n", 30
            )
        except AssertionError:
            raise AssertionError((self.directory / "daemons.log").read_text()) from None

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(30)
        shutil.rmtree(self.directory, ignore_errors=True)

    def run_command(self, *arguments):
        return subprocess.run(
            self._build_namespace_argv(*arguments),
            env=self.environment,
            timeout=120,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def check_output(self, *arguments):
        process = self.run_command(*arguments)
        assert process.returncode == 0, process.stderr
        return process.stdout

    def is_queue_empty(self):
        return not self.check_output("squeue", "-h")

    def _build_namespace_argv(self, *arguments):
        return ["nsenter", "--net", "--target", str(self.daemons[0].pid), *map(str, arguments)]

    def _spawn_daemon(self, arguments):
        with open(self.directory / "daemons.log", "a") as log:
            self.daemons.append(
                subprocess.Popen(arguments, env=self.environment, stdout=log, stderr=log)
            )
