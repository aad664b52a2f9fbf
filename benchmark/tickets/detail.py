"""Whether a statement says enough for the size of its change."""

import re
from collections.abc import Sequence

from benchmark.tickets import sentences
from benchmark.tickets.additions import is_code
from benchmark.tickets.cases import new_tests
from benchmark.tickets.expectations import alters_old_tests, looks_inside
from benchmark.tickets.fix_contents import FixFileContents
from benchmark.tickets.interface import EXACT_TEXT, NameRequiredByTests, called_functions
from benchmark.tickets.records import Ticket

CHANGELOG_HEADING = "Once this is done, the changelog will say:"
CASES_HEADING = "These cases matter:"

# Tests, data and docs count too: a change that needs many has details that a summary omits.
_MAX_LINES = 40
# For a statement that names some code which the new tests use.
_MAX_LINES_IF_NAMED = 60
_MAX_TEST_FILES = 2
_MIN_WORDS = 6
_MIN_TITLE_WORDS = 9
_SOURCE_LINES_PER_WORD = 2
_TEST_LINES_PER_WORD = 20
_WORDS_PER_ADDED_NAME = 4
# The most that a title alone can stand for. Each case that is listed allows as many lines again.
_TITLE_LINES = 10
_TITLE_TESTS = 2
_FILLER = re.compile(
    r"the|and|for|with|that|this|from|are|was|were|has|have|its|not|but|fix(e[sd])?|feat|bug"
    r"|add(s|ed)?|support|now|properly|correctly"
)


def why_short(report: str) -> str | None:
    """A user's report need only be more than a few words."""
    return "it has too few words to describe a problem" if _count(report) < _MIN_WORDS else None


def why_too_large(ticket: Ticket, prose: str, fix: FixFileContents) -> str | None:
    """A developer's summary can stand only for a small change in one place, however long it is."""
    if len(fix.source) > 1:
        return f"it only sums up a change to {len(fix.source)} source files"
    if len(ticket.test_files) > _MAX_TEST_FILES:
        return f"it only sums up a change to {len(ticket.test_files)} test files"
    names_tested = (
        sentences.code_words(prose.partition(CASES_HEADING)[0]) & fix.words_of_added_tests
    )
    if ticket.changed_lines > (_MAX_LINES_IF_NAMED if names_tested else _MAX_LINES):
        return f"it only sums up a change of {ticket.changed_lines} lines"
    return None


def why_thin(prose: str, fix: FixFileContents, needed: Sequence[NameRequiredByTests]) -> str | None:
    """A developer's summary must say more, the more there is to do."""
    summary, _, cases = prose.partition(CASES_HEADING)
    lines = sum(len(line) > 2 and is_code(line) for line in fix.added_source)
    unexplained = sum(not name.is_in(prose) for name in needed)
    if sentences.lists_changes(summary.partition("\n")[0]):
        return "its title joins several changes"
    if summary.partition(CHANGELOG_HEADING)[2].count("\n> ") > 1:
        return "its changelog tells of several changes"
    if reason := _why_tests_ask_more(summary, fix):
        return reason
    if key := next((name for name in needed if _is_unexplained_key(name, prose)), None):
        return f"it does not say what `{key.text}` is for"
    if not is_described(summary) and (reason := _why_title_falls_short(summary, cases, lines, fix)):
        return reason
    # A case that is told in full holds however many lines it takes to mend.
    if sentences.reports_problem(summary.partition(CHANGELOG_HEADING)[2]):
        lines //= 2
    wanted = (
        _MIN_WORDS
        + lines // _SOURCE_LINES_PER_WORD
        + len(fix.added_tests) // _TEST_LINES_PER_WORD
        + _WORDS_PER_ADDED_NAME * unexplained
    )
    if (words := _count(summary.replace(CHANGELOG_HEADING, "") + cases)) < wanted:
        return f"it has {words} distinct words, and a change of this size needs {wanted}"
    return None


def is_described(summary: str) -> bool:
    """Whether a commit's body or its changelog entry tells of behaviour."""
    message, _, changelog = summary.partition(CHANGELOG_HEADING)
    title, _, body = message.partition("\n")
    entries = re.findall(r"(?m)^> (.*)", changelog)
    is_precise = not all(map(sentences.is_vague, entries))
    is_logged = is_precise and sentences.describes_behaviour(f"{title} {changelog}")
    return is_logged or sentences.reports_problem(body)


def _why_tests_ask_more(summary: str, fix: FixFileContents) -> str | None:
    if alters_old_tests(fix) and not sentences.tells_difference(summary):
        return "it does not say how the old tests' expectations change"
    is_logged = CHANGELOG_HEADING in summary and is_described(summary)
    calls_private = any(name.text.startswith("_") for name in called_functions(fix, summary))
    if calls_private or (looks_inside(fix) and not is_logged):
        return "its tests check inner details that it does not give"
    return None


def _is_unexplained_key(name: NameRequiredByTests, prose: str) -> bool:
    """A message explains itself. A flag, a key or a value needs a sentence."""
    is_key = name.description.startswith(EXACT_TEXT) and " " not in name.text
    return is_key and name.text.strip("-").replace("-", "_") not in prose.replace("-", "_")


def _why_title_falls_short(
    summary: str, cases: str, lines: int, fix: FixFileContents
) -> str | None:
    title = summary.partition("\n")[0]
    is_case = sentences.describes_case(title) and not sentences.is_vague(title)
    if not (is_case or sentences.asks_for_behaviour(title, bool(cases))):
        return "it names a topic, and not both a condition and an outcome"
    tests, listed = len(list(new_tests(fix))), cases.count("\n- ")
    if lines > _TITLE_LINES * (1 + listed) or not 0 < tests <= _TITLE_TESTS + listed:
        return "a title is enough only for a small change, with a test or two of its own"
    if CHANGELOG_HEADING not in summary and _count(summary) < _MIN_TITLE_WORDS:
        return "its title is too short to stand alone"
    return None


def _count(text: str) -> int:
    distinct = set(re.findall(r"[^\W\d]\w{2,}|\d+(?:\.\d+)*", text.lower()))
    return sum(not _FILLER.fullmatch(word) for word in distinct)
