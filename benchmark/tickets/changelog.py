"""The changelog entries that came with a fix."""

import re

from benchmark.tickets.additions import collapse_spaces
from benchmark.tickets.fix_contents import FixFileContents
from benchmark.tickets.sentences import (
    FixLeakDetector,
    before_change,
    describes_case,
    split_sentences,
    tells_what_is_mended,
)
from benchmark.tickets.statements import clean

_ROLE = re.compile(r"(?::[\w:]+:|\{[\w:]+\} ?)`[~!]?([^`<]+?)(?: ?<[^`>]+>)?`")
# These roles hold a number, as an issue's does, but they name what the behaviour must follow.
_STANDARD = re.compile(r"[:{](rfc|pep)[:}]`(\d+)(?:#[^`]*)?`", re.IGNORECASE)
_MARKDOWN_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_POINTER = re.compile(
    r"(?::|\{)(?:gh\w*|issue|pr|pull|ticket|commit)(?::|\})`[^`]*`|[:{]\w+[:}]`#?\d+`"
    r"|`(?:issue|pull) \d+`_"
    r"|`[^`<]*\d ?<http[^`]*>`_+|\[[^\]]*#\d+\](?:\([^)]*\)|\[[^\]]*\])?"
)
_CREDIT = re.compile(
    r"(?:(?:--?|—) )?(?:\b(?:(?:(?:Contributed|Patch) )?[Bb]y|[Tt]hanks(?:,| to)?) )?"
    r"(?:(?::user:|\{user\})`[^`]*`|`[^`<]*<http[^`]*>`_+|\[@[^\]]*\](?:\([^)]*\))?"
    r"|(?<![^ (])@[\w-]+(?=[ ,.)]*(?:$|in |for |\(?#)))"
)
# Headings, a template's blanks, directives and the definitions of links.
_NOT_ENTRY = re.compile(r"#|\W*<[\w ]+>$|\W+$|\.\. |Version |\w+$|[\w ]+:$|\s*\[[^\]]+\]: ")
# The words that introduced a link or a name, once that is gone.
_LEFT_OVER = re.compile(
    r"(?:[ .,:;—-]|\b(?:and|in|by|as \w+ed|[Ss]ee|[Tt]hanks"
    r"|(?:[Ff]ixe|[Cc]lose|[Rr]esolve|[Rr]ef)s)\b| `|\((?:[ ,;]|PR)*\))+$"
)
_MAX_CHANGELOG_ENTRIES = 3
_ENTRY_START_CHARS = 50


def changelog_entries(message: str, fix: FixFileContents, detector: FixLeakDetector) -> list[str]:
    """What the fix added to the changelog. That is written for users, so it tells of behaviour."""
    entries = []
    topic = _stems("\n".join([message, *fix.added_source, *fix.added_tests]))
    for file in fix.changelogs:
        is_own_file = len(fix.changelogs) == 1 and not file.before
        lines = (line for line in file.added if not _NOT_ENTRY.match(line))
        loose, *listed = re.split(r"(?m)^[-*] +", "\n".join(lines))
        # Lines under no new bullet, or under one that starts as before, amend an older entry.
        before = _letters(file.before) if listed else ""
        new = [entry for entry in listed if _letters(entry)[:_ENTRY_START_CHARS] not in before]
        for entry in new if file.before else [loose, *listed]:
            kept = _behaviour_in(plain_text(entry), detector)
            if kept and kept not in entries and (is_own_file or _is_about(kept, topic)):
                entries.append(kept)
    # More than that is a release's notes, and not this change's.
    return entries if len(entries) <= _MAX_CHANGELOG_ENTRIES else []


def plain_text(entry: str) -> str:
    """A text without its markup, credits and pointers."""
    text = _STANDARD.sub(lambda role: f"{role[1].upper()} {role[2]}", collapse_spaces(entry))
    # A role becomes a plain pointer, so that cleaning takes its verb and brackets too.
    text = _CREDIT.sub("", _POINTER.sub("#1", text))
    text = _ROLE.sub(r"`\1`", _MARKDOWN_LINK.sub(r"\1", text)).replace("``", "`")
    return re.sub(r" (?=[.,](?: |$))", "", clean(text))


def _behaviour_in(entry: str, detector: FixLeakDetector) -> str:
    """An entry without what tells the fix. The rest seldom stands without its first sentence."""
    first, *rest = (before_change(sentence, detector) for sentence in split_sentences(entry))
    # Once an entry has said which fault is mended, it goes on to the cause or the cure.
    kept = first if tells_what_is_mended(first) else " ".join(filter(None, (first, *rest)))
    kept = _LEFT_OVER.sub(lambda end: "." if "." in end[0] else "", kept)
    return kept if first or describes_case(kept) else ""


def _is_about(entry: str, topic: set[str]) -> bool:
    """Whether an entry shares a third of its words with a fix. A shared file may log others."""
    stems = _stems(entry)
    return bool(stems) and 3 * len(stems & topic) >= len(stems)


def _stems(text: str) -> set[str]:
    return {word[:4].lower() for word in re.findall(r"[A-Za-z][a-z]{3,}", text)}


def _letters(text: str) -> str:
    """A text without its spacing and markup, which a later edit may change."""
    return re.sub(r"\W+", "", text)
