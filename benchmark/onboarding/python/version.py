"""The version of Python on which a project's tickets can run."""

import re
from collections import Counter
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from benchmark.onboarding.ci_hints import version_hints
from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots
from benchmark.onboarding.python.install import BUILD_FILES
from benchmark.onboarding.python.manifests import PythonManifests
from benchmark.tickets import Ticket

# By preference, each with the first year in which most packages had wheels for it. The sandbox's
# supervisor needs 3.9.
_VERSIONS = {"3.12": 2024, "3.13": 2025, "3.14": 2026, "3.11": 2023, "3.10": 2022, "3.9": 2021}
# Today's version is kept if it suits this share of the tickets that the best one does.
_ENOUGH = 0.8


def python_version(history: ProjectSnapshots) -> tuple[str, str]:
    """Choose today's version, unless another suits many more tickets, and say why."""
    today, why = _version_at(history.tip)
    newest, overall = _tickets_suited(history.past), _tickets_suited(history.spread)
    # The newest tickets are most like today's work, so they are never given up for older ones.
    usable = [v for v in _VERSIONS if newest[v] >= _ENOUGH * max(newest.values(), default=0)]
    best = max(usable, key=overall.__getitem__)
    if today in usable and overall[today] >= _ENOUGH * overall[best]:
        return today, why
    return best, f"More tickets can run on this version than on today's {today}."


def _tickets_suited(tickets: Iterable[tuple[Ticket, ProjectFiles]]) -> Counter[str]:
    return Counter(
        version
        for ticket, commit in tickets
        for version in _supported(commit)
        if _VERSIONS[version] <= int(ticket.merged_at[:4])
    )


def _supported(commit: ProjectFiles) -> list[str]:
    """The versions that a commit allows. If it names no range, only its own is known to work."""
    required = _required(commit)
    return _within(required) if required else [_version_at(commit)[0]]


def _version_at(commit: ProjectFiles) -> tuple[str, str]:
    pinned = re.match(r"\s*(3\.\d+)", commit.nearest_text(".python-version"))
    if pinned and pinned[1] in _VERSIONS:
        return pinned[1], "From .python-version."
    required = _required(commit)
    fit = _within(required)
    why = f"The project asks for Python {required}." if required else ""
    metadata = "".join(map(commit.text, BUILD_FILES))
    if listed := [version for version in fit if f"Python :: {version}" in metadata]:
        return listed[0], why
    hinted, source = version_hints(commit, "python")
    if used := [version for version in fit if version in hinted]:
        return used[0], f"From {source}."
    return next(iter(fit or _VERSIONS)), why


def _required(commit: ProjectFiles) -> SpecifierSet:
    try:
        return SpecifierSet(PythonManifests(commit).python_versions)
    except InvalidSpecifier:
        return SpecifierSet()


def _within(required: SpecifierSet) -> list[str]:
    return [v for v in _VERSIONS if any(f"{v}.{patch}" in required for patch in (0, 99))]
