"""Other machines, played on this one: a private network, an engine of its own, a Ray cluster."""

import contextlib
import ctypes
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import docker
import psutil

from benchmark.files import remove_folder
from benchmark.sandbox.cluster.runtime import private_environment
from benchmark.sandbox.docker.engine import FAILURES
from tests.support.waiting import eventually

_CLONE_NEWNET = 0x40000000


@contextlib.contextmanager
def loopback_only():
    """Moves this thread, and whatever it starts, to a network with no way in or out."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(_CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


class SecondEngine:
    """A Docker engine with no images, reached over TCP. Start it only inside `loopback_only`."""

    def __init__(self, storage_driver):
        self.folder = Path(tempfile.mkdtemp(prefix="bench-engine-", dir="/var/tmp"))
        self.host = f"tcp://127.0.0.1:{free_port()}"
        self.api = docker.APIClient(self.host, version="1.41", timeout=600)
        (self.folder / "config.json").write_text("{}")
        self._command = [
            *("dockerd", "--host", self.host, "--tls=false", "--storage-driver", storage_driver),
            *("--config-file", "config.json", "--pidfile", f"{self.folder}/pid"),
            *("--data-root", f"{self.folder}/data", "--exec-root", f"{self.folder}/run"),
            *(
                "--containerd-namespace",
                self.folder.name.replace("_", "0"),
                "--shutdown-timeout",
                "0",
            ),
            *("--bridge", "none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
        ]

    def start(self):
        def answers():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            with contextlib.suppress(*FAILURES):
                return self.api.ping()

        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(self._command, cwd=self.folder, stdout=log, stderr=log)
        eventually(answers)

    def stop(self):
        self._process.terminate()
        self._process.wait(120)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        for part in psutil.disk_partitions(all=True)[::-1]:
            if part.mountpoint.startswith(f"{self.folder}/"):
                subprocess.run(["umount", "--lazy", part.mountpoint], check=False)
        remove_folder(self.folder)


class Cluster:
    """A real Ray cluster, whose head has no CPUs. Start it only inside `loopback_only`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))
        self.address = f"127.0.0.1:{free_port()}"
        self._private = private_environment(self.folder) | {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"
        }
        self.env = {name: value for name, value in self._private.items() if name.startswith("RAY_")}
        self.nodes = []
        self._start(
            "--head",
            f"--port={self.address[10:]}",
            "--num-cpus=0",
            "--include-dashboard=false",
            f"--temp-dir={self.folder}",
        )

    def add_worker(self, **env):
        """Each has a cache of its own, as another machine would."""
        cache = self.folder / f"cache{len(self.nodes)}"
        return self._start(
            f"--address={self.address}", "--num-cpus=1", BENCH_CACHE=str(cache), **env
        )

    def _start(self, *args, **env):
        log = self.folder / f"node{len(self.nodes)}.log"
        program = Path(sys.executable).with_name("ray")
        with log.open("w") as out:
            node = subprocess.Popen(
                [
                    program,
                    "start",
                    "--block",
                    "--node-ip-address=127.0.0.1",
                    "--object-store-memory=200000000",
                    *args,
                ],
                env={**self._private, "PYTHONUNBUFFERED": "1", **env},
                stdout=out,
                stderr=out,
            )
        self.nodes.append(node)
        eventually(lambda: "--block" in log.read_text() or node.poll() is not None, 300)
        assert node.poll() is None, log.read_text()
        return node

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            kill_tree(node.pid)
            node.wait()
        remove_folder(self.folder)
