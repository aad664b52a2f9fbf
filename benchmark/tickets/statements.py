"""Statements without the pointers that would lead an agent to the real fix."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Self

from benchmark.text import printable
from benchmark.tickets.records import Ticket

MAX_STATEMENT_CHARS = 20_000
SHORTEST_REPORT = 200
"""A tracker's text of fewer characters seldom says what is wrong."""

_CODE = re.compile(
    r"(```.*?```|~~~.*?~~~|`[^`\n]+(?:\n[^`\n]+)?`|(?<=\n\n)(?:(?: {4}|\t)[^\n]*(?:\n|\Z))+)",
    re.DOTALL,
)
# Code is matched too, so that a comment inside it is passed over.
_COMMENT = re.compile(rf"{_CODE.pattern}|<!--(?:(?!<!--).)*?-->", re.DOTALL)
_LINK = (
    r"(?:https?://|(?<![\w/.])(?=(?:www\.)?git(?:hub|lab)\.com/))\S{1,300}?/"
    r"(?:(?:pulls?|pull-requests|merge_requests|issues|work_items|discussions|ticket)(?=/\d)"
    r"|(?:browse|issues?)(?=/\w+-\d)|commits?|compare|changeset|security/advisories)"
    r"/[^\s)>\]]*[^\s)>\].,;]"
)
_REPO = r"(?<![\w&'\"])[\w.-]{1,40}/[\w.-]{1,100}"
_NUMBER = (
    rf"(?:{_REPO}[#!]|(?<![\w&'\"])(?<!color )(?<!colour )(?<!argument )(?:[a-z][\w-]{{1,40}})?#"
    r"|(?<!\w)(?:gh-|bpo-|!)"
    # People issue requests, and a number that starts with 0 is a colour.
    r"|\b(?:PR|MR|pull request|(?<!\bI )(?<!\bwe )(?<!\byou )issue)[ _-]?#?|\b(?:bug|ticket) ?#"
    r"|(?:(?<=fixed )|(?<=fixes ))(?:bug|ticket) )[1-9]\d*\b(?![.,]\d)"
)
_HEX = r"(?<![\w#-])(?<!\d\.)[0-9a-f]{7,64}(?![\w-]|\.\d)"
# Ed25519, 1e100000, a digest and a string are no hashes. Digits are one where they count nothing.
_HASH = (
    rf"(?:(?:\bcommit |{_REPO}@)?(?<!['\"])(?=[a-f]{{0,64}}\d)(?=\d{{0,64}}[a-f])"
    rf"(?!ed25519\b|\de\d+\b|(?:\w{{32}}|\w{{41,64}})\b){_HEX}"
    rf"|\bcommit {_HEX}(?=[.,:;)]|$)|\b(?:in|by|from|of|see) commit {_HEX})"
)
_ADVISORY = r"(?<!/)\b(?:GHSA(?:-\w{4}){3}|CVE-\d{4}-\d{4,})\b"
_POINTER = rf"(?:{_LINK}|{_NUMBER}|{_HASH}|{_ADVISORY})"
_POINTERS = rf"(?:[ \t,]{{0,3}}(?:and |via )?{_POINTER})+"
_CLOSES = r"\b(?:(?:this|which|and) (?:also |\w+ly )?)?(?:(?:close|fixe|resolve)[sd]|closing)\b:?"
_VERB = (
    rf"(?:{_CLOSES}|\b(?:close|resolve|fix(?:ing)?|refs?|see(?: also)?|relate[sd] to|addresses"
    r"|implements)\b:?)"
)

# A key as Jira's looks like the name of a standard, a cipher or a model.
_KEY = (
    r"(?-i:(?<![\w/-])(?!(?:UTF|UCS|ISO|IEC|CP|KOI8?|LATIN|WINDOWS|GB|IBM|SHA\d?|MD|CRC|AES|RSA"
    r"|FIPS|RFC|PEP|BCP|BIP|EIP|ERC|JSR|JEP|ECMA|ES|IEEE|ANSI|SQL|TLS|HTTP|CWE|EAN|GTIN|ISBN|CODE"
    r"|BASE|INT|FP|EUC|[DKS]EP|ADR|UTC|GMT|WGS|EPSG|[AL]?GPL|BSD|MPL|GPT|COVID|X86)-)"
    r"[A-Z][A-Z0-9]{1,9}-[1-9]\d{0,6}(?![\w-]|\.\d))"
)
_KEYS = rf"{_KEY}(?:(?:,? and |[, ]{{1,2}}){_KEY}){{0,20}}"
# So it counts only where it is set apart from the sentence, or is all that a verb points to.
_REFERENCE = re.compile(
    rf"(?:\A|\n\n)(?:[*-] |[\w #]{{1,24}}(?:\([\w -]+\))?: )?"
    rf"(?:\[{_KEYS}\]|{_KEYS}(?::| --? | (?-i:[A-Z][a-z])))"
    rf"|^{_KEYS}$|[(\[]{_KEYS}[)\]](?=\.?$| \(#)|^\w+\({_KEYS}\):|{_CLOSES} {_KEYS}"
    rf"|(?:{_VERB}|\b(?:jira|issues?|tickets?):?) {_KEYS}(?=[.,:;)]|$| --? )",
    re.IGNORECASE | re.MULTILINE,
)
# At the start of a commit's subject a key needs no colon, unless the sentence is about it.
_LEADING_KEYS = re.compile(
    rf"^({_KEYS}) (?=\w)(?!(?:is|are|was|were|has|have|does|did|can|cannot|should)(?:n?'t)?\b)"
)


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns]


_SPHINX_ROLE = re.compile(r":(?:issue|pr|ticket):`#?\d+`")
_CONFLICTS = re.compile(r"^(?:# ?)?Conflicts:\n(?:\n?#?[ \t]+\S+$)+", re.MULTILINE)
_ANYWHERE = _patterns(
    # Not any `-by:`, which would take `sort-by: name` and `X-Powered-By` out of a report.
    r"^[ \t]*(?:(?:signed-off|co-\w+|reviewed|acked|tested|reported|suggested|helped|assisted"
    r"|approved|generated)-by|change-id|git-svn-id|pr-url|reviewed-on|backport-of"
    r"|differential revision|fbshipit-source-id|\w+-revid):.*$"
    r"(?:\n<\S+@\S+>$)?",
    r"^[ \t]*[\w-]+-by:.*<\S+@\S+>$",
    r"^(?:[\w-]+: )?https://claude\.ai/code/\S+$",
    r"^--HG--(?:\n\w+ : .*)*$",
    r"^[ \t]*(?:\(cherry picked from commit .*|\W{0,3}Generated with \[.*)$",
)
_POINTERS_ANYWHERE = _patterns(
    rf"^[ \t]+{_VERB}{_POINTERS}\.?$",
    rf"^(?:jira|issues?|tickets?|(?:\w+-)?bug|related work items):(?:{_POINTERS}| \d+)\.?$",
    rf'^fixes: {_HEX} \(".*"\)$',
    rf" ?<{_LINK}>|^\[[^\]\n]+\]: {_LINK}$",
    rf"\[[^\]\n]{{0,300}}\]\({_LINK}\)",
)
_IN_PROSE = _patterns(
    r"^-{5,}$",
    r"^(?:\* )?Merge (?:(?:remote(?:-tracking)? )?branch '|commit (?:'|from fork$)"
    r"|pull request (?:#|from GHSA-)).*$",
    r"^Automated merge with \S+$",
    # As GitLab, Bitbucket and Azure DevOps write them.
    r"^(?:See merge request \S*!\d+|Merge in \S+ from \S+ to \S+|\* commit '\w+':"
    r"|Merged in \S+ \(pull request #\d+\))$|^Merged PR \d+: ",
    r"^This reverts commit \w+(?:, reversing\nchanges made to \w+)?\.$",
)
_POINTERS_IN_PROSE = _patterns(
    # With its verb where that is all that a sentence or a bracket says.
    rf"(?:,| --?| —) {_VERB}{_POINTERS}(?=\.|$)",
    rf"(?:^|(?<=[.(,]))[ \t*-]{{0,8}}{_VERB}{_POINTERS}(?:\.|,| (?:--?|—)(?= )|:|(?=\))|$)",
    rf"[ ,-]{{0,3}}{_CLOSES}{_POINTERS}(?=[.,;)]|$| {_CLOSES}| \()",
    rf" ?[(\[]{_POINTERS}[)\]]",
    rf"^(?:for )?{_POINTERS} ?(?::|--?)[ \t]+",
    rf",?[ \t]?(?:\b(?:in|by|from|for|of|see) )?{_POINTER}",
    r" ?(?<![\w`])[(\[][ ,]*[)\]](?=[ .]*$)",
)
# Last, since a pointer that has lost its hash is no longer seen as one.
_LEFT_IN_CODE = re.compile(rf"{_LINK}|\b[0-9a-fA-F]{{40}}\b")
# Links and other repos' names are matched first, so that no part of one counts as an identifier.
_TITLE_WORD = re.compile(
    rf"\S*://\S+|{_REPO}[#!@/]\S+|\b(?:in|by|from|of|see|commit|[Rr]evert) {_HEX}"
    r"|(?<![\w/#(])(?P<identifier>[A-Za-z]*[_.][\w.]*\w|[a-z]*[A-Z]?[a-z]+[A-Z]\w*"
    r"|[A-Za-z]+\d|[A-Z]#\d+|[a-f][0-9a-f]{6,10}|\w+-commit)\b(?![/-])"
)
_BACKPORT_LABEL = re.compile(
    r"^\[[^\]]*\bbackport\b[^\]]*\](?: ?\[[\w./-]*\d[\w./-]*\])? ?", re.IGNORECASE
)
_PRIVATE_USE = 0xF0000
# What a squashed branch's messages say about its review.
_HOUSEKEEPING = re.compile(
    r"(?:(?:address(?:ed)? |apply )?(?:pr |review )+(?:feedback|comments)(?: \d+)?"
    r"|fix(?:up)?s?|clean ?up|(?:fix )?(?:lint|style|format|typo)(?:s|t?ing)?|nits?|wip"
    r"|(?:(?:add|update)(?:e?d)? (?:an? |the )?)?(?:change ?log|news ?fragment)(?: entry|\.\w+)?"
    r"|apply suggestions? from .*|\[pre-commit\.ci\] .*|.* see https://pre-commit\.ci"
    r"|(?:fixup|squash)! .*|\[(?:skip ci|ci skip)\]"
    # GitHub's message for an edit in the browser, which names the file of the fix.
    r"|update [\w./-]+\.(?:py|pyi|[jt]sx?|rs|go|md|rst|txt|toml|ya?ml))\.?"
)


@dataclass(frozen=True)
class TicketStatement:
    title: str
    body: str
    source: str
    url: str | None = None

    @classmethod
    def cleaned(cls, title: str, body: str, source: str, url: str | None = None) -> Self:
        """A statement without pointers. If the title was only one, the body's first line is it."""
        keys = _references(title) | _references(body)
        title, body = _clean_title(title, keys), clean(body, keys)
        if not title:
            title, _, body = body.partition("\n")
        return cls(title, body.strip("\n"), source, url)

    @classmethod
    def of_commit(cls, subject: str, body: str) -> Self:
        """Without the repeats and the housekeeping that a squash or a merge gathers."""
        whole = cls.cleaned(_LEADING_KEYS.sub(r"\1: ", subject), body, "commit")
        said = {_gist(whole.title)}
        kept = []
        for paragraph in whole.body.split("\n\n"):
            gist = _gist(paragraph)
            if gist not in said and not _HOUSEKEEPING.fullmatch(gist):
                kept.append(paragraph)
            if "\n" not in paragraph and "```" not in whole.body:  # Code may well repeat itself.
                said.add(gist)
        return cls(whole.title.removeprefix("* "), "\n\n".join(kept), whole.source)

    def without_commits(self, known: Callable[[set[str]], Collection[str]]) -> Self:
        """Without the hashes that only the repo can tell from a number, a word or code."""
        words = set(re.findall(_HEX, f"{self.title}\n{self.body}"))
        if not (hashes := words and known(words)):
            return self
        quoted = rf"`({'|'.join(hashes)})`"
        title, body = (
            _as_pointers(hashes, re.sub(quoted, r"\1", text), "a1" * 20)
            for text in (self.title, self.body)
        )
        return self.cleaned(title, body, self.source, self.url)

    def on(self, ticket: Ticket) -> Ticket:
        return ticket.replace(
            title=self.title,
            body=self.body,
            statement_source=self.source,
            url=self.url,
            original_body=None,
            fairness=None,
        )


def _clean_title(title: str, keys: Collection[str]) -> str:
    """Clean a title with its identifiers hidden, since some of them look like pointers."""
    hidden: dict[int, str] = {}

    def hide(found: re.Match[str]) -> str:
        if not found["identifier"]:
            return found[0]
        hidden[code := _PRIVATE_USE + len(hidden)] = found[0]
        return chr(code)

    masked = _TITLE_WORD.sub(hide, _BACKPORT_LABEL.sub("", title[:MAX_STATEMENT_CHARS]))
    return " ".join(clean(masked, keys).translate(hidden).split())


def _gist(text: str) -> str:
    return " ".join(text.lstrip("*- ").rstrip(".").lower().split())


def without_conflicts(message: str) -> str:
    """Remove git's list of conflicting files from a message, since those are where the fix is."""
    return _CONFLICTS.sub("", message) if "Conflicts:" in message else message


def clean(text: str, keys: Collection[str] | None = None) -> str:
    """Remove the pointers to the fix from a text.

    Code is left alone but for links and whole hashes, since `#123456` there may be a colour.
    `keys` are a tracker's. By default they are those that this text refers to.
    """
    keys = _references(text) if keys is None else keys
    text = _as_pointers(keys, _SPHINX_ROLE.sub("#1", _plain(text)), "#1")
    # Every pointer has a digit, and most messages have none.
    anywhere, prose = _ANYWHERE, _IN_PROSE
    if re.search(r"\d", text):
        anywhere, prose = anywhere + _POINTERS_ANYWHERE, prose + _POINTERS_IN_PROSE
    text = _without(anywhere, without_conflicts(text))
    # Brackets that lose their pointer go too. A NUL marks those that were written empty, as `[]`.
    marked = re.sub(r"([(\[])(?=[ ,]*[)\]])", "\\1\0", text)
    text = in_prose(partial(_without, prose), marked).replace("\0", "")
    text = re.sub(r"\n{3,}", "\n\n", _without_line_ends(_LEFT_IN_CODE.sub("", text)))
    return text.strip()[:MAX_STATEMENT_CHARS]


def _plain(text: str) -> str:
    text = _without_line_ends(printable(re.sub(r"\r\n?", "\n", text[: 2 * MAX_STATEMENT_CHARS])))
    return _COMMENT.sub(lambda match: match[1] or "", text) if "<!--" in text else text


def _references(text: str) -> set[str]:
    if not re.search(r"[A-Z\d]-\d", text):
        return set()
    prose = _CODE.sub("``", _plain(text).strip())
    return set(re.findall(_KEY, " ".join(_REFERENCE.findall(prose))))


def _as_pointers(words: Collection[str], text: str, pointer: str) -> str:
    """The text with an ordinary pointer for each word, so that its verb and brackets go too."""
    if not words:
        return text
    return in_prose(partial(re.sub, rf"(?<![\w/-])(?:{'|'.join(words)})\b", pointer), text)


def in_prose(edit: Callable[[str], str], text: str) -> str:
    """The text with an edit made everywhere but in its code."""
    parts = _CODE.split(text)
    parts[::2] = map(edit, parts[::2])
    return "".join(parts)


def _without(patterns: list[re.Pattern[str]], text: str) -> str:
    for pattern in patterns:
        text = pattern.sub("", text)
    return text


def _without_line_ends(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))
