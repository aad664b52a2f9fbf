"""How a repo is installed and tested, as far as its files tell."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.services import DetectedTestServices
from benchmark.tickets import Ticket


@dataclass(frozen=True)
class ProjectSnapshots:
    """A project at the tip and at its tickets' commits, since one config must serve them all."""

    tip: ProjectFiles
    past: Sequence[tuple[Ticket, ProjectFiles]] = ()
    """Each of the newest tickets with its fix commit, newest first."""
    spread: Sequence[tuple[Ticket, ProjectFiles]] = ()
    """Likewise, but at even steps through all the tickets, since a run draws from them all."""

    @property
    def commits(self) -> list[ProjectFiles]:
        return [self.tip, *(commit for _, commit in self.past)]

    @property
    def commits_of_all_ages(self) -> list[ProjectFiles]:
        return [*self.commits, *(commit for _, commit in self.spread)]


@dataclass(frozen=True)
class ProposedRepoSettings:
    """Settings that may fit a project. Patterns that start with `/` start at its folder."""

    language: str
    test_command: str
    test_patterns: Sequence[str]
    run_patterns: Sequence[str] = ()
    toolchain: Sequence[str] = ()
    system_packages: Sequence[str] = ()
    install: Sequence[str] = ()
    install_inputs: Sequence[str] = ()
    build: Sequence[str] = ()
    container_env: Mapping[str, str] = field(default_factory=dict)
    dependencies_as_of: str | None = None
    services: DetectedTestServices | None = None
    """What the project needs where no CI job or compose file names any."""
    notes: Sequence[str] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    """By key: where its value came from, for the comment above it."""


def folders_of(files: Iterable[str], names: Sequence[str]) -> list[str]:
    """As patterns, the outermost folders with one of these names that hold one of the files."""
    found = set()
    for file in files:
        parts = PurePosixPath(file).parts[:-1]
        depth = next((n for n, part in enumerate(parts, 1) if part.lower() in names), 0)
        if depth:
            found.add("/".join(parts[:depth]))
    if len(found) > 4:
        return sorted({f"{PurePosixPath(folder).name}/" for folder in found})
    return [f"/{literal(folder)}/" for folder in sorted(found)]


def literal(path: str) -> str:
    """A pattern that matches only this path."""
    return "".join(f"\\{letter}" if letter in "\\*?[]" else letter for letter in path)
