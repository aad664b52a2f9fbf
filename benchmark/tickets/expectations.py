"""The values that a fix's new assertions expect, and that nothing in their test explains."""

import difflib
import re
from collections.abc import Iterable

from benchmark.tickets.additions import is_code, strings_in
from benchmark.tickets.fix_contents import FixFileContents

_ASSERTION = re.compile(r"(?:self\.|\w+\.)?(?:assert|expect\(|require\.)")
_FAILURE_MESSAGE = re.compile(r"""^(assert .*|\)), f?(["']).*\2$""")
_ERROR_STATUS = re.compile(r"status\w*\W+([345]\d\d)\b")
_MOCKED_NAME = re.compile(
    r"""\b(?:patch|patch\.object|setattr)\(\s*(?:[\w.]+,\s+)?["'][\w.]*?(\w+)["']"""
)
_ERROR_EXPECTED = re.compile(r"(?:raises|warns|assert(?:Raises|Warns)\w*)\(\s*(?:\w+\.)*(\w+)")
_VALUE = re.compile(r"""(["'])([\w./:-]{3,})\1|(?<![\w.])(\d{3,})(?![\w.])""")
_LONG_STRING = re.compile(r"""(["'])((?:(?!\1).){10,300})\1""")
_MAX_COMPARED = 20
_CALLS_CHECKED = re.compile(r"\.assert_(?:called|awaited|any|has)|\.(?:call|await)_args")
_STATEMENT = re.compile(r"(?!(?:async def|def|class|import|from|use) |[@#*]|/[/*]|\w+,$)")
_PRIVATE_NAME = re.compile(r"(?<!\w)(?<!self\.)_[a-z]\w+")


def expected_errors(fix: FixFileContents) -> set[str]:
    """The classes of error and warning that the fix starts to raise, and the tests ask for."""
    tests = "\n".join(fix.added_tests).replace("deprecated_call(", "warns(DeprecationWarning")
    added, removed = (
        set(re.findall(r"(?<!except )\b\w+", "\n".join(filter(is_code, lines))))
        for lines in (fix.added_source, fix.removed_source)
    )
    return set(_ERROR_EXPECTED.findall(tests)) & added - removed


def shared_values(fix: FixFileContents) -> set[str]:
    """The one-word strings and long numbers that both the fix and its tests bring in."""

    def values(lines: Iterable[str]) -> set[str]:
        found = _VALUE.findall("\n".join(filter(is_code, lines)))
        return {text or number for _, text, number in found}

    in_source = values(fix.added_source)
    quoted = "\n".join(strings_in(filter(is_code, fix.added_source), shortest=1))
    # An ending such as ".bak" is part of a longer string in the fix.
    shared = {v for v in values(fix.added_tests) if v in in_source or (v[0] == "." and v in quoted)}
    # "Cart" is not given by a class named GiftCart.
    words = set(re.findall(r"\w+", fix.text_before)) if shared else set()
    return {v for v in shared if v not in (words if v.isalnum() else fix.text_before)}


def reworded_texts(fix: FixFileContents) -> set[str]:
    """What is new in each test string that the fix rewords: its words, or else all of it."""
    removed = (line for file in fix.tests for line in file.without_docstrings.removed)
    old, new = (set(_LONG_STRING.findall("\n".join(lines))) for lines in (removed, fix.added_tests))
    candidates = sorted(text for _, text in old - new)[:_MAX_COMPARED]
    reworded = set()
    for text in sorted(text for _, text in new - old)[:_MAX_COMPARED] if candidates else ():
        for earlier in difflib.get_close_matches(text, candidates, n=1, cutoff=0.7):
            words, known = (set(re.findall(r"\w+", each)) for each in (text, earlier))
            from_fix = {word for word in words - known if any(word in s for s in fix.added_source)}
            reworded |= from_fix if words != known else {text}
    return reworded


def looks_inside(fix: FixFileContents) -> bool:
    """Whether the new tests check a mock's calls, or use a private name of the changed source."""
    tests = "\n".join(fix.added_tests)
    private = set(_PRIVATE_NAME.findall(tests))
    uses_private = any(f"def {name}(" in file.after for name in private for file in fix.source)
    return uses_private or bool(_CALLS_CHECKED.search(tests))


def alters_old_tests(fix: FixFileContents) -> bool:
    """Whether the fix takes back a line of its tests, or changes nothing but their data."""

    def code(lines: Iterable[str]) -> list[str]:
        statements = (line for line in map(str.strip, lines) if _STATEMENT.match(line))
        # Only their words count, so that lines which are wrapped anew are the same.
        words = (re.findall(r"[\w-]+", line.partition(" #")[0]) for line in statements)
        return [" ".join(each) for each in words if each]

    removed = (line for file in fix.tests for line in file.without_docstrings.removed)
    added = " ".join(["", *code(fix.added_tests), ""])
    return not fix.added_tests or any(f" {line} " not in added for line in code(removed))


def expected_texts(fix: FixFileContents) -> set[str]:
    """Asserted strings that are neither the test's own input nor in the changed files before."""
    assertions, others = _split_assertions(fix.added_tests)
    inputs, known = set(strings_in(others)), "\n".join([*others, fix.text_before])
    return {
        text
        for text in strings_in(assertions)
        if " " in text and text not in known and not any(given in text for given in inputs)
    }


def expected_statuses(fix: FixFileContents) -> set[str]:
    """The HTTP statuses, other than success, that the tests assert and do not set up themselves."""
    assertions, others = map("\n".join, _split_assertions(fix.added_tests))
    return set(_ERROR_STATUS.findall(assertions)) - set(_ERROR_STATUS.findall(others))


def mocked_new_names(fix: FixFileContents) -> set[str]:
    """What the tests replace with a mock, and only the fix brings into a file."""
    return {
        name
        for name in _MOCKED_NAME.findall("\n".join(fix.added_tests))
        if any(name in file.after and name not in file.before for file in fix.source)
    }


def _split_assertions(lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """The lines that are part of an assertion, and all others."""
    assertions: list[str] = []
    others: list[str] = []
    depth = 0
    for line in lines:
        if depth > 0 or _ASSERTION.match(line):
            assertions.append(_FAILURE_MESSAGE.sub(r"\1", line))
            depth = max(depth, 0) + sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        else:
            others.append(line)
    return assertions, others
