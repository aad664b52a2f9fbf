"""The packages that a Python project's tests need.

They are named one by one, because a group or a file that the tip has may not exist at a ticket.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots
from benchmark.onboarding.python.local_packages import local_packages, tests_members, workspace_root
from benchmark.onboarding.python.manifests import PythonManifests, RequirementGroup

_FOR_TESTS = re.compile(r"(?<![a-z])(unit|py)?test(s|ing)?(?![a-z])", re.I)
_FOR_WORK = re.compile(r"(?<![a-z])(dev|devel|develop|development|ci)(?![a-z])|^req\w+\.\w+$", re.I)
# Linters, docs and release tools are slow to install, and the likeliest to fail. The pytest
# plugins here would lint, reorder or rerun the tests. Whatever a test imports is kept regardless.
_TOOLS = re.compile(
    r"(flake8|sphinx|mkdocs|mkdocstrings|tox|types|pylint|mypy|jupyter|poetry|hatch|pdm|python-lsp)"
    r"(-.*|contrib.*)?|.*-(stubs|theme|themes|sphinx)|pytest-(flake8|flakes|mypy|black|ruff|pylint"
    r"|pep8|pycodestyle|isort|checkdocs|enabler|randomly|random-order|sugar|runner|watch|watcher)"
    r"|black|isort|ruff|pyright|basedpyright|ty|pyrefly|pytype|pyflakes|pycodestyle|pydocstyle|pep8"
    r"|pep8-naming|autopep8|autoflake|yapf|bandit|safety|pre-commit(-.*)?|prek|nox|twine|build"
    r"|wheel|pip|uv|flit|pip-tools|pip-audit|check-manifest|bump.*|towncrier|scriv|codecov|coveralls"
    r"|python-coveralls|ipython|ipdb|notebook|furo|myst-parser|codespell|pyupgrade|nose|invoke"
    r"|coverage|covdefaults|pytest-cov|pdoc3?"
)
_PACKAGE_OF = {
    "yaml": "pyyaml",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "PIL": "pillow",
    "OpenSSL": "pyopenssl",
    "sklearn": "scikit-learn",
    "pkg_resources": "setuptools",
    "factory": "factory-boy",
    "rest_framework": "djangorestframework",
    "git": "gitpython",
}
# Modules that a repo may leave undeclared, since they come with a tool that it declares.
_COMES_WITH = {"coverage": "pytest-cov"}
_IMPORT = re.compile(r"^(?:from|import) +([A-Za-z]\w*)", re.M)
# A test that is skipped for lack of a package can tell no fix from none.
_OPTIONAL_IMPORT = re.compile(r"(?:^ +(?:from|import) +|importorskip\(['\"])([A-Za-z]\w*)", re.M)
_GIGABYTES = ("torch", "tensorflow", "jax", "cupy", "pyspark", "transformers")


@dataclass(frozen=True)
class PythonTestDependencies:
    pinned: tuple[str, ...]
    """With the versions that the repo asks for."""
    loose: tuple[str, ...]
    names: tuple[str, ...]
    """Of these, and of what the project itself requires."""
    local: Mapping[str, Sequence[str]]
    """The paths of the repo's other packages to install, each with its extras."""
    local_folders: tuple[str, ...]
    """The paths of all that may be installed, as dependencies of those too."""
    sources: tuple[str, ...]


def needed_packages(
    history: ProjectSnapshots, extra: Iterable[str], modules: Iterable[str]
) -> PythonTestDependencies:
    """Find what the tests need. `extra` is needed even if undeclared, and `modules` are loaded."""
    all_manifests = [PythonManifests(commit) for commit in history.commits]
    today = all_manifests[0]
    local = local_packages(history.tip)
    declared = [list(manifests.groups()) for manifests in all_manifests]
    if tests_members(history.tip):
        members = (history.tip.in_folder(history.tip.from_root(path)) for path in local.values())
        declared += [list(PythonManifests(member).groups()) for member in members]
    chosen = [group for groups in declared for group in _for_tests(groups)]
    if not chosen:  # A workspace's root may declare them for all of its members.
        chosen = _for_tests(list(PythonManifests(workspace_root(history.tip)).groups()))
    wanted = _by_name(
        requirement
        for group in chosen
        for requirement in group.requirements
        if not _TOOLS.fullmatch(canonicalize_name(requirement.name))
    )
    known = _by_name(r for groups in declared for group in groups for r in group.requirements)
    imported = {name for module in (*_imports(history), *modules) for name in _packages(module)}
    for name in (*sorted(imported & known.keys()), *extra):
        wanted.setdefault(name, known.get(name) or Requirement(name))

    runtime = _by_name(r for manifests in all_manifests for r in manifests.runtime())
    pins = today.pins()
    if today.is_package:
        pins = {name: pin for name, pin in pins.items() if name not in runtime}
        by_commit = [_by_name(manifests.runtime()) for manifests in all_manifests]
    else:
        wanted |= runtime
        by_commit = [_by_name(manifests.listed_requirements()) for manifests in all_manifests]
    every_name = sorted({*wanted, *runtime, *by_commit[0]})
    used_local = _used_local(history.tip, local, runtime | wanted)
    # Each commit says for itself which versions of these it takes.
    own = set.intersection(*map(set, by_commit))
    own -= {name for name in own & wanted.keys() if wanted[name].extras - by_commit[0][name].extras}
    wanted = {
        name: requirement
        for name, requirement in sorted(wanted.items())
        if name not in (today.name, *local, *own)
    }
    return PythonTestDependencies(
        pinned=tuple(_line(r, pins.get(name), True) for name, r in wanted.items()),
        loose=tuple(_line(r, None, False) for r in wanted.values()),
        names=tuple(every_name),
        local=used_local,
        local_folders=tuple(local.values()),
        sources=tuple(dict.fromkeys(group.file for group in chosen)),
    )


def _used_local(
    tip: ProjectFiles, local: Mapping[str, str], requirements: Mapping[str, Requirement]
) -> dict[str, list[str]]:
    """Choose those of the repo's other packages that are required, or tested with the project."""
    used = {}
    for name, path in local.items():
        folder = tip.from_root(path)
        has_tests = tests_members(tip) and tip.in_folder(folder).own("test_*.py")
        if name in requirements or has_tests:
            extras = requirements[name].extras if name in requirements else ()
            used[path if path.startswith(".") else f"./{path}"] = sorted(extras)
    return used


def _for_tests(groups: Sequence[RequirementGroup]) -> list[RequirementGroup]:
    """The groups named for tests. A project with none keeps what they need with its tools."""
    for purpose in (_FOR_TESTS, _FOR_WORK):
        found = [group for group in groups if purpose.search(group.name) and group.requirements]
        # Beside `test`, groups such as `test-mypy` and `test-integration` are for other jobs.
        plain = [group for group in found if _is_plain(purpose.sub("", group.name))]
        if found:
            return plain or found
    return []


def _is_plain(rest: str) -> bool:
    return not re.sub(r"requirements?|reqs|txt|\bin\b|pip|hatch|[\W_]", "", rest)


def _by_name(requirements: Iterable[Requirement]) -> dict[str, Requirement]:
    """The first, and so the newest, of each that applies in a sandbox."""
    found: dict[str, Requirement] = {}
    for requirement in requirements:
        name = canonicalize_name(requirement.name)
        if requirement.url:
            continue
        if name not in found:
            found[name] = requirement
            continue
        marker = found[name].marker
        if marker and marker != requirement.marker and _applies_in_sandbox(requirement):
            # One line for each platform or Python version: let the installer choose.
            found[name] = Requirement(name)
    return found


def _applies_in_sandbox(requirement: Requirement) -> bool:
    sandbox = {"sys_platform": "linux", "platform_system": "Linux", "python_version": "3.12"}
    try:
        return not requirement.marker or requirement.marker.evaluate(sandbox)
    except (ValueError, KeyError):  # A marker that parses, but compares nothing.
        return False


def _imports(history: ProjectSnapshots) -> Iterator[str]:
    """What the tickets' tests import, less the largest packages if they can do without."""
    tickets = (*history.past, *history.spread)
    files = [(commit.root, path) for ticket, commit in tickets for path in ticket.run_files]
    helpers = history.tip.own("conftest.py", "/test*/*.py")
    for commit, path in (*files, *((history.tip, path) for path in helpers)):
        text = commit.text(path)
        yield from _IMPORT.findall(text)
        yield from (name for name in _OPTIONAL_IMPORT.findall(text) if name not in _GIGABYTES)


def _packages(module: str) -> tuple[str, ...]:
    name = _PACKAGE_OF.get(module) or canonicalize_name(module)
    return name, f"py{name}", f"python-{name}", _COMES_WITH.get(module, name)


def _line(requirement: Requirement, pin: str | None, versioned: bool) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    version = str(requirement.specifier) if versioned else ""
    if pin:
        version = f"=={pin}"
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return f"{canonicalize_name(requirement.name)}{extras}{version}{marker}"
