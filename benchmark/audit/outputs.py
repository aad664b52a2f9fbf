"""Whether what an example printed is what the page shows."""

import ast
import re

# Addresses, ids, times and temporary paths are right whatever they are.
_VOLATILE = re.compile(
    r"0x[0-9a-fA-F]{4,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+|datetime\(\d+(, \d+){6}|/(tmp|home|Users)/[^\s'\"]*"
)
# What a reader does not see, or an author leaves out: colours, emoji variants, the module's name.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\u200b-\u200d\ufe0e\ufe0f]|__main__\.")


def steady(text: str) -> str:
    return _VOLATILE.sub("?", _UNSEEN.sub("", text))


def agrees(shown: str, printed: str) -> bool:
    shown = shown.replace("<BLANKLINE>", "").replace("…", "...")
    return _agrees(shown, printed) or _agrees(steady(shown), steady(printed))


def _agrees(shown: str, printed: str) -> bool:
    uncommented = re.sub(r"(?m)(^|\s+)# .*$", "", shown)
    # Pages leave blank lines in output, and what follows one is not known to be output.
    candidates = (printed, printed.strip("\n").partition("\n\n")[0])
    return not uncommented.strip() or any(
        _matches(want, got) for want in (shown, uncommented) for got in candidates
    )


def contradicts(shown: str, printed: str) -> bool:
    """For outputs that do not agree: whether both are plain values, which leave no room for style.

    Authors abridge a `repr` and round a fraction, and a version number moves on.
    """
    texts = (shown, printed)
    return all(_value(text) and not re.search(r"\d\.\d|\.\.\.|…", text) for text in texts)


def _matches(shown: str, printed: str) -> bool:
    if _fits("".join(shown.split()), "".join(printed.split())):
        return True
    # The order of keys and the choice of quotes are no part of a value.
    want = _value(shown)
    return want is not None and want == _value(printed)


def _fits(pattern: str, text: str) -> bool:
    """`...` stands for anything. doctest does the same, but takes long to import."""
    first, *others = pattern.split("...")
    if not others:
        return pattern == text
    at = len(first)
    for part in others[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.startswith(first) and text[at:].endswith(others[-1])


def _value(text: str) -> tuple[type, object] | None:
    try:
        value = ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return type(value), value
