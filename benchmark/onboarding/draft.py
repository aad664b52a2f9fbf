"""Reading a repo into the configs that might fit it."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from benchmark.config import RepoConfig
from benchmark.errors import InputError
from benchmark.git import Repository
from benchmark.onboarding.ci_hints import system_package_hints
from benchmark.onboarding.languages import LANGUAGES, PYTHON, LanguageSupport, ProposeSettings
from benchmark.onboarding.package_index import gives_upload_times
from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots, ProposedRepoSettings, literal
from benchmark.onboarding.python.system_packages import with_compiler
from benchmark.onboarding.services import DetectedTestServices, detect_services
from benchmark.tickets import Ticket
from benchmark.tickets.history import landed_changes
from benchmark.tickets.mining import TicketMiner

FIRST_TICKETS = 25
"""How many of the newest tickets are read to propose a config, and the fewest that it takes."""
HISTORY = timedelta(days=730)
"""How far back a new config goes. Older commits seldom install as today's do."""


_UNKNOWN = ProposedRepoSettings(
    language="other",
    test_command="make test",
    test_patterns=["test/", "tests/", "spec/"],
    reasons={
        "test_command": "A guess: the folder shows no Python, Node, Rust or Go project with "
        "tests. Set this, `test_patterns`, `toolchain` and `install`."
    },
)


@dataclass(frozen=True)
class ConfigDraft:
    proposals: Sequence[ProposedRepoSettings]
    """The likeliest first."""
    workdir: str
    services: DetectedTestServices | None
    tickets: Sequence[Ticket]
    """All that the config gives, newest first."""
    ticket_after: date | None

    @property
    def recognised(self) -> bool:
        return self.proposals[0].language != _UNKNOWN.language


def draft(tip: ProjectFiles) -> ConfigDraft:
    if not tip.tree:
        raise InputError("The repo's newest commit holds no file. Commit the project first.")
    propose, history = _recognise(tip)
    layout = _from_root(propose(history)[0], tip)
    tickets, after = _recent_tickets(tip.repo, _mining_config(tip, layout))
    spread = _with_fix_commits(tip, tickets[:: len(tickets) // FIRST_TICKETS + 1])
    proposals = propose(replace(history, spread=spread))
    if proposals[0].dependencies_as_of and not gives_upload_times():
        proposals = [proposal for proposal in proposals if not proposal.dependencies_as_of]
    services = detect_services(tip) or proposals[0].services
    proposals = [_completed(proposal, tip, services) for proposal in proposals]
    return ConfigDraft(proposals, tip.folder, services, tickets, after)


def _recognise(tip: ProjectFiles) -> tuple[ProposeSettings, ProjectSnapshots]:
    """Find the language that has tests in the project, and read its newest tickets."""
    for language in _likeliest(tip):
        first = language.propose(ProjectSnapshots(tip))[0]
        if first.test_patterns:
            # The tests may have had another folder at older commits.
            wider = replace(first, test_patterns=[*first.test_patterns, "test/", "tests/"])
            tickets = newest_tickets(tip.repo, _mining_config(tip, _from_root(wider, tip)))
            return language.propose, ProjectSnapshots(tip, _with_fix_commits(tip, tickets))
    return lambda _: [_UNKNOWN], ProjectSnapshots(tip)


def _with_fix_commits(
    tip: ProjectFiles, tickets: Sequence[Ticket]
) -> list[tuple[Ticket, ProjectFiles]]:
    return [(ticket, tip.at(ticket.fix_commit)) for ticket in tickets]


def _completed(
    proposal: ProposedRepoSettings, tip: ProjectFiles, services: DetectedTestServices | None
) -> ProposedRepoSettings:
    """Add what is found in the same way for every language."""
    hinted, source = system_package_hints(tip)
    packages = list(dict.fromkeys([*proposal.system_packages, *hinted]))
    proposal = replace(proposal, system_packages=packages)
    if proposal.language == "python" and any(name.endswith("-dev") for name in packages):
        proposal = with_compiler(proposal)
    reasons = dict(proposal.reasons)
    if hinted:
        reasons["system_packages"] = f"{reasons.get('system_packages', '')} Some are from {source}."
    return replace(
        _from_root(proposal, tip),
        container_env={**(services.env if services else {}), **proposal.container_env},
        reasons=reasons,
    )


def _from_root(proposal: ProposedRepoSettings, tip: ProjectFiles) -> ProposedRepoSettings:
    """Make the patterns start at the repo's root, and count other projects' tests as tests."""

    def moved(patterns: Sequence[str]) -> list[str]:
        return [_pattern_from_root(pattern, tip.folder) for pattern in patterns]

    # Or else a fix that changes those too would have them as part of its source.
    others = {
        found[0]
        for path in tip.root.tree
        if tip.folder != "." and not path.startswith(f"{tip.folder}/")
        if (found := re.match(r"(.*?/)??tests?/", path))
    }
    return replace(
        proposal,
        test_patterns=[*moved(proposal.test_patterns), *(f"/{literal(f)}" for f in sorted(others))],
        run_patterns=moved(proposal.run_patterns),
        install_inputs=moved(proposal.install_inputs),
    )


def _pattern_from_root(pattern: str, folder: str) -> str:
    if not pattern.startswith("/"):
        return pattern
    ending = "/" if pattern.endswith("/") else ""
    return posixpath.normpath(f"/{literal(folder)}{pattern}") + ending


def newest_tickets(repo: Repository, config: RepoConfig) -> list[Ticket]:
    """The first of those that `bench mine` would find."""
    return list(itertools.islice(_all_tickets(repo, config), FIRST_TICKETS))


def _all_tickets(repo: Repository, config: RepoConfig) -> Iterator[Ticket]:
    changes = landed_changes(repo, repo.resolve(config.branch or "HEAD"))
    return TicketMiner(repo, config).tickets(changes)


def _recent_tickets(repo: Repository, config: RepoConfig) -> tuple[list[Ticket], date | None]:
    """The tickets of a new config, and the `ticket_after` that leaves out any older ones."""
    remaining = _all_tickets(repo, config)
    tickets = list(itertools.islice(remaining, FIRST_TICKETS))
    for ticket in remaining:
        start = min(_day(tickets[0]) - HISTORY, _day(tickets[-1]))
        if _day(ticket) < start:
            return tickets, start
        tickets.append(ticket)
    return tickets, None


def _likeliest(tip: ProjectFiles) -> list[LanguageSupport]:
    """The languages with a manifest in the folder, by how much of the code is theirs."""

    def weight(language: LanguageSupport) -> tuple[bool, int]:
        declared = any(path in tip for path in language.manifests)
        return declared, len(tip.own(*language.sources))

    # Python alone runs without a manifest.
    possible = [each for each in LANGUAGES if weight(each)[0] or each is PYTHON]
    return sorted(possible, key=weight, reverse=True)


def _mining_config(tip: ProjectFiles, proposal: ProposedRepoSettings) -> RepoConfig:
    return RepoConfig(
        id="draft",
        clone_url=str(tip.repo.path),
        workdir=tip.folder,
        test_command=proposal.test_command,
        test_patterns=tuple(proposal.test_patterns),
        run_patterns=tuple(proposal.run_patterns),
    )


def _day(ticket: Ticket) -> date:
    return date.fromisoformat(ticket.merged_at[:10])
