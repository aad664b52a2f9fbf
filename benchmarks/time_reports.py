"""How long status, report and view take on a large workspace of made-up results.

python -m benchmarks.time_reports
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmark.gateway import Usage
from benchmark.workspace import Workspace
from tests.results.made import Made, results

STEP = (
    {"type": "text", "text": "Reading the module. " * 10},
    {"type": "tool_use", "name": "Read", "input": {"file_path": "src/module.py"}},
    {"type": "tool_result", "content": "a line of source code\n" * 200},
)


def fill(root: Path, tickets: int, steps: int) -> None:
    made = Made(results(4, 1, 1, 4) * (tickets // 10)).save(
        Workspace(root),
        lambda trial: {
            "cost_usd": len(str(trial)) / 10,
            "usage": Usage(input=len(str(trial)) * 1000),
            "turns": 20,
            "seconds": 100,
        },
    )
    for trial in made.statuses if steps else ():
        made.transcribe(str(trial), *STEP * steps)
    made.folder.rebuild().save(made.folder.path / "state.json")


def timed(root: Path, *args: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "benchmark", "-C", str(root), *args]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        large, read = Path(folder, "large"), Path(folder, "read")
        fill(large, 5000, steps=0)
        print(f"status, 10,000 trials: {median(timed(large, 'status') for _ in range(5)):.2f} s")
        print(f"report, 10,000 trials: {timed(large, 'report'):.1f} s")
        fill(read, 1000, steps=20)
        for when in ("first", "again"):
            print(f"view, 1,000 tickets, {when}: {timed(read, 'view', '--no-open'):.1f} s")


if __name__ == "__main__":
    main()
