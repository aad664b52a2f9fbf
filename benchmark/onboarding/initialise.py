"""Writing a repo's config and proving it."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from benchmark.config import ArmConfig, RepoConfig
from benchmark.config.fields import LABEL, LABEL_RULE
from benchmark.config.load import load_config
from benchmark.docs.agent_docs import agent_docs_in, is_agent_doc
from benchmark.engine import ExecutionEngine
from benchmark.errors import InputError
from benchmark.files import write_atomic
from benchmark.git import open_clone
from benchmark.onboarding.draft import FIRST_TICKETS, ConfigDraft, draft, newest_tickets
from benchmark.onboarding.json_schema import schema_text
from benchmark.onboarding.location import RepoLocation, as_written, cautions, locate
from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.projects import choose_workdir, find_projects, note_on_others
from benchmark.onboarding.proof import ConfigTestResult, prove
from benchmark.onboarding.proposal import ProposedRepoSettings
from benchmark.onboarding.python.system_packages import lacks_compiler, with_compiler
from benchmark.onboarding.writing import SCHEMA_FILE, config_text
from benchmark.paired.arms import load_arms
from benchmark.workspace import Workspace


@dataclass(frozen=True)
class InitCommandOptions:
    source: str
    id: str | None = None
    docs: str | None = None
    force: bool = False
    check: bool = True
    workdir: str | None = None


@dataclass(frozen=True)
class InitCommandResult:
    path: Path
    config: RepoConfig
    written: bool
    tickets: int
    proof: ConfigTestResult | None
    notes: Sequence[str]


def initialise(engine: ExecutionEngine, request: InitCommandOptions) -> InitCommandResult:
    """Write a config and test it. One that exists is tested as it stands, unless `force`."""
    workspace = engine.workspace
    source = locate(workspace, request.source)
    path = _config_path(workspace, request.id or source.name)
    if request.docs and not workspace.resolve(request.docs).exists():
        raise InputError(f"--docs {request.docs} does not exist. Give a file or a folder.")
    kept = _existing_config(workspace, path, source, request)
    engine.log(f"Reading {request.source}")
    repo = open_clone(workspace, kept.clone_url if kept else source.clone_url, refresh=True)
    branch = kept.branch if kept else None
    tip = ProjectFiles(repo, repo.resolve(branch or "HEAD"))
    notes = list(cautions(tip))
    if kept:
        tickets = newest_tickets(repo, kept)
        proof = prove(engine, kept, tickets) if request.check else None
        return InitCommandResult(path, kept, False, len(tickets), proof, notes)
    projects = find_projects(tip)
    found = draft(tip.in_folder(choose_workdir(tip, projects, request.workdir)))
    text_of = partial(config_text, source, found, docs=_docs_arm(tip, request.docs))
    write_atomic(workspace.repos / SCHEMA_FILE, schema_text())
    config = _save(path, text_of(found.proposals[0]))
    notes += _about_docs(workspace, config, tip)
    notes += [*found.proposals[0].notes, *note_on_others(projects, found.workdir)]
    proof = None
    if not found.recognised:
        proof = ConfigTestResult(fault=found.proposals[0].reasons["test_command"])
    elif request.check:
        proof = _prove_any(engine, path, text_of, found)
    if not found.tickets:
        notes.append(
            "No commit changes both source and tests, so there is no ticket. If some do, check "
            "`test_patterns`; `bench mine` says why each change is dropped."
        )
    return InitCommandResult(path, load_config(path), True, len(found.tickets), proof, notes)


def _config_path(workspace: Workspace, name: str) -> Path:
    if not LABEL.fullmatch(name):
        raise InputError(f"--id {name!r} is not allowed: {LABEL_RULE}.")
    short = workspace.repos / f"{name}.yml"
    return short if short.exists() else workspace.repos / f"{name}.yaml"


def _existing_config(
    workspace: Workspace, path: Path, source: RepoLocation, request: InitCommandOptions
) -> RepoConfig | None:
    if request.force or not path.exists():
        return None
    config = load_config(path)
    if len({workspace.resolve(url).resolve() for url in (config.clone_url, source.clone_url)}) > 1:
        raise InputError(f"{path} is for another repo. Give an --id, or --force to replace it.")
    if request.workdir and posixpath.normpath(request.workdir) != config.workdir:
        raise InputError(f"{path} is for another project. Give an --id, or --force to replace it.")
    overlays = {
        workspace.resolve(arm.overlay) for arm in (config.arms or {}).values() if arm.overlay
    }
    if request.docs and workspace.resolve(request.docs) not in overlays:
        raise InputError(f"{path} exists. Add the docs to its `arms`, or replace it with --force.")
    return config


def _docs_arm(tip: ProjectFiles, given: str | None) -> ArmConfig | None:
    if given:
        return ArmConfig(overlay=as_written(given))
    return ArmConfig(at=tip.commit) if agent_docs_in(tip.repo, tip.tree).guidance else None


def _save(path: Path, text: str) -> RepoConfig:
    write_atomic(path, text)
    return load_config(path)


def _prove_any(
    engine: ExecutionEngine,
    path: Path,
    text_of: Callable[[ProposedRepoSettings], str],
    found: ConfigDraft,
) -> ConfigTestResult:
    """Leave the first config that works, or else the first that gets as far as a test."""
    tried: dict[str, ConfigTestResult] = {}
    waiting = list(found.proposals)
    while waiting:
        text = text_of(waiting[0])
        proof = tried[text] = prove(engine, _save(path, text), found.tickets[:FIRST_TICKETS])
        if not proof.fault:
            return proof
        if lacks_compiler(waiting[0], proof.fault):
            engine.log("A package could not be built from source. Trying with a compiler.")
            waiting = [with_compiler(proposal) for proposal in waiting]
        elif waiting := waiting[1:]:
            engine.log("That failed. Trying newer versions of the dependencies.")
    best = max(tried, key=lambda text: bool(tried[text].files))
    _save(path, best)
    return tried[best]


def _about_docs(workspace: Workspace, config: RepoConfig, tip: ProjectFiles) -> Iterator[str]:
    overlay = load_arms(workspace, config)["docs"].overlay
    if overlay:
        if not any(map(is_agent_doc, overlay)):
            yield (
                "The docs hold no AGENTS.md or CLAUDE.md, so nothing tells the agent that they "
                "are there. Add one that points to them."
            )
        names = {PurePosixPath(path).name: file.text for path, file in overlay.items()}
        copies = (
            path
            for path in tip.tree
            if (text := names.get(PurePosixPath(path).name))
            and not is_agent_doc(path)
            and text.split() == tip.text(path).split()
        )
        if copy := next(copies, None):
            yield (
                f"{copy} is in the repo too, where the baseline can read it: only agent docs are "
                "removed. The run measures what the docs add beyond that."
            )
        return
    if not config.arms:
        yield (
            "The repo has no agent docs, so the arms are alike so far. Write some with "
            "`bench build-wiki`, or name yours with `bench init --force --docs PATH`."
        )
