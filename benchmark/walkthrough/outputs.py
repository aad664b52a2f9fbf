"""Whether an operation worked, from its exit status, what it printed and what the page shows."""

import doctest
import re

from benchmark.text import printable
from benchmark.walkthrough.records import Run
from benchmark.walkthrough.steps import SESSION, Operation

_ERROR = re.compile(r"(?i)error|fail|exception|traceback|usage:|denied|not found|no such|invalid")
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:(?:\s|\.\.\.).*\n)*", re.M)
_CRASH = re.compile(r"^(?:Traceback \(most|ERROR: +Error loading|.*: command not found$)", re.M)
_NO_FILE = re.compile(r"No such file or directory$", re.MULTILINE)
_COMPOUND = re.compile(r"[|;`\n]|\$\(")
_HANDLED = re.compile(r"\|\||^(?:if|until|while)\b")


def worked(operation: Operation, run: Run) -> bool:
    """It succeeded, or it failed just as the tutorial shows it failing."""
    if run.timed_out:
        return False
    clean = run.succeeded and not _hides_failure(operation, run.output)
    return clean or _as_shown(operation.output, run.output)


def expected_output(operation: Operation) -> str:
    if operation.kind == "python" and SESSION.match(operation.code):
        try:
            examples = doctest.DocTestParser().get_examples(operation.code)
        except ValueError:  # A malformed session fails when it is run.
            return ""
        return "".join(e.want for e in examples if not e.options.get(doctest.SKIP))
    return operation.output


def printed_lines(output: str) -> list[str]:
    return list(filter(None, map(_plain, printable(output).split("\n"))))


def unprinted(expected: str, output: str) -> str | None:
    """The first expected line that the output lacks. Other lines may come between them."""
    printed = iter(printed_lines(output))
    for line in _wanted(expected):
        if not any(_fits(line, got) for got in printed):
            return line
    return None


def _hides_failure(operation: Operation, output: str) -> bool:
    """A pipe has the status of its last command, and a reloading server outlives its app."""
    if operation.kind == "background":
        return bool(_CRASH.search(output))
    if operation.kind != "shell" or _HANDLED.search(operation.code):
        return False
    signs = (_CRASH, _NO_FILE) if _COMPOUND.search(operation.code.strip()) else ()
    return any(sign.search(output) for sign in signs)


def _as_shown(expected: str, output: str) -> bool:
    if not (wanted := _wanted(expected)):
        return "Traceback" in expected and "Traceback" in output
    if unprinted(expected, output):
        return False
    # `diff` or a linter fails with no such word. Then it must print nothing else.
    return bool(_ERROR.search(expected)) or all(
        any(_fits(line, got) for line in wanted) for got in printed_lines(output)
    )


def _wanted(expected: str) -> list[str]:
    text = _TRACEBACK.sub("", expected.replace("<BLANKLINE>", "") + "\n")
    return [line.strip() for line in text.split("\n") if _pattern(line).strip(". ")]


def _plain(line: str) -> str:
    """Spacing and the frames around messages follow the terminal's width."""
    return " ".join(re.sub(r"[\u2500-\u257f]", " ", line).split())


def _pattern(line: str) -> str:
    return re.sub(r"…|0x[0-9a-f]{6,}", "...", _plain(line))


def _fits(line: str, got: str) -> bool:
    return doctest.OutputChecker().check_output(_pattern(line), got, doctest.ELLIPSIS)
