"""The lines that install a Python project and what its tests need."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots
from benchmark.onboarding.python.local_packages import workspace_root
from benchmark.onboarding.python.manifests import PythonManifests
from benchmark.onboarding.python.needs import PythonTestDependencies

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_LOCKED = '"$HOME/locked.txt"'
_OLD_POETRY = "poetry.masonry.api"
# `poetry` brings `poetry-core` with it. A commit from before the file has nothing to replace.
_USE_POETRY_CORE = f"sed -i s/{_OLD_POETRY}/poetry.core.masonry.api/ pyproject.toml || true"


@dataclass(frozen=True)
class PythonInstallPlan:
    own_versions: list[str]
    """With the versions that the repo asks for, where they fit the commit."""
    any_versions: list[str]
    inputs: list[str]
    reason: str
    notes: list[str]


def plan_install(history: ProjectSnapshots, needed: PythonTestDependencies) -> PythonInstallPlan:
    tip = history.tip
    manifests = PythonManifests(tip)
    project = ["-e ."]
    lists = []
    if not manifests.is_package:
        lists = manifests.requirement_files()
        project = [shlex.join(["-r", path]) for path in lists]
    project += [_editable(history, path, extras) for path, extras in needed.local.items()]
    inputs = [*BUILD_FILES, *lists, *(f"{path}/pyproject.toml" for path in needed.local_folders)]
    sources = ", ".join(needed.sources) or "their imports"
    reason = (
        f"What the tests need is from {sources}. Packages are named one by one, since older "
        "commits may group them differently."
    )
    loose, pinned = (
        " ".join(["uv pip install", *project, *map(shlex.quote, packages)])
        for packages in (needed.loose, needed.pinned)
    )
    lines = [loose]
    if export := _export_lock(workspace_root(tip)):
        lines = [export, f"{loose} -c {_LOCKED} || {loose}"]
        reason += " Versions are from each commit's uv.lock, or else any that fit."
    elif pinned != loose:
        lines = [f"{pinned} || {loose}"]
        reason += " Where today's versions do not fit a commit, it gets any that do."
    first = []
    if any(map(_has_old_poetry_backend, history.commits_of_all_ages)):
        first = [_USE_POETRY_CORE]
        reason += " Poetry's old build backend is replaced, since it cannot install as editable."
    notes = []
    if not project and not manifests.runtime():
        where = "The repo's root" if tip.folder == "." else tip.folder
        notes.append(
            f"{where} declares no package and no dependencies, so `install` has only what the "
            "tests name, and not the project itself. If it needs more, add that to `install`."
        )
    inputs = [f"/{path}" for path in inputs]
    return PythonInstallPlan([*first, *lines], [*first, loose], inputs, reason, notes)


def _editable(history: ProjectSnapshots, path: str, extras: Sequence[str]) -> str:
    """The shell words that install another package of the repo, at the commits that have it."""
    target = f"{path}[{','.join(extras)}]" if extras else path
    folder = history.tip.from_root(path)
    always_there = all(
        any(name in commit.in_folder(folder) for name in BUILD_FILES)
        for commit in history.commits_of_all_ages
    )
    # The shell would split a path with a space that a command prints.
    if always_there or shlex.quote(path) != path:
        return shlex.join(["-e", target])
    return f"$(test ! -e {path}/pyproject.toml || echo {shlex.quote(f'-e {target}')})"


def _has_old_poetry_backend(commit: ProjectFiles) -> bool:
    return commit.toml("pyproject.toml")["build-system"]["build-backend"].text == _OLD_POETRY


def _export_lock(root: ProjectFiles) -> str | None:
    """A line that writes the locked versions as constraints. `uv sync` would add every linter."""
    lock = root.toml("uv.lock")
    if not lock["version"]:
        return None
    extras = "" if lock["conflicts"] else " --all-extras"
    export = f"uv export --frozen --no-hashes --all-packages --all-groups{extras}"
    return f"{export} | grep '^[[:alnum:]._-]*==' > {_LOCKED} || true"
