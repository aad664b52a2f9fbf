"""The text of the files that many fixes changed, from a few git processes for all."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from benchmark.files import SYMLINK, File
from benchmark.git import Repository, Tree
from benchmark.tickets.diffs import touched
from benchmark.tickets.paths import is_changelog
from benchmark.tickets.records import Ticket
from benchmark.tickets.rust_tests import split_tests

_MAX_FILE_BYTES = 1 << 20
_NOT_CODE = re.compile(
    r"[.-]lock(\.\w+)?$|\.min\.\w+$|\.(mo|po|svg|map)$"
    r"|(^|/)(pyproject\.toml|setup\.(cfg|py)|tox\.ini|package\.json|Cargo\.toml|go\.(mod|sum)"
    r"|requirements[\w/-]*\.(txt|in))$"
)


@dataclass(frozen=True)
class FileVersions:
    """One file before and after a fix. A side is empty where the file does not exist."""

    path: str
    before: str
    after: str

    @cached_property
    def added(self) -> list[str]:
        """The lines that are new, in order. One that only moved or was indented is not."""
        return _lines_only_in(self.after, self.before)

    @cached_property
    def removed(self) -> list[str]:
        return _lines_only_in(self.before, self.after)

    @cached_property
    def without_docstrings(self) -> "FileVersions":
        if not self.path.endswith(".py"):
            return self
        return FileVersions(self.path, *map(_without_docstrings, (self.before, self.after)))


def _without_docstrings(python: str) -> str:
    """Code without the long strings that stand alone. Parsing would take many times as long."""
    parts = python.split('"""')
    kept = parts[:1]
    for string, code in zip(parts[1::2], parts[2::2], strict=False):
        above, _, start = kept[-1].rpartition("\n")
        is_value = start.strip() not in ("", "r") or above.endswith(tuple("([,\\"))
        kept += [f'"""{string}"""', code] if is_value else [code]
    return "".join(kept)


def _lines_only_in(text: str, other: str) -> list[str]:
    known = Counter(map(str.strip, other.split("\n")))
    lines = []
    for line in text.split("\n"):
        known[stripped := line.strip()] -= 1
        if stripped and known[stripped] < 0:
            lines.append(line)
    return lines


@dataclass(frozen=True)
class FixFileContents:
    source: Sequence[FileVersions]
    """Without generated files and lists of dependencies."""
    tests: Sequence[FileVersions]
    """Test code only: recorded data can be huge, and names nothing that a fix must provide."""
    changelogs: Sequence[FileVersions]

    @cached_property
    def added_source(self) -> list[str]:
        return [line.strip() for file in self.source for line in file.without_docstrings.added]

    @cached_property
    def removed_source(self) -> list[str]:
        return [line.strip() for file in self.source for line in file.without_docstrings.removed]

    @cached_property
    def added_tests(self) -> list[str]:
        return [line.strip() for file in self.tests for line in file.without_docstrings.added]

    @cached_property
    def words_of_added_tests(self) -> set[str]:
        return set(re.findall(r"\w+", "\n".join(self.added_tests)))

    @cached_property
    def text_before(self) -> str:
        """The changed source and tests as the agent finds them."""
        return "\n".join(file.before for file in (*self.source, *self.tests))

    @cached_property
    def code_before(self) -> str:
        """The same without its prose, where a word is no sign that a name exists."""
        code = (file.without_docstrings.before for file in (*self.source, *self.tests))
        return re.sub(r" (#|//) .*", "", "\n".join(code))


def read_fixes(repo: Repository, tickets: Sequence[Ticket]) -> Iterator[FixFileContents]:
    """Each ticket's files in turn, so that only one ticket's are in memory."""
    after = touched(repo, [(ticket.base_commit, ticket.fix_commit) for ticket in tickets])
    before = touched(repo, [(ticket.fix_commit, ticket.base_commit) for ticket in tickets])
    groups = [
        _paths_to_read(ticket, [file.path for file in files])
        for ticket, files in zip(tickets, after, strict=True)
    ]
    versions: list[Tree] = []
    for group, *sides in zip(groups, before, after, strict=True):
        wanted = {path for paths in group for path in paths}
        versions += ({p: entry for p, entry in side if entry and p in wanted} for side in sides)
    entries = (entry for version in versions for entry in version.values())
    files = repo.files({str(number): entry for number, entry in enumerate(entries)})
    texts = ({path: _text(next(files)) for path in version} for version in versions)
    for group in groups:
        old, new = next(texts), next(texts)
        source, tests, changelogs = (
            [FileVersions(path, old.get(path, ""), new.get(path, "")) for path in paths]
            for paths in group
        )
        for position, file in enumerate(source):
            if file.path.endswith(".rs"):
                source[position], inline_tests = _split_rust(file)
                tests.append(inline_tests)
        yield FixFileContents(source, tests, changelogs)


def _split_rust(file: FileVersions) -> tuple[FileVersions, FileVersions]:
    """A Rust file's source, and the tests that it holds."""
    sides = [split_tests(text.encode()) for text in (file.before, file.after)]
    source = (code.decode() for code, _ in sides)
    tests = (b"\n".join(items).decode() for _, items in sides)
    return FileVersions(file.path, *source), FileVersions(file.path, *tests)


def _paths_to_read(ticket: Ticket, changed: Sequence[str]) -> tuple[list[str], ...]:
    """The source, the test code and the changelogs."""
    code = {PurePosixPath(path).suffix for path in ticket.run_files or ticket.test_files}
    return (
        [path for path in ticket.src_files if not _NOT_CODE.search(path)],
        [path for path in ticket.test_files if PurePosixPath(path).suffix in code],
        [path for path in changed if is_changelog(path) and path not in ticket.test_files],
    )


def _text(file: File) -> str:
    is_text = file.mode != SYMLINK and len(file.data) <= _MAX_FILE_BYTES and b"\0" not in file.data
    return file.data.decode(errors="replace") if is_text else ""
