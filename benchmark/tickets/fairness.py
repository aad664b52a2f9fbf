"""Grading each statement, and making it fair where that takes no model."""

import re
import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from benchmark.config import RepoConfig
from benchmark.files import digest
from benchmark.git import Repository, open_clone
from benchmark.tickets import sentences
from benchmark.tickets.additions import INTERFACE_HEADING, is_code
from benchmark.tickets.cases import cases_tested
from benchmark.tickets.changelog import changelog_entries
from benchmark.tickets.detail import (
    CASES_HEADING,
    CHANGELOG_HEADING,
    is_described,
    why_short,
    why_thin,
    why_too_large,
)
from benchmark.tickets.fix_contents import FixFileContents, read_fixes
from benchmark.tickets.interface import NameRequiredByTests, called_functions, needed_names
from benchmark.tickets.merging import with_missing_names
from benchmark.tickets.records import STATEMENT_CLASSES, StatementClass, Ticket, TicketFairnessGrade
from benchmark.tickets.store import TicketStore
from benchmark.workspace import Workspace

# The others were written to be a task, by the user or by a model, and are never altered.
_MINED_SOURCES = ("commit", "issue", "pull-request", "trac")
_TITLE_CHARS = 120


def graded(
    repo: Repository, tickets: Iterable[Ticket], repair: Collection[str] = ()
) -> list[Ticket]:
    """The tickets with a current grade each. Those whose id is in `repair` are improved first."""
    by_id = {ticket.id: ticket for ticket in tickets}

    def needs_repair(ticket: Ticket) -> bool:
        is_mined = ticket.statement_source in _MINED_SOURCES and ticket.original_body is None
        return is_mined and ticket.id in repair

    todo = [t for t in by_id.values() if needs_repair(t) or not t.statement_class]
    # An imported ticket may name commits that this clone lacks.
    gone = set(repo.missing(c for t in todo for c in (t.base_commit, t.fix_commit)) if todo else ())
    todo = [ticket for ticket in todo if not gone & {ticket.base_commit, ticket.fix_commit}]
    for ticket, fix in zip(todo, read_fixes(repo, todo), strict=True):
        reviewer = _TicketStatementReviewer(fix)
        improved = ticket
        if needs_repair(ticket):
            improved = with_missing_names(repo, reviewer.repaired(ticket))
        by_id[ticket.id] = with_grade(improved, *reviewer.classify(improved))
    return list(by_id.values())


def graded_tickets(workspace: Workspace, config: RepoConfig) -> Sequence[Ticket]:
    """A repo's stored tickets. Any that an older bench mined, or a user edited, are graded now."""
    tickets = TicketStore(workspace, config.id).load()
    if all(ticket.statement_class for ticket in tickets):
        return tickets
    return graded(open_clone(workspace, config.clone_url), tickets)


def with_needed_names(repo: Repository, ticket: Ticket) -> Ticket:
    """The ticket with a list of any names that its tests need and its statement lacks."""
    [fix] = read_fixes(repo, [ticket])
    missing = [name for name in needed_names(fix) if not name.is_in(ticket.statement)]
    return ticket.replace(body=f"{ticket.body}\n\n{_interface_section(missing)}".strip())


def with_grade(
    ticket: Ticket, kind: StatementClass, reason: str, model: str | None = None
) -> Ticket:
    grade = TicketFairnessGrade(
        kind=kind, reason=reason, statement_digest=digest(ticket.statement), model=model
    )
    return ticket.replace(fairness=grade)


def describe_grade(ticket: Ticket) -> str:
    """The class of a ticket's statement, with the reason."""
    if not (ticket.fairness and ticket.statement_class):
        return "not graded"
    words, reason = STATEMENT_CLASSES[ticket.statement_class], ticket.fairness.reason
    return f"{words} ({reason})" if reason else words


@dataclass(frozen=True)
class TicketFairnessSummary:
    """How many of a repo's tickets are in each class, not counting excluded ones."""

    repo: str
    fair_only: bool
    counts: Mapping[StatementClass, int]

    @classmethod
    def of(cls, config: RepoConfig, tickets: Iterable[Ticket]) -> Self:
        found = Counter(ticket.statement_class for ticket in tickets if not ticket.excluded)
        return cls(config.id, config.statements == "fair", {k: found[k] for k in STATEMENT_CLASSES})

    def lines(self) -> list[str]:
        """The counts, which tickets are run, and how to get more fair ones."""
        if not any(self.counts.values()):
            return []
        tally = ", ".join(f"{n:,} {STATEMENT_CLASSES[kind]}" for kind, n in self.counts.items())
        lines = [f"Fairness: {tally}."]
        if self.counts["fair"] == sum(self.counts.values()):
            return lines
        if self.fair_only:
            return [*lines, f"Only the fair are run. {how_to_recover(self.repo)}"]
        advice = "To improve them and run only the fair, set `statements: fair` and mine again."
        return [*lines, f"Every class is run. {advice}"]


def how_to_recover(repo: str) -> str:
    return (
        f"To recover more, `bench mine --repo {repo} --rewrite` has a model rewrite them, and "
        "`bench tickets edit ID` takes your own words."
    )


def _interface_section(names: Iterable[NameRequiredByTests]) -> str:
    listed = "\n".join(f"- {name.description}" for name in names if not name.unlisted)
    return f"{INTERFACE_HEADING}\n\n{listed}" if listed else ""


class _TicketStatementReviewer:
    """Grades and repairs a statement by comparing its text with the fix and the tests."""

    def __init__(self, fix: FixFileContents) -> None:
        self._fix = fix
        self._needed = needed_names(fix)
        public = {name.text for name in self._needed if not name.unlisted}
        self._detector = sentences.FixLeakDetector(fix, public)

    def repaired(self, ticket: Ticket) -> Ticket:
        """The ticket with a statement that tells no fix and gives the names."""
        if ticket.statement_source == "commit":
            title, *parts = self._from_message(ticket)
            names = [*self._needed, *called_functions(self._fix, "\n".join([title, *parts]))]
        else:
            title, parts = ticket.title, [sentences.problem_in_issue(ticket.body, self._detector)]
            names = self._needed
        body = "\n\n".join(filter(None, [*parts, _interface_section(names)]))
        original = ticket.body if title == ticket.title else ticket.statement
        return ticket.replace(title=title, body=body, original_body=original)

    def _from_message(self, ticket: Ticket) -> list[str]:
        """A title and paragraphs: the changelog's entries or else the problem, then the cases.

        A message is likelier than a changelog to hint. Cases are added only to a thin statement.
        """
        entries = changelog_entries(ticket.statement, self._fix, self._detector)
        if new := [f"> {entry}" for entry in entries if entry.rstrip(".") not in ticket.title]:
            body = [CHANGELOG_HEADING, *new]
            # Of several entries, the first need not be the main one.
            lead = entries[0] if len(entries) == 1 else ""
        else:
            problem = sentences.problem_in_message(ticket.title, ticket.body, self._detector)
            lead = problem if sentences.reports_problem(problem) else ""
            body = [lead] if lead else []
        parts = [self._title(ticket.title, lead, body), *body]
        is_enough = is_described("\n\n".join(parts)) and not self._is_thin(parts)
        if not is_enough and (cases := cases_tested(self._fix, self._detector)):
            with_cases = [*parts, CASES_HEADING, "\n".join(f"- {case}" for case in cases)]
            return parts if self._is_thin(with_cases) else with_cases
        return parts

    def _title(self, title: str, lead: str, body: list[str]) -> str:
        """A commit's title, or the start of `lead` where the body can do without the title.

        A title may tell the fix in words that no rule would catch, so beside a changelog entry
        it stays only for a name that the new tests use.
        """
        opening = next(sentences.split_sentences(lead))
        if not lead or sentences.is_chore(title) or sentences.is_chore(opening):
            return title
        only_in_title = sentences.code_words(title) - set(re.findall(r"\w+", " ".join(body)))
        is_spare = CHANGELOG_HEADING in body and not only_in_title & self._fix.words_of_added_tests
        is_unwanted = is_spare or self._detector.describes_change(title)
        if is_unwanted and not self._is_thin([opening, *body]):
            return textwrap.shorten(opening.rstrip("."), _TITLE_CHARS, placeholder="…")
        return title

    def _is_thin(self, parts: list[str]) -> bool:
        return bool(why_thin("\n\n".join(parts), self._fix, self._needed))

    def classify(self, ticket: Ticket) -> tuple[StatementClass, str]:
        """The statement's class, and the reason for any but `fair`."""
        prose = ticket.statement.partition(INTERFACE_HEADING)[0]
        is_message = ticket.statement_source == "commit"
        if is_message and sentences.is_chore(ticket.title):
            return "no_behaviour_change", "its title tells of upkeep"
        if is_message and not any(map(is_code, self._fix.added_source + self._fix.removed_source)):
            return "no_behaviour_change", "it changes only comments, imports or dependencies"
        if quoted := self._detector.quoted_part(prose):
            return "tells_fix", f"it holds `{quoted[:100]}`, which the fix adds"
        if is_message and (told := self._sentence_about_change(prose)):
            return "tells_fix", f'it says how the code was changed: "{told[:100]}"'
        if missing := [name for name in self._needed if not name.is_in(ticket.statement)]:
            return "needs_names", f"its tests need `{missing[0].text}`, which it does not give"
        if is_message:
            reason = why_thin(prose, self._fix, self._needed)
            reason = reason or why_too_large(ticket, prose, self._fix)
        else:
            reason = why_short(prose)
        return ("too_thin", reason) if reason else ("fair", "")

    def _sentence_about_change(self, prose: str) -> str | None:
        return next(filter(self._detector.describes_change, sentences.split_sentences(prose)), None)
