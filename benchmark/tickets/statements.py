"""Statements without the pointers that would lead an agent to the real fix."""

import re
from collections.abc import Callable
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
    r"https?://\S{1,300}?/(?:pulls?|pull-requests|merge_requests|commits?|compare|changeset"
    r"|issues|work_items|discussions|ticket|security/advisories)/[^\s)>\]]*[^\s)>\].,;]"
)
_NUMBER = (
    r"(?:(?<![\w&'\"])(?:[\w.-]{1,40}/[\w.-]{1,100}|[a-z][\w-]{1,40})?#|(?<!\w)(?:gh-|!)"
    # People issue requests, and a number that starts with 0 is a colour.
    r"|\b(?:PR|MR|pull request|(?<!\bI )(?<!\bwe )(?<!\byou )issue)[ _-]?#?|\b(?:bug|ticket) ?#"
    r"|(?:(?<=fixed )|(?<=fixes ))(?:bug|ticket) )[1-9]\d*\b(?![.,]\d)"
)
_HASH = r"(?<![\w#-])(?=[a-f]{0,40}\d)(?=\d{0,40}[a-f])[0-9a-f]{7,40}(?![\w-])"
_POINTER = rf"(?:{_LINK}|{_NUMBER}|(?:\bcommit )?{_HASH}|(?<!/)\bGHSA(?:-\w{{4}}){{3}}\b)"
_POINTERS = rf"(?:[ \t,]{{0,3}}(?:and )?{_POINTER})+"
_CLOSES = r"\b(?:(?:this|which|and) (?:also |\w+ly )?)?(?:(?:close|fixe|resolve)[sd]|closing)\b:?"
_VERB = (
    rf"(?:{_CLOSES}|\b(?:close|resolve|fix(?:ing)?|refs?|see(?: also)?|relate[sd] to|addresses"
    r"|implements)\b:?)"
)


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns]


_CONFLICTS = re.compile(r"^(?:# ?)?Conflicts:\n(?:\n?#?[ \t]+\S+$)+", re.MULTILINE)
_ANYWHERE = _patterns(
    # Not any `-by:`, which would take `sort-by: name` and `X-Powered-By` out of a report.
    r"^[ \t]*(?:(?:signed-off|co-\w+|reviewed|acked|tested|reported|suggested|helped|assisted"
    r"|approved|generated)-by|change-id|git-svn-id|pr-url|reviewed-on|backport-of):.*$"
    r"(?:\n<\S+@\S+>$)?",
    r"^[ \t]*[\w-]+-by:.*<\S+@\S+>$",
    r"^(?:[\w-]+: )?https://claude\.ai/code/\S+$",
    r"^--HG--(?:\n\w+ : .*)*$",
    r"^[ \t]*(?:\(cherry picked from commit .*|\W{0,3}Generated with \[.*)$",
)
_POINTERS_ANYWHERE = _patterns(
    rf"^[ \t]+{_VERB}{_POINTERS}\.?$",
    rf"\[[^\]\n]{{0,300}}\]\({_LINK}\)",
)
_IN_PROSE = _patterns(
    r"^-{5,}$",
    r"^(?:\* )?Merge (?:(?:remote(?:-tracking)? )?branch '|commit (?:'|from fork$)"
    r"|pull request (?:#|from GHSA-)).*$",
    r"^Automated merge with \S+$",
    r"^This reverts commit \w+(?:, reversing\nchanges made to \w+)?\.$",
)
_POINTERS_IN_PROSE = _patterns(
    # With its verb where that is all that a sentence or a bracket says.
    rf", {_VERB}{_POINTERS}(?=\.|$)",
    rf"(?:^|(?<=[.(,]))[ \t*-]{{0,8}}{_VERB}{_POINTERS}(?:\.|,| --?(?= )|:|(?=\))|$)",
    rf"[ ,-]{{0,3}}{_CLOSES}{_POINTERS}(?=[.,;)]|$| {_CLOSES}| \()",
    rf" ?[(\[]{_POINTERS}[)\]]",
    rf"^(?:for )?{_POINTERS} ?(?::|--?)[ \t]+",
    rf",?[ \t]?(?:\b(?:in|by|from|for|of|see) )?{_POINTER}",
    r" ?(?<![\w`])[(\[][ ,]*[)\]](?=[ .]*$)",
)
# Last, since a pointer that has lost its hash is no longer seen as one.
_LEFT_IN_CODE = re.compile(rf"{_LINK}|\b[0-9a-fA-F]{{40}}\b")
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
class Statement:
    title: str
    body: str
    source: str
    url: str | None = None

    @classmethod
    def cleaned(cls, title: str, body: str, source: str, url: str | None = None) -> Self:
        """Where the title was only a pointer, the body's first line takes its place."""
        title, body = " ".join(clean(title).split()), clean(body)
        if not title:
            title, _, body = body.partition("\n")
        return cls(title, body.strip("\n"), source, url)

    @classmethod
    def of_commit(cls, subject: str, body: str) -> Self:
        """Without the repeats and the housekeeping that a squash or a merge gathers."""
        whole = cls.cleaned(subject, body, "commit")
        said = {_gist(whole.title)}
        kept = []
        for paragraph in whole.body.split("\n\n"):
            gist = _gist(paragraph)
            if gist not in said and not _HOUSEKEEPING.fullmatch(gist):
                kept.append(paragraph)
            if "\n" not in paragraph and "```" not in whole.body:  # Code may well repeat itself.
                said.add(gist)
        return cls(whole.title.removeprefix("* "), "\n\n".join(kept), whole.source)

    def on(self, ticket: Ticket) -> Ticket:
        return ticket.replace(
            title=self.title, body=self.body, statement_source=self.source, url=self.url
        )


def _gist(text: str) -> str:
    return " ".join(text.lstrip("*- ").rstrip(".").lower().split())


def without_conflicts(message: str) -> str:
    """Git lists the files of a conflict in the message, and those are where the fix is."""
    return _CONFLICTS.sub("", message) if "Conflicts:" in message else message


def clean(text: str) -> str:
    """Code is left alone but for links and whole hashes, since `#123456` there may be a colour."""
    text = _without_line_ends(printable(text[: 2 * MAX_STATEMENT_CHARS].replace("\r\n", "\n")))
    if "<!--" in text:
        text = _COMMENT.sub(lambda match: match[1] or "", text)
    # Every pointer has a digit, and most messages have none.
    points = re.search(r"\d", text) is not None
    text = _without(_ANYWHERE + _POINTERS_ANYWHERE * points, without_conflicts(text))
    prose = _IN_PROSE + _POINTERS_IN_PROSE * points
    # Brackets that lose their pointer go too. A NUL marks those that were written empty, as `[]`.
    marked = re.sub(r"([(\[])(?=[ ,]*[)\]])", "\\1\0", text)
    text = in_prose(partial(_without, prose), marked).replace("\0", "")
    text = re.sub(r"\n{3,}", "\n\n", _without_line_ends(_LEFT_IN_CODE.sub("", text)))
    return text.strip()[:MAX_STATEMENT_CHARS]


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
