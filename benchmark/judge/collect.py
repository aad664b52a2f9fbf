"""Making the judge's inputs from a git range and named files."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from benchmark.config.json_document import read_json
from benchmark.errors import InputError
from benchmark.files import SUBMODULE
from benchmark.git import GitError, Repository, path_matcher
from benchmark.git.repository import run_git, sealed_environment
from benchmark.judge.inputs import (
    MAX_CRITERIA,
    MAX_FILE_BYTES,
    Change,
    Ci,
    Commit,
    Contract,
    Criterion,
    Evidence,
    Item,
    Job,
    Kind,
    MappedFile,
    Submission,
    Task,
    contract_digest,
)
from benchmark.text import printable, read_text

# The change's own .gitmodules can tell git to overlook a submodule.
_EVERY_CHANGE = ("--no-renames", "--ignore-submodules=none")


@dataclass(frozen=True)
class Terms:
    """The contract, as the command line gives it."""

    request: str | None = None
    criteria: Sequence[str] = ()
    maps: Sequence[tuple[str, str]] = ()
    """A pattern, and the ids of its criteria with commas between."""
    required: Sequence[str] = ()


class _GitHubJob(BaseModel):
    name: str
    conclusion: str | None = None


class _GitHubRun(BaseModel):
    """What `gh run view --json headSha,jobs` prints."""

    headSha: Commit  # noqa: N815 - GitHub's name
    jobs: list[_GitHubJob]


def open_repo(path: Path) -> Repository:
    """The user's own repo, read in place, so that names such as `origin/main` hold."""
    try:
        found = run_git(("rev-parse", "--absolute-git-dir"), sealed_environment(), cwd=path)
    except GitError as error:
        raise InputError(f"Cannot read {path} as a git repo. Check --repo.\n{error}") from None
    return Repository(Path(os.fsdecode(found.removesuffix(b"\n"))))


def gather(repo: Repository, span: str, named: Mapping[Kind, Sequence[str]]) -> Evidence:
    """Each changed file's diff, code and tests from the head commit, and the rest from disk."""
    base, head = _ends(repo, span)
    changed = _changed_files(repo, base, head)
    if not changed:
        raise InputError(f"{span} changes no file. Give the range as BASE..HEAD.")
    found: list[tuple[Kind, str, str]] = []
    for path in changed:
        # As text whatever it holds: a change that git calls binary would be approved unseen.
        flags = (*_EVERY_CHANGE, "-p", "--text", "--no-textconv", "--unified=10")
        diff = repo.git("diff-tree", *flags, base, head, "--", f":(top,literal){path}")
        found.append(("diff", path, _decode(diff)))
    found += _named_files(repo, head, named)
    items = (
        Item(id=f"E{number}", kind=kind, path=_plain(path), commit=head, text=text)
        for number, (kind, path, text) in enumerate(found, 1)
    )
    return Evidence(head=head, changed_files=tuple(map(_plain, changed)), items=tuple(items))


def read_ci(head: str, jobs: Sequence[tuple[str, str]], github_run: Path | None) -> Ci:
    if github_run:
        run = read_json(github_run, _GitHubRun, MAX_FILE_BYTES)
        head = run.headSha
        jobs = [*((job.name, job.conclusion or "unfinished") for job in run.jobs), *jobs]
    try:
        return Ci(head=head, jobs=tuple(Job(name=n, conclusion=ending) for n, ending in jobs))
    except ValidationError:
        raise InputError("A CI job has no name. Give each one as NAME=CONCLUSION.") from None


def collect(folder: Path, evidence: Evidence, ci: Ci, terms: Terms) -> Submission:
    """Write the inputs. Without `terms`, the contract that is in the folder stays as it is."""
    documents: dict[str, Task | Change | Contract | Evidence | Ci] = {}
    if terms != Terms() or not (folder / "task.json").exists():
        task, change = _contract(terms, evidence.changed_files, ci)
        documents = {"task": task, "change": change}
    else:
        task, change = Task.load(folder / "task.json"), Change.load(folder / "change.json")
    if documents or not (folder / "contract.json").exists():
        documents["contract"] = Contract(digest=contract_digest(task, change))
    for name, document in {**documents, "evidence": evidence, "ci": ci}.items():
        document.save(folder / f"{name}.json")
    return Submission.load(folder)


def _contract(terms: Terms, changed: Sequence[str], ci: Ci) -> tuple[Task, Change]:
    texts = [_plain(text).strip() for text in terms.criteria]
    request = _plain(terms.request or "").strip()
    if not request or not all(texts) or not 1 <= len(texts) <= MAX_CRITERIA:
        raise InputError(
            f"A new contract needs --request, and --criterion 1 to {MAX_CRITERIA} times, "
            "each with some text."
        )
    criteria = [Criterion(id=f"C{number}", text=text) for number, text in enumerate(texts, 1)]
    ids = [criterion.id for criterion in criteria]
    mapped: dict[str, list[str]] = {path: [] if terms.maps else ids for path in changed}
    for pattern, listed in terms.maps:
        names = [name.strip().upper() for name in listed.split(",")]
        if not set(names) <= set(ids):
            raise InputError(f"--map {pattern}={listed}: the criteria are {', '.join(ids)}.")
        for path in filter(path_matcher([pattern]), changed):
            mapped[path] += names
    checks = [name.strip() for name in terms.required] or [job.name for job in ci.jobs]
    if not all(checks):
        raise InputError("--require needs the name of a CI job.")
    files = (MappedFile(path=p, criteria=tuple(dict.fromkeys(c))) for p, c in mapped.items())
    change = Change(
        request=request, required_checks=tuple(dict.fromkeys(checks)), files=tuple(files)
    )
    return Task(criteria=tuple(criteria)), change


def _ends(repo: Repository, span: str) -> tuple[str, str]:
    """As in a pull request, the change starts where the head left the base."""
    start, end, *_ = (*re.split(r"\.\.\.?", span, maxsplit=1), "")
    base, head = repo.resolve(start or "HEAD"), repo.resolve(end or "HEAD")
    if fork := repo.line("merge-base", base, head, ok=(0, 1)):
        return fork, head
    raise InputError(f"The ends of {span} share no history. In a shallow clone, fetch the rest.")


def _changed_files(repo: Repository, base: str, head: str) -> list[str]:
    listing = repo.git("diff-tree", *_EVERY_CHANGE, "-r", "-z", "--name-only", base, head)
    return [os.fsdecode(path) for path in listing.split(b"\0")[:-1]]


def _named_files(
    repo: Repository, head: str, named: Mapping[Kind, Sequence[str]]
) -> Iterator[tuple[Kind, str, str]]:
    tree = repo.tree(head)
    for kind, paths in named.items():
        for path in dict.fromkeys(paths):
            if kind in ("behavior", "report"):
                yield kind, Path(path).name, printable(read_text(Path(path), MAX_FILE_BYTES))
                continue
            entry = tree.get(posixpath.normpath(path))
            if not entry or entry.mode == SUBMODULE:
                raise InputError(
                    f"--{kind} {path}: commit {head[:12]} has no such file. "
                    "Commit it, and give its path from the repo's root."
                )
            yield kind, posixpath.normpath(path), _decode(repo.read(entry))


def _decode(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _plain(text: str) -> str:
    """A path or an argument with any bytes that are not UTF-8 spelled out."""
    return _decode(os.fsencode(text))
