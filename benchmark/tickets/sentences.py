"""Telling the sentences that describe a problem from those that describe its fix."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from benchmark.tickets.additions import collapse_spaces, is_code, is_compound, is_distinctive
from benchmark.tickets.fix_contents import FixFileContents


def _any_word(words: str, before: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"{before}(?:{words})\b", re.IGNORECASE)


# What programmers do to code, and users never ask for.
_EDIT = (
    r"(?:(?:re)?us|mov|replac|renam|inlin|cach|reus|mak(?=e \S+ (?:lazy|private))|rewrit|stor"
    r"|introduc|delegat|clos(?=e the)|merg|pars(?=e with)|initiali[sz]|factori[sz]|memoi[sz])"
    r"(?:e[sd]?|ing)"
    r"|(?:switch|refactor|extract|call|patch|guard|check|cast|copy|reorder|revert|wrapp?|swapp?"
    r"|import|await|catch|pass|look|factor|split|track|lock|deferr?|turn|adopt|hoist|reset"
    r"|clamp|inject)"
    r"(?:e?s|ed|ing)?"
    r"|simplif(?:y|ies|ied)|rewrote|changed|instead"
    r"|to (?:fix|prevent|avoid)|add(?:ed)? explicit"
    r"|(?:do not|don't|stop|avoid) (?:us|call)(?:e|ing)?"
)
_LABEL = r"^(?:\W*[\w/ -]{1,24}(?:\([^)]*\))?!?: |\[[^\]]*\] ?)?[^\w`-]*(?:- )?"
_STARTS_WITH_EDIT = _any_word(rf"(?:{_EDIT})(?![(.-])", _LABEL)
# In "Calling it twice fails" and "Import is slow" the same words name what the user did.
_VERB = (
    r"(?:is|are|was|were|does|did|should|cannot|can't)(?:n't)?|(?:return|fail|hang|show)(?:s|ed)"
    r"|(?:rais|produc|caus|ignor)e[sd]|crashe[sd]|gives|gave|throws|breaks|loses|no longer|now"
)
_STARTS_WITH_SUBJECT = _any_word(
    rf"(?:\w+ing (?:(?! (?:that|which|when|if|so) ).)*|\w+ )\b(?:{_VERB})", _LABEL
)
_TELLS_CHANGE = _any_word(
    rf"(?:by|we(?: now)?|this(?: \w+)?|instead,?|now) (?:{_EDIT})|root cause|caused by"
    r"|(?:the|this|my) (?:fix|solution|patch|approach)|workaround|helper|under the hood"
    r"|implementation|(?:bug|problem|issue) (?:was|is) in|this (?:adds|changes|removes|updates)"
    r"|then uses|(?:was|were)(?: \w+ly)? (?:using|calling)|instead(?=[:.,])"
    r"|internal(?:ly)?(?! (?:server )?\w*error)|(?:fix|solv|resolv)\w* (?:this |it )?by"
    r"|by (?:not |also |\w+ly |(?!passing|setting|specifying))[a-z]{3,}ing|lazily|eagerly"
    r"|now \w+ed (?:using|via)|so (?:fall back|we)"
)
_STARTS_WITH_CHORE = _any_word(
    r"(?:add|updat|remov|modifi|chang|implement|adjust|tweak|record|creat|mak|drop)(?:e?[sd]?|ing)",
    _LABEL,
)
_HOUSEKEEPING = _any_word(
    r"(?:py)?tests?|test_\w+|testing|coverage|docs?|documentation|docstrings?|change ?log|readme"
    r"|lint\w*|ruff|mypy|pyright|flake8|pre-commit|typos?|ci|review\w*|comments?|commits?|prs?"
    r"|pull request|rebase|thanks|(?:copilot|claude|codex|(?-i:I))(?=[ ']|$)|img"
)
_SYMPTOM = _any_word(
    r"when(?:ever)?|if|unless|without|instead|rather than|no longer|now|previously|before|after"
    r"|should|must|cannot|can't|(?:does|did|do|is|was|would|could)(?: not|n't)|never|always|even"
    r"|rais\w+|throw\w*|crash\w*|fail\w*|hang\w*|\w*(?:error|exception|warning)s?|return\w*"
    r"|ignor\w+|missing|wrong\w*|incorrect\w*|silently|los[et]\w*|dropp\w+|broke\w*|leak\w*"
    r"|reject\w*|accept\w*|preserv\w+|empty|invalid|duplicat\w+|only|default\w*|twice"
    r"|produc\w+|show\w*|includ\w+|respect\w*|honou?r\w*|gives?|gave|expect\w*|but"
)
_CONDITION = _any_word(r"when(?:ever)?|if|unless|with|without|after|instead|rather than|on|for")
_FAULT = _any_word(
    r"(?:does|do|is|are)?(?: ?not|n't)|no longer|never|rais\w+|crash\w*|fail\w*|hang\w*|ignor\w+"
    r"|\w*(?:error|exception|warning)s?|missing|los[et]\w*|dropp\w+|reject\w*|returns?|should"
)
_REQUEST = _any_word(
    r"(?:add|allow|support|accept|enable|raise|warn|reject|deprecate|prevent|avoid|preserve|keep"
    r"|exclude|include|ignore|respect|honou?r|return|send|show|hide|strip|skip|stop|expose"
    r"|ensure|fail|forbid|disallow|omit|escape|propagate|forward|treat|report|emit)s?"
    r"|don't|do not|only|always|never",
    _LABEL,
)
_OPEN_REQUEST = _any_word(r"handles?|fix(?:es)?", _LABEL)
_SECOND_CHANGE = re.compile(r"; | \+ |(?:,| and) (?:add|fix|improve|remove|update|make|support) ")
_CLAIM_VERB = _any_word(
    rf"{_VERB}|must|can|not|never|still|(?:accept|reject|keep|preserve|skip|use|include|exclude|omit"
    r"|allow|respect|honou?r|emit|warn|yield|send|propagate|survive|work|stay|default|override)s"
)
_EXPECTATION = _any_word(r"should|expected")
_CODE_FAILS = re.compile(r"` (?:raise[sd]|crashe[sd]|fail(?:s|ed)|hangs|gives|gave)\b")
_OCCASION = _any_word(r"when(?:ever)?|if|unless|after|^(?:calling|passing|using|running|setting)")
_OUTCOME = re.compile(rf"{_FAULT.pattern}|\b(?:now|instead of|gives?|shows?)\b", re.IGNORECASE)
_CONTRAST = _any_word(r"instead of|rather than|no longer|previously")
_MENDS = _any_word(r"(?:fix|improv|refin|updat|handl|correct)(?:e?[sd]?)", _LABEL)
_FAULT_WITH = re.compile(
    rf"{_FAULT.pattern}.*\b(?:with|without|on|while|during|in)\b|\b(?:being|incorrectly|wrongly)\b",
    re.IGNORECASE,
)
_NO_BEHAVIOUR = re.compile(
    r"^\W*(?:chore|tests?|docs?|ci|build|style|refactor|perf|deps|typing|lint)\b[^:]{0,30}:"
    rf"|{_LABEL}(?:refactor|bump|upgrade|(?:re)?format(?= (?:with|using|code))|tidy|clean ?up"
    r"|simplify|moderni[sz]e|optimi[sz]e|speed up|prepare|release|rename|move|reorgani[sz]e"
    r"|remove (?:stale|unused|dead|legacy|unne\w+|redundant)"
    r"|(?:drop (?:support for )?|update to )(?:python )?\d+)\b"
    r"|\b(?:ruff|flake8|mypy|pyright|black|isort|pre-commit|lint(?:ing|er)?|coverage|typos?"
    r"|performance|docstrings?|dead code|type[ -](?:hints?|annotations?|check\w*)|typing(?![.`])"
    r"|refactor\w*|flaky"
    r"|(?:more|add|fix"
    r"|improve|update)(?: \w+)? tests?|(?:update|drop)(?: \w+)? dependenc\w+)\b",
    re.IGNORECASE,
)
_SOLUTION_HEADING = _any_word(
    r"(?:proposed |possible |suggested |potential |the )?(?:fix(?:es)?|solution|patch)|changes?"
    r"(?: made)?|what changed|implementation|root cause|cause|test(?:s|ing| plan)?|checks"
    r"|checklist|verification|validation|how",
    r"^\W*",
)
_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|[A-Z][\w ]{1,24}:")
_FENCE = re.compile(r"^((?:```|~~~).*?^(?:```|~~~)[ \t]*$)", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z`])")
_CLAUSE_START = re.compile(r"(?=; | (?:--?|—) |,? by [a-z]{3,}ing |, so )")
_UPKEEP_SCOPE = re.compile(r"\W*\w+\((?:ci|tests?|docs?|typing|lint)\)")
_FIX_OR_FEATURE = re.compile(r"\W*(?:fix|feat)\w*(?:\([^)]*\))?!?:|.*, (?:add|with) tests?$", re.I)


class FixLeakDetector:
    """Finds what gives one fix away in a text."""

    def __init__(self, fix: FixFileContents, needed: set[str]) -> None:
        self._fix = fix
        self._needed = needed

    def quoted_part(self, text: str) -> str | None:
        """A line or a new name of the fix that a text holds, other than those the tests need."""
        flat, words = collapse_spaces(text), set(re.findall(r"\w+", text))
        for line in self._lines:
            if line in flat and line not in self._fix.text_before:
                return line
        names = sorted(words & self._compound_names)
        return next((name for name in names if name not in self._fix.text_before), None)

    def quotes_source(self, code: str) -> bool:
        """Whether a code block shows the changed source, before or after, and not its use."""
        lines = filter(is_distinctive, map(str.strip, code.split("\n")))
        sources = [text for file in self._fix.source for text in (file.before, file.after)]
        return any(line in text for line in lines for text in sources)

    def describes_change(self, sentence: str) -> bool:
        """Whether a developer's sentence says how or where the problem was solved."""
        files = (PurePosixPath(file.path).name for file in self._fix.source)
        return bool(
            (_STARTS_WITH_EDIT.match(sentence) and not _STARTS_WITH_SUBJECT.match(sentence))
            or _TELLS_CHANGE.search(sentence)
            or re.search(r"(?<![\w*])_[a-z]\w{2,}(?<!_)\b", sentence)
            or any(re.search(rf"\b{re.escape(name)}\b", sentence) for name in files if "." in name)
            or self.quoted_part(sentence)
            or self._quotes_removed_code(sentence)
            or code_words(sentence) & self._means
            or (re.search(r"\bnow\b", sentence) and self.names_inner_part(sentence))
        )

    def _quotes_removed_code(self, sentence: str) -> bool:
        quoted = tuple(re.findall(r"(?<!\w)[`'](\w+ [^`']+)[`']", sentence))
        return any(line.startswith(quoted) for line in self._fix.removed_source)

    def names_inner_part(self, sentence: str) -> bool:
        return bool(code_words(sentence) & self._inner_names)

    @cached_property
    def _tested_words(self) -> set[str]:
        """Every word of the changed test files, and the names that they need."""
        return self._needed.union(*(_words(file.after) for file in self._fix.tests))

    @cached_property
    def _means(self) -> set[str]:
        """What the fix starts to use and no test mentions. An error's name is a symptom."""
        code = re.sub(r"(?m)\s(#|//) .*", "", "\n".join(self._code))
        used = _words(code) - _words("\n".join(self._fix.removed_source)) - self._tested_words
        called = set(re.findall(r"(\w+)\(", code))
        return {
            word
            for word in used
            if (word in called or (is_compound(word) and word not in self._fix.text_before))
            and not word.endswith(("Error", "Exception", "Warning"))
        }

    @cached_property
    def _inner_names(self) -> set[str]:
        """The functions and variables of the changed source that no test mentions."""
        source = "\n".join(file.before for file in self._fix.source)
        bound = re.findall(r"(?m)(?:def|fn|func|function) (\w+)|^ +(\w+) = ", source)
        return {name for pair in bound for name in pair} - self._tested_words

    @cached_property
    def _code(self) -> list[str]:
        return list(filter(is_code, self._fix.added_source))

    @cached_property
    def _lines(self) -> list[str]:
        return [collapse_spaces(line) for line in self._code if is_distinctive(line)]

    @cached_property
    def _compound_names(self) -> set[str]:
        bound = re.findall(
            r"\b(?:def|class|fn|func|function) (\w+)|(\w+) = ", "\n".join(self._code)
        )
        return {name for pair in bound for name in pair if is_compound(name)} - self._needed


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def code_words(text: str) -> set[str]:
    """The names in a text: what is in backticks, called, dotted or a compound."""
    marked = " ".join(re.findall(r"`[^`]+`|\w+\(|\w\w+(?:\.\w\w+)+|--[\w-]+", text))
    names = _words(marked) | set(filter(is_compound, _words(text)))
    return {name for name in names if len(name) > 2 and not name[0].isdigit()}


def before_change(sentence: str, detector: FixLeakDetector) -> str:
    """A sentence up to the first clause that says how the problem was solved."""
    clauses = _CLAUSE_START.split(sentence)
    kept = "".join(itertools.takewhile(lambda c: not detector.describes_change(c), clauses))
    return kept if kept == sentence or not kept else f"{kept}."


def is_chore(title: str) -> bool:
    """Whether a commit's title says that no behaviour changes."""
    is_upkeep = _NO_BEHAVIOUR.search(title) and not _FIX_OR_FEATURE.match(title)
    return bool(is_upkeep or _UPKEEP_SCOPE.match(title))


def describes_behaviour(text: str) -> bool:
    """Whether a text has a condition or an outcome, and is more than a topic."""
    return bool(_SYMPTOM.search(text))


def tells_difference(text: str) -> bool:
    """Whether a text sets the new behaviour against the old."""
    return bool(_CONTRAST.search(text))


def is_vague(entry: str) -> bool:
    """Whether an entry says that something is mended, but neither when nor how it went wrong."""
    is_precise = _OCCASION.search(entry) or _CONTRAST.search(entry) or _FAULT_WITH.search(entry)
    return bool(_MENDS.match(entry)) and not is_precise


def tells_what_is_mended(sentence: str) -> bool:
    """Whether a sentence is like "Fix a crash when the cart is empty"."""
    return bool(_MENDS.match(sentence)) and not is_vague(sentence)


def names_fault(text: str) -> bool:
    return bool(_FAULT.search(text))


def describes_case(text: str) -> bool:
    """Whether a text has both: what happens, and under which condition."""
    return bool(_FAULT.search(text) and _CONDITION.search(text))


def asks_for_behaviour(title: str, has_cases: bool) -> bool:
    """Whether a title is like "Allow empty carts". "Handle empty carts" needs cases to say how."""
    return bool(_REQUEST.match(title) or (has_cases and _OPEN_REQUEST.match(title)))


def lists_changes(title: str) -> bool:
    return bool(_SECOND_CHANGE.search(title))


def has_verb(text: str) -> bool:
    """Whether a test's name says what happens, and is more than a topic."""
    return bool(_CLAIM_VERB.search(text))


def reports_problem(text: str) -> bool:
    """Whether one sentence says what is expected, or what happens and exactly when.

    A commit's body needs this much. Looser ones mostly explain the code to its reviewers.
    """
    return any(
        _EXPECTATION.search(sentence)
        or _CODE_FAILS.search(sentence)
        or (_OCCASION.search(sentence) and _OUTCOME.search(sentence))
        for sentence in split_sentences(text)
    )


def problem_in_message(title: str, body: str, detector: FixLeakDetector) -> str:
    """The sentences of a commit's body that say what was wrong, or what should happen.

    Messages tell the problem before the solution, so it ends where the solution is first told.
    """
    paragraphs: list[str] = []
    for block in _blocks_before_solution(body):
        if _FENCE.match(block):
            if re.match(r"\W+diff|.*\n[-+] ", block) or detector.quotes_source(block):
                break
            paragraphs += [block] if paragraphs else []
            continue
        sentences = [
            sentence
            for sentence in _SENTENCE_END.split(collapse_spaces(block).lstrip("*- "))
            if not (_HOUSEKEEPING.search(sentence) or _repeats(sentence, title))
        ]
        problem = list(itertools.takewhile(lambda s: not _starts_solution(s, detector), sentences))
        kept = " ".join(s for s in problem if not _STARTS_WITH_CHORE.match(s))
        if describes_behaviour(kept) and kept not in paragraphs:
            paragraphs.append(kept)
        if problem != sentences:
            break
    return "\n\n".join(paragraphs)


def problem_in_issue(body: str, detector: FixLeakDetector) -> str:
    """An issue without any solution that it proposes. A reporter's other words all stay."""
    kept, skipping = [], False
    for part in _FENCE.split(body):
        for block in [part] if _FENCE.match(part) else part.strip("\n").split("\n\n"):
            first_line = block.partition("\n")[0]
            if _HEADING.fullmatch(first_line):
                skipping = bool(re.search(r"(?i)\b(fix|patch|root cause)\b", first_line))
            if block and not skipping and not detector.quoted_part(block):
                kept.append(block)
    return "\n\n".join(kept)


def _blocks_before_solution(body: str) -> Iterator[str]:
    """Code blocks, paragraphs and list items, but for those under a heading such as "Fix"."""
    skipping = False
    for part in _FENCE.split(body):
        pieces = re.split(r"\n\n|\n(?=\s*[-*] |#+ )|(?m:(?<=:)$)", part)
        for block in [part] if _FENCE.match(part) else map(str.strip, pieces):
            first_line, _, rest = block.partition("\n")
            if _HEADING.fullmatch(first_line):
                skipping, block = bool(_SOLUTION_HEADING.match(first_line)), rest
            if block and not skipping:
                yield block


def _starts_solution(sentence: str, detector: FixLeakDetector) -> bool:
    is_marked = sentence.startswith(("Fix:", "Solution:"))
    explains_code = detector.names_inner_part(sentence) and not reports_problem(sentence)
    return is_marked or explains_code or detector.describes_change(sentence)


def _repeats(sentence: str, title: str) -> bool:
    words, known = (set(re.findall(r"\w+", text.lower())) for text in (sentence, title))
    return len(words - known) <= 1


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of a text's prose, without its code blocks."""
    for block in re.split(r"\n\n|\n(?=\s*[-*] )", _FENCE.sub("", text)):
        yield from _SENTENCE_END.split(collapse_spaces(block))
