"""The command line in this process, which saves starting Python for each call."""

import contextlib

from click.testing import CliRunner

from benchmark.cli import bench as program
from tests.support.cli import Outcome


def run_in(root, *args, code=0, env=None):
    with contextlib.chdir(root):
        done = CliRunner().invoke(program, list(map(str, args)), env=env, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return Outcome(done.exit_code, done.stdout, done.stderr)


def inline(bench, *command):
    """Like calling `bench`, with `command` before the arguments."""
    return lambda *args, code=0: run_in(bench.root, *command, *args, code=code, env=bench.env)
