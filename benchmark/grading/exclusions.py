"""Why a ticket cannot be used, in words that say what to do about it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from benchmark.grading.runner import TestRun
from benchmark.text import tail

ENVIRONMENT = "environment fault"
THRESHOLD = (
    f"{ENVIRONMENT}: a coverage threshold was missed, and the exit code cannot tell whether tests "
    "failed too. Add {report} to `test_command`, or take coverage out of it."
)
_DRIFT = (
    "A dependency may be too new for this commit: pin it in `install`, or set "
    "`dependencies_as_of: base`. If that is set, try an older `toolchain`."
)

_MISSING = re.compile(r"(?:No module named|Cannot find (?:module|package)) ['\"]?([\w@./-]+)")
_NETWORK = re.compile(
    r"name resolution|Name or service not known|Network is unreachable|getaddrinfo|ENOTFOUND"
    r"|ENETUNREACH|EAI_AGAIN|Connection refused|ECONNREFUSED"
)


def environment_fault(run: TestRun, run_files: Sequence[str]) -> str | None:
    """Say what kept the tests from running at all with the real fix."""
    unloaded = [
        case.detail
        for name, case in run.cases.items()
        if case.status == "failed" and _stands_for_a_file(name, case.detail, run_files)
    ]
    # Jest leaves a file that it cannot load out of its report.
    if "Test suite failed to run" in run.output or run.problem or run.exit_code in (126, 127):
        unloaded.append(run.output)
    if unloaded and (missing := _missing([*unloaded, run.output])):
        return f"{ENVIRONMENT}: the tests cannot be imported even with the real fix. {missing}"
    if run.problem or run.exit_code in (126, 127):
        problem = run.problem or "the test command could not be started"
        advice = "Check `test_command`, `build` and `install`."
        if run.timed_out:
            advice = f"Raise that limit if they are slow, and not stuck. {_DRIFT}"
        return f"{ENVIRONMENT}: with the real fix, {problem}. {advice}\n{tail(run.output, 8)}"
    if unloaded:
        detail = tail(unloaded[0], 5)
        return f"{ENVIRONMENT}: a test file cannot be loaded with the real fix.\n{detail}"
    if not run.cases:
        return f"no test ran. Check `run_patterns` and `test_command`.\n{tail(run.output, 5)}"
    return None


def hangs(seconds: float) -> str:
    return (
        f"hangs without the fix: its tests were stopped after {seconds:g} s. To count that as "
        f"failing, set `limits.test_timeout_sec` to {seconds:g} or less."
    )


def sometimes_breaks(run: TestRun) -> str:
    return f"unstable: in some runs without the fix, {run.problem}.\n{tail(run.output, 5)}"


def only_its_own_tests(tests: Sequence[str]) -> str:
    return (
        f"passes without the fix, but for {_some(tests)}, which the fix's own source brings. "
        "Another right fix would not have that test."
    )


def nothing_to_fix(fixed: TestRun, unstable: Sequence[str]) -> str:
    """Say why no test goes from failing to passing."""
    if unstable:
        return (
            f"unstable: {_some(unstable)} changed result between runs, and no steady test is left."
        )
    failing = {name: case.detail for name, case in fixed.cases.items() if case.status == "failed"}
    if offline := [name for name, detail in failing.items() if _NETWORK.search(detail)]:
        return (
            f"needs the network: {_some(offline)} cannot connect, and grading is offline. "
            "If it needs a server, add that to `services`."
        )
    if missing := _missing(failing.values()):
        return f"{ENVIRONMENT}: {_some(list(failing))} fails even with the real fix. {missing}"
    if failing:
        detail = tail(next(iter(failing.values())), 3)
        return f"fails with the real fix: {_some(list(failing))}. {_DRIFT}\n{detail}"
    skipped = [n for n, case in fixed.cases.items() if case.status == "skipped"]
    reason = "passes without the fix: no test tells the fix from no change."
    if skipped:
        why = fixed.cases[skipped[-1]].detail.partition("\n")[0]
        reason += f" Skipped here: {_some(skipped[::-1])}, with {why!r}."
    return reason


def _stands_for_a_file(name: str, detail: str, run_files: Sequence[str]) -> bool:
    # JavaScript runners report a file that they cannot load as a test of that name.
    scripts = tuple(PurePosixPath(p).name for p in run_files if re.search(r"\.[cm]?[jt]sx?$", p))
    is_python = detail.startswith("collection failure") or "_FailedTest" in name
    return is_python or name.endswith(scripts)


def _missing(texts: Iterable[str]) -> str | None:
    modules = sorted({name.rstrip(".") for text in texts for name in _MISSING.findall(text)})
    if not modules:
        return None
    return f"Missing module: {', '.join(modules)}. Add its package to `install`."


def _some(names: Sequence[str]) -> str:
    return names[0] + (f" (and {len(names) - 1} more)" if len(names) > 1 else "")
