"""The harness's own bare clone of a repo. The user's copy is only ever read."""

import contextlib
import os
import re

from filelock import FileLock

from benchmark.errors import InputError
from benchmark.files import digest, remove_folder, slug
from benchmark.git.repository import GitError, Repository, run_git
from benchmark.git.samples import SCHEME, build_sample
from benchmark.workspace import Workspace

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]*://|[^/]+:")
# These would point git at the repo of a hook that called us.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def public_url(text: str) -> str:
    """Text without the user names and passwords of any URL in it."""
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)


def open_clone(workspace: Workspace, url: str, refresh: bool = False) -> Repository:
    """Clone `url` unless that is done. With `refresh`, fetch what is new."""
    source = url if _REMOTE.match(url) else str(workspace.resolve(url).resolve())
    name = slug(public_url(url).rstrip("/").rpartition("/")[2].removesuffix(".git"))
    path = workspace.cache / "clones" / f"{name}-{digest(public_url(url))[:8]}.git"
    if path.exists() and not refresh:
        return Repository(path)
    if not _REMOTE.match(url) and not os.path.exists(source):
        raise InputError(f"There is no repo at {source}. Check the path.")
    path.parent.mkdir(exist_ok=True)
    with FileLock(f"{path}.lock"):
        target = path if path.exists() else path.with_suffix(".partial")
        if target != path:
            remove_folder(target)
        if url.startswith(SCHEME):
            build_sample(url.removeprefix(SCHEME), Repository(target))
        else:
            if target != path:
                _start(Repository(target), source)
            _fetch(Repository(target), source)
        target.rename(path)
    return Repository(path)


def _user_environment() -> dict[str, str]:
    """The user's own settings apply to transfers, since they hold credentials and proxies."""
    env = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    return env | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def _start(clone: Repository, source: str) -> None:
    """Copy a local repo's objects, which is quick and works where some large files are absent."""
    flags = ("--quiet", "--bare", "--template=")
    if os.path.isdir(source):
        with contextlib.suppress(GitError):  # The fetch that follows explains what is wrong.
            copying = ("--no-hardlinks", "--dissociate", "--", source, str(clone.path))
            run_git(("clone", *flags, *copying), _user_environment())
            return
    clone.git("init", *flags)


def _fetch(clone: Repository, source: str) -> None:
    env = _user_environment() | {"GIT_DIR": str(clone.path)}
    refs = ("+HEAD:refs/bench/head", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    flags = ["--quiet", "--update-shallow", "--no-auto-gc", "--no-write-fetch-head"]
    if (clone.path / "shallow").exists():
        flags.append("--unshallow")
    try:
        run_git(("fetch", *flags, "--end-of-options", source, *refs), env)
    except GitError as error:
        if "couldn't find remote ref HEAD" in str(error):
            message = f"{source} has no commits on its default branch. Commit or push first."
        else:
            message = f"Cannot clone {source}. Check the address and your access.\n{error}"
        raise InputError(public_url(message)) from None
    clone.git("symbolic-ref", "HEAD", "refs/bench/head")
