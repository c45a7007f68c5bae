"""Hosts emulated by network namespaces on one bridge, for mpirun over TCP. Requires root.

The bridge is in its own namespace, so the hosts can reach only each other.
"""

import os
import subprocess
from pathlib import Path

PID_NAMESPACE_ARGV = ["unshare", "--pid", "--kill-child", "--mount-proc"]
AGENT_SCRIPT = """#!/bin/sh
# Replaces ssh: runs the command in the namespace of the host $1.
host=$1
shift
exec nsenter --net="{directory}/$host" unshare --uts \\
  sh -c "hostname $host; $*"
"""


class NamespaceCluster:
    def __init__(self, host_count):
        self.directory = Path("hosts").absolute()
        self.hosts = [f"host{index}" for index in range(host_count)]
        self.processes, self.namespace_paths = [], []

    def __enter__(self):
        self.directory.mkdir()
        self._create_namespace("switch")
        self._run_ip("switch", "link add bridge0 up type bridge")
        for index, host in enumerate(self.hosts):
            path = self._create_namespace(host)
            self._run_ip("switch", f"link add {host} type veth peer name eth0 netns {path}")
            self._run_ip("switch", f"link set {host} up master bridge0")
            self._run_ip(host, f"address add 10.0.0.{index + 1}/24 dev eth0")
            self._run_ip(host, "link set eth0 up")
            self._run_ip(host, "link set lo up")
        agent = self.directory / "agent"
        agent.write_text(AGENT_SCRIPT.format(directory=self.directory))
        agent.chmod(0o755)
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        subprocess.run(["umount", "--lazy", *self.namespace_paths], check=True)

    def start_ranks(self, ranks_per_host, *argv):
        """Starts `argv` under mpirun on every host, and returns mpirun's process."""
        settings = {
            "plm_rsh_agent": self.directory / "agent",
            "plm_rsh_no_tree_spawn": 1,
            "btl": "self,tcp",
        }
        command = [
            *("mpirun", "--allow-run-as-root", "--bind-to", "none"),
            *("--host", ",".join(f"{host}:{ranks_per_host}" for host in self.hosts)),
            *(item for name, value in settings.items() for item in ("--mca", name, value)),
            *argv,
        ]
        # A new PID namespace ends every rank with mpirun, including those that it cannot reach.
        self.processes.append(
            subprocess.Popen(
                [
                    *PID_NAMESPACE_ARGV,
                    self.directory / "agent",
                    self.hosts[0],
                    "exec",
                    *map(str, command),
                ],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return self.processes[-1]

    def disconnect_host(self, index):
        self._run_ip("switch", f"link set {self.hosts[index]} nomaster")

    def _create_namespace(self, name):
        """Returns the file that keeps the new namespace alive."""
        path = self.directory / name
        path.touch()
        subprocess.run(["unshare", f"--net={path}", "true"], check=True)
        self.namespace_paths.append(path)
        return path

    def _run_ip(self, name, command):
        subprocess.run(
            ["nsenter", f"--net={self.directory / name}", "ip", *command.split()],
            check=True,
            env={**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"},
        )
