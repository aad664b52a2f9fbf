"""Whether what an example printed is what the page shows."""

import ast
import doctest
import re

_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# Addresses, ids, times and temporary paths are right whatever they are.
_VOLATILE = re.compile(
    r"0x[0-9a-fA-F]{4,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+|datetime\(\d+(, \d+){6}|/(tmp|home|Users)/[^\s'\"]*"
)
# What a reader does not see, or an author leaves out: colours, emoji variants, the module's name.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\u200b-\u200d\ufe0e\ufe0f]|__main__\.")


def agrees(shown: str, printed: str) -> bool:
    shown = shown.replace("<BLANKLINE>", "").replace("…", "...")
    shown, printed = (_VOLATILE.sub("?", _UNSEEN.sub("", text)) for text in (shown, printed))
    uncommented = re.sub(r"(?m)(^|\s+)# .*$", "", shown)
    # Pages leave blank lines in output, and what follows one is not known to be output.
    candidates = (printed, printed.strip("\n").partition("\n\n")[0])
    return not uncommented.strip() or any(
        _matches(want, got) for want in (shown, uncommented) for got in candidates
    )


def _matches(shown: str, printed: str) -> bool:
    checker = doctest.OutputChecker()
    if checker.check_output("".join(shown.split()), "".join(printed.split()), _FLAGS):
        return True
    # The order of keys and the choice of quotes are no part of a value.
    try:
        want, got = ast.literal_eval(shown.strip()), ast.literal_eval(printed.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False
    return type(want) is type(got) and bool(want == got)
