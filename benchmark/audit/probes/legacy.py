"""Lets releases from before Python 3.10 run, so that their docs can be audited too."""

import collections
import collections.abc
import sys
from typing import Any


def restore_aliases() -> None:
    """Give `collections.Mapping` and its kin back to libraries, though not to examples."""

    def lookup(name: str) -> Any:
        is_example = sys._getframe(1).f_globals.get("__name__") == "__main__"
        if name in collections.abc.__all__ and not is_example:
            return getattr(collections.abc, name)
        raise AttributeError(f"module 'collections' has no attribute {name!r}")

    vars(collections).setdefault("__getattr__", lookup)
