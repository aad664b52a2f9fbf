"""The files of a working copy, as they are now, committed or not."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmark.errors import InputError
from benchmark.git.repository import run_git, sealed_environment

# Where no .gitignore can say so, these are known to hold nothing of the project's own.
_GENERATED = {"node_modules", "__pycache__", ".venv", "venv", ".tox", ".bench", ".hg", ".svn"}


@dataclass(frozen=True)
class Checkout:
    root: Path
    paths: tuple[str, ...]
    ignored: tuple[str, ...]
    """Files, and folders with a last `/`, that are not part of the project."""


def read_checkout(folder: Path) -> Checkout:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give --repo the path of a checkout.")
    root = folder.resolve()
    in_git = any((parent / ".git").exists() for parent in (root, *root.parents))
    if in_git and (paths := _listed(root, "--cached")):
        present = (path for path in paths if os.path.lexists(root / path))
        return Checkout(root, tuple(present), tuple(_listed(root, "--ignored", "--directory")))
    found = sorted(_walk(root, root))
    files = tuple(path for path in found if not path.endswith("/"))
    return Checkout(root, files, tuple(path for path in found if path.endswith("/")))


def _listed(root: Path, *flags: str) -> list[str]:
    # A repo's own settings could otherwise name a program for git to run.
    settings = ("-c", "core.fsmonitor=false", "-c", "safe.directory=*")
    args = (*settings, "ls-files", "-z", "--others", "--exclude-standard", *flags)
    listing = run_git(args, sealed_environment(), cwd=root)
    return sorted({os.fsdecode(name) for name in listing.split(b"\0") if name})


def _walk(root: Path, folder: Path) -> Iterator[str]:
    for path in folder.iterdir():
        name = path.relative_to(root).as_posix()
        if path.name == ".git":
            continue
        if path.is_symlink() or not path.is_dir():
            yield name
        elif path.name in _GENERATED:
            yield f"{name}/"
        else:
            yield from _walk(root, path)
