"""What a fix brings that its base did not have: the things that must not leak to an agent."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from benchmark.git import Repository
from benchmark.tickets.fix_contents import read_fixes
from benchmark.tickets.records import Ticket

# Shorter lines, such as `return None`, turn up anywhere.
_SHORTEST_LINE = 16
_SHORTEST_MESSAGE = 10
_INDEXES = ("__init__", "index", "mod")

_WORD = re.compile(r"[A-Za-z_]\w*")
_DEFINED = re.compile(
    r"\b(?:def|class|func|fn|function|struct|enum|trait|interface|type|const|static)\s+"
    r"(?:\([^)]*\)\s*)?([A-Za-z_]\w*)"
)
_BOUND = re.compile(r"([A-Za-z_]\w*)\s*(?::[^=\n]*)?=(?!=)")
# A field or a parameter with a type and no default, and a method in JavaScript.
_MEMBER = re.compile(r"(?m)^(?:(?:pub|async|static|get|readonly) )*(\w+)(?:\??: |\(.*\).* \{$)")
# A flag, a key or a variable of the environment.
_TOKEN = re.compile(r"""["'](--[a-z][\w-]+|[A-Za-z]\w*)["'=]""")
_KEYWORD = re.compile(r"[(,]\s*(\w+)=")
_IMPORTS = re.compile(r"(?m)^(?:.*\b(?:import|require)\b|\} from |use ).*")
# Compounds only: an ordinary word in a sentence is no evidence of anything.
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z0-9][A-Z]|^_[A-Za-z]{3}")
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_TEMPLATE = re.compile(r"(?:^|[(,=] ?|return )`([^`\n]+)`")
_PATTERN = re.compile(r"[(,] ?/\^?((?:[^/\\\n]|\\.)+?)\$?/[a-z]?[,)]")
# A placeholder, a wildcard, or an escape other than a pattern's for plain punctuation.
_FILLED_IN = re.compile(r"\$?\{[^}]*\}|%[srdqv]|\\[^.()\[\]]|(?<!\\)\.[+*]|\*")
_ESCAPED = re.compile(r"\\([.()\[\]])")
_NOT_CODE = re.compile(r"(#|//|/\*|\*|import |from \S+ import |use )")


INTERFACE_HEADING = "The solution must provide these, under exactly these names:"
"""Starts the part of a statement that lists what the tests need."""


@dataclass(frozen=True)
class LeakedFixText:
    page: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line} has `{self.text[:100]}`, which the fix adds"


def collapse_spaces(text: str) -> str:
    return " ".join(text.split())


def changed_lines(
    repo: Repository, ticket: Ticket, paths: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The lines that a fix adds to these files, and those that it removes."""
    added: list[str] = []
    removed: list[str] = []
    specs = [f":(literal){path}" for path in paths]
    args = ("-p", "-U0", "--no-renames", ticket.base_commit, ticket.fix_commit, "--", *specs)
    marks = ("--output-indicator-new=>", "--output-indicator-old=<")
    for line in repo.line("diff-tree", *marks, *args).split("\n") if paths else ():
        if line[:1] in ("<", ">") and (text := line[1:].strip()):
            (added if line[0] == ">" else removed).append(text)
    return added, removed


class FixLeakSearchIndex:
    """Texts prepared once, to be screened against many fixes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.flat = {name: collapse_spaces(text) for name, text in texts.items()}
        self.words = {name: set(_WORD.findall(text)) for name, text in texts.items()}

    def line_of(self, page: str, needle: str) -> int:
        pattern = r"\s+".join(map(re.escape, needle.split()))
        match = re.search(
            rf"(?<!\w){pattern}" if needle[0].isalnum() else pattern, self.texts[page]
        )
        return self.texts[page].count("\n", 0, match.start() if match else 0) + 1


class FixAdditions:
    def __init__(self, repo: Repository, ticket: Ticket) -> None:
        self._repo = repo
        self._ticket = ticket
        self.added, self.removed = changed_lines(repo, ticket, ticket.src_files)
        self._inline_tests: list[str] = []
        if set(ticket.src_files) & set(ticket.run_files):
            [fix] = read_fixes(repo, [ticket])
            self.added, self._inline_tests = fix.added_source, fix.added_tests
        self._code = [line for line in self.added if is_code(line)]

    @functools.cached_property
    def in_tests(self) -> list[str]:
        added, _ = changed_lines(self._repo, self._ticket, self._ticket.test_files)
        return added + self._inline_tests

    def new_lines(self) -> list[str]:
        """Distinctive lines of code that the base has nowhere, longest first."""
        return sorted(self._new(self._lines()), key=lambda line: (-len(line), line))

    def leaks(self, pages: FixLeakSearchIndex, allowed: Iterable[str] = ()) -> list[LeakedFixText]:
        """Where pages hold a line or a name that the fix adds, other than the `allowed` names."""
        names = {name for name in self._names() if is_compound(name)} - set(allowed)
        lines = [
            (page, line)
            for page, flat in pages.flat.items()
            for line in self._lines()
            if collapse_spaces(line) in flat
        ]
        words = [(page, name) for page in pages.texts for name in sorted(names & pages.words[page])]
        new = self._new(line for _, line in lines) | self._new((n for _, n in words), words=True)
        return [
            LeakedFixText(page, pages.line_of(page, t), t)
            for page, t in (*lines, *words)
            if t in new
        ]

    def leaks_in_statement(self) -> list[LeakedFixText]:
        """Where the statement holds some of the fix, beyond the names that the tests need."""
        prose = self._ticket.statement.partition(INTERFACE_HEADING)[0]
        return self.leaks(FixLeakSearchIndex({"the statement": prose}), allowed=self.interface())

    def interface(self) -> set[str]:
        """Names that the fix defines and its tests use. A fair statement has to give them."""
        tests, code = "\n".join(self.in_tests), "\n".join(self._code)
        defined = set(_DEFINED.findall(code)) & set(_WORD.findall(_without_comments(tests)))
        members = self._names() | set(_MEMBER.findall(code))
        return defined | (members & names_reached(tests)) | shared_tokens(code, tests)

    def new_modules(self) -> dict[str, str]:
        """By path, the names of the files that the fix adds and its tests import."""
        wanted = imported_modules(self._ticket.src_files, "\n".join(self.in_tests))
        base = self._repo.tree(self._ticket.base_commit) if wanted else {}
        # A module that becomes a package keeps its name.
        return {
            path: name
            for path, name in wanted.items()
            if not any(f"/{name}." in f"/{old}" or f"/{name}/" in f"/{old}" for old in base)
        }

    def unfair(self) -> tuple[str, ...]:
        """Names and messages that the tests need, and that neither statement nor base gives."""
        statement = self._ticket.statement
        given = {*_WORD.findall(statement), *re.findall(r"[\w-]+", statement)}
        names = self.interface() - given
        modules = set(self.new_modules().values()) - given
        messages = {
            text
            for text in shared_messages(self._code, self.in_tests)
            if collapse_spaces(text) not in collapse_spaces(statement)
        }
        return tuple(sorted(modules | self._new(names, words=True) | self._new(messages)))

    def _lines(self) -> list[str]:
        before = set(map(collapse_spaces, self.removed))
        return [t for t in self._code if is_distinctive(t) and collapse_spaces(t) not in before]

    def _names(self) -> set[str]:
        code = "\n".join(self._code)
        return {*_DEFINED.findall(code), *_BOUND.findall(code)}

    def _new(self, texts: Iterable[str], words: bool = False) -> set[str]:
        wanted = set(texts)
        return wanted - self._repo.containing(self._ticket.base_commit, wanted, words)


def is_code(line: str) -> bool:
    """Whether a line without its indent is more than a comment or an import."""
    return not _NOT_CODE.match(line)


def is_distinctive(line: str) -> bool:
    """Whether a line is long, and has the punctuation of code, which a docstring's prose lacks."""
    return len(line) >= _SHORTEST_LINE and bool(re.search(r"[=()\[\]{}<>+*/%]", line))


def is_compound(name: str) -> bool:
    return bool(_COMPOUND.search(name))


def names_reached(tests: str) -> set[str]:
    """The attributes, keywords and imports of some test code. Its variables are its own."""
    tests = _without_comments(tests)
    imports = " ".join(re.findall(r"\bimport\b.*|(?m:^\w+,$)", tests))
    return {
        *re.findall(r"(?:\.|::)(\w+)", tests),
        *_KEYWORD.findall(tests),
        *_WORD.findall(imports),
    }


def shared_tokens(code: str, tests: str) -> set[str]:
    """The flags, keys and environment variables that both quote."""
    tokens = set(_TOKEN.findall(code)) & set(_TOKEN.findall(_without_comments(tests)))
    return {token for token in tokens if token[0] == "-" or is_compound(token)}


def shared_messages(code: Iterable[str], tests: Iterable[str]) -> set[str]:
    """The strings of several words that both hold, whole or in part."""
    in_source = {text for text in strings_in(code) if " " in text}
    in_tests = {text for text in strings_in(tests) if " " in text}
    return {min(a, b, key=len) for a in in_tests for b in in_source if a in b or b in a}


def imported_modules(paths: Iterable[str], tests: str) -> dict[str, str]:
    """By path, the names of those files that some test code imports."""
    imported = set(re.findall(r"[\w-]+", " ".join(_IMPORTS.findall(tests))))
    files = map(PurePosixPath, paths)
    names = {str(file): file.parent.name if file.stem in _INDEXES else file.stem for file in files}
    return {path: name for path, name in names.items() if name in imported}


def _without_comments(code: str) -> str:
    """Code without its comments, and without the names that its docstrings quote."""
    return re.sub(r"(?m)(^|\s)(#|//).*|`+[\w.]+`+", "", code)


def strings_in(lines: Iterable[str], shortest: int = _SHORTEST_MESSAGE) -> Iterator[str]:
    """String literals and JavaScript's patterns, cut where values are filled in."""
    for line in lines:
        quoted = (double or single for double, single in _STRING.findall(line))
        for text in (*quoted, *_TEMPLATE.findall(line), *_PATTERN.findall(line)):
            pieces = (_ESCAPED.sub(r"\1", piece).strip() for piece in _FILLED_IN.split(text))
            yield from (piece for piece in pieces if len(piece) >= shortest)
