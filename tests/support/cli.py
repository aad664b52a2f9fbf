"""The real command line, in a process and a workspace of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmark.workspace import Workspace
from tests.support.repos import write_files


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Bench:
    """`bench("mine", "--json").json`. The exit code must be `code`, and no traceback may show."""

    def __init__(self, root, sandbox="local"):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.workspace = Workspace(self.root)
        self.env = {"BENCH_SANDBOX": sandbox}

    def start(self, *args, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "benchmark", *map(str, args)],
            cwd=self.root,
            env={**os.environ, **self.env, **(env or {})},
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def __call__(self, *args, code=0, env=None):
        with self.start(*args, env=env, stdin=subprocess.DEVNULL) as process:
            try:
                out, err = process.communicate(timeout=900)
            finally:
                process.kill()
        assert "Traceback (most recent call last):\n  File" not in err, err
        assert code is None or process.returncode == code, f"{process.returncode}\n{out}\n{err}"
        return Outcome(process.returncode, out, err)

    def write(self, files):
        write_files(self.root, files)

    def read(self, path):
        return (self.root / path).read_text()

    def load(self, path):
        return json.loads(self.read(path))

    def configure(self, repo="shop", /, **settings):
        """Write `repos/<repo>.yaml`, or change these keys in it."""
        path = self.root / "repos" / f"{repo}.yaml"
        current = yaml.safe_load(path.read_text()) if path.exists() else {}
        self.write({path: yaml.safe_dump({**current, **settings}, sort_keys=False)})

    def containers(self):
        """The engine's containers that belong to this workspace, running or not."""
        from benchmark.sandbox.docker.engine import connect

        with connect() as api:
            label = f"bench.workspace={self.workspace.id}"
            return api.containers(all=True, filters={"label": label})
