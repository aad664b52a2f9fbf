"""Runs one case's tests and probes in the current folder, and prints what happened as JSON.

Unlike a test runner's, its output holds no times and is the same on every Python.
"""

import importlib
import json
import sys
from collections.abc import Callable
from functools import partial


def outcome(action: Callable[[], object]) -> str:
    try:
        return repr(action())
    except Exception as error:  # noqa: BLE001 - what the code raises is the observation
        return f"raises {type(error).__name__}: {error}"


def main() -> None:
    sys.path.insert(0, ".")
    names = vars(importlib.import_module("test_app"))
    tests = {name: outcome(test) for name, test in names.items() if name.startswith("test_")}
    lines = [f"# {name}: {'passed' if end == 'None' else end}" for name, end in tests.items()]
    session = []
    for probe in json.load(sys.stdin):
        scope = vars(importlib.import_module("app"))
        session += [f">>> {probe}", outcome(partial(eval, probe, scope))]
    seen = {
        "passed": set(tests.values()) <= {"None"},
        "tests": "\n".join([*lines, f"# Tests found: {len(tests)}"]),
        "probes": "\n".join(session),
    }
    json.dump(seen, sys.stdout)


if __name__ == "__main__":
    main()
