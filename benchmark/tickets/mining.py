"""Turning changes into tickets, and saying why the rest are none."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from benchmark.config import RepoConfig
from benchmark.git import Repository
from benchmark.tickets.diffs import Touch, changed_lines, touched
from benchmark.tickets.filters import Dropped
from benchmark.tickets.history import Candidate, find_commits
from benchmark.tickets.paths import PathRules, is_doc
from benchmark.tickets.records import Ticket
from benchmark.tickets.statements import Statement
from benchmark.tickets.targets import TargetFinder

_BOT = re.compile(r"\[bot\]|\b(dependabot|renovate|github-actions|pre-commit-ci)\b|[ -]bot <", re.I)
# Small at first, for a caller with a target; then large, since each costs four git processes.
_CHUNKS = (50, 200, 500, 1000)


class Miner:
    def __init__(self, repo: Repository, config: RepoConfig) -> None:
        self._repo = repo
        self._config = config
        self._rules = PathRules(config)
        self._targets = TargetFinder(repo, self._rules)
        self._names_tests = "{test_" in config.test_command
        self._seen: set[str] = set()
        self.dropped: Counter[Dropped] = Counter()
        """Each change counts once, under the first filter that it fails."""
        self.refused: dict[str, Dropped] = {}
        """The dropped changes that the user had chosen, by their commit."""

    def tickets(self, candidates: Iterable[Candidate | Dropped]) -> Iterator[Ticket]:
        """Lazily, so that a caller with a target reads no more history than it needs."""
        remaining = iter(candidates)
        for size in itertools.chain(_CHUNKS, itertools.repeat(_CHUNKS[-1])):
            if not (chunk := list(itertools.islice(remaining, size))):
                return
            outcomes = self._sift([change for change in chunk if isinstance(change, Candidate)])
            for change in chunk:
                outcome = next(outcomes) if isinstance(change, Candidate) else change
                if isinstance(outcome, Ticket):
                    yield outcome
                    continue
                self.dropped[outcome] += 1
                if isinstance(change, Candidate) and change.chosen:
                    self.refused[change.fix] = outcome

    def _sift(self, changes: Sequence[Candidate]) -> Iterator[Ticket | Dropped]:
        """Cheap filters first: counting lines is most of the cost of mining."""
        reasons = {change: self._by_message(change) for change in changes}

        def left() -> dict[Candidate, tuple[str, str]]:
            return {change: (change.base, change.fix) for change in changes if not reasons[change]}

        files = dict(zip(left(), touched(self._repo, list(left().values())), strict=True))
        reasons |= {change: self._by_paths(files[change]) for change in left()}
        sizes = dict(zip(left(), changed_lines(self._repo, list(left().values())), strict=True))
        limit = self._config.max_changed_lines
        reasons |= {c: Dropped.TOO_LARGE for c in left() if sizes[c] >= limit and not c.chosen}
        to_run = self._to_run({change.fix: files[change] for change in left()})
        for change in changes:
            yield reasons[change] or self._ticket(
                change, files[change], sizes[change], to_run[change.fix]
            )

    def _by_message(self, change: Candidate) -> Dropped | None:
        if change.chosen:
            return None
        after = self._config.ticket_after
        if after and datetime.fromtimestamp(change.time, UTC).date() < after:
            return Dropped.BEFORE_TICKET_AFTER
        if change.authors and all(map(_BOT.search, change.authors)):
            return Dropped.BOT
        return Dropped.REVERT if _is_revert(change) else None

    def _by_paths(self, files: Sequence[Touch]) -> Dropped | None:
        if not any(self._rules.is_test(file.path) for file in files):
            only_docs = files and all(is_doc(file.path) for file in files)
            return Dropped.DOCS_ONLY if only_docs else Dropped.NO_TESTS
        return None if any(self._rules.is_source(f.path) for f in files) else Dropped.NO_SOURCE

    def _to_run(self, changes: dict[str, list[Touch]]) -> dict[str, tuple[str, ...]]:
        """The test files that each commit changed or, failing that, those that read its data."""
        present = {fix: [f.path for f in files if f.entry] for fix, files in changes.items()}
        direct = {fix: self._rules.runnable(paths) for fix, paths in present.items()}
        data = {
            fix: paths
            for fix in present
            if self._names_tests and not direct[fix]
            if (paths := list(filter(self._rules.is_data, present[fix])))
        }
        return direct | self._targets.readers(data)

    def _ticket(
        self, change: Candidate, files: Sequence[Touch], size: int, run_files: tuple[str, ...]
    ) -> Ticket | Dropped:
        if self._names_tests and not run_files:
            return Dropped.NO_TEST_TO_RUN
        told = change.report() if change.report else Statement.of_commit(change.title, change.body)
        if isinstance(told, Dropped):
            return told
        told = told.without_commits(self._hashes)
        if not told.title:
            return Dropped.NO_STATEMENT
        marks = {change.fix, *([told.url] if told.url and not change.chosen else ())}
        if marks & self._seen:
            return Dropped.DUPLICATE
        self._seen |= marks
        return Ticket(
            id=change.fix[:10],
            title=told.title,
            body=told.body,
            base_commit=change.base,
            fix_commit=change.fix,
            test_files=tuple(file.path for file in files if self._rules.is_test(file.path)),
            src_files=tuple(file.path for file in files if self._rules.is_source(file.path)),
            run_files=run_files,
            changed_lines=size,
            merged_at=datetime.fromtimestamp(change.time, UTC).isoformat(),
            statement_source=told.source,
            url=told.url,
        )

    def _hashes(self, words: set[str]) -> list[str]:
        """Not a tag such as 20260101."""
        found = find_commits(self._repo, words)
        return [word for word, commit in found.items() if commit.startswith(word)]


def _is_revert(change: Candidate) -> bool:
    """A branch that took back one of its own commits on the way is none."""
    if re.match(r"(\w+(\(.*?\))?!?: )?revert\b", change.title, re.IGNORECASE):
        return True
    before, found, _ = change.body.partition("This reverts commit ")
    return bool(found) and 'Revert "' not in before
