"""Running the `install` lines in a sandbox, and leaving none of the source behind."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from benchmark.errors import BenchError
from benchmark.files import digest
from benchmark.git import ScratchRepository, Tree, public_url
from benchmark.grading.command import in_folder
from benchmark.grading.commits import CommitCache
from benchmark.grading.cutoff import DependencyDateCutoff, require_upload_times
from benchmark.grading.dependencies import DependencySetResolver
from benchmark.grading.extensions import build_tools_line
from benchmark.grading.resolved import ResolvedDependencyVersions, read_installed
from benchmark.grading.settings import InstallSettings
from benchmark.grading.submodules import SubmoduleExpander
from benchmark.redaction import Redactor
from benchmark.sandbox import Sandbox
from benchmark.text import tail
from benchmark.tickets.paths import is_doc

# Bytecode and setuptools' staging folder are copies of the source.
_TIDY_PROJECT = "rm -rf build/lib build/lib.* build/bdist.*"
_TIDY = r"""
find . \( -name node_modules -o -name site-packages \) -prune \
    -o -name __pycache__ -prune -exec rm -rf {} +
find . -mindepth 1 -depth -type d -empty -delete
"""


class InstallFailed(BenchError):
    pass


@dataclass(frozen=True)
class InstallSourceCommit:
    """The files from which an install is made."""

    commit: str
    submodules: tuple[str, ...] = ()


@dataclass(frozen=True)
class DependencyInstaller:
    repo_id: str
    settings: InstallSettings
    commits: CommitCache
    submodules: SubmoduleExpander
    sets: DependencySetResolver
    redactor: Redactor
    log: Callable[[str], None]

    @property
    def has_lines(self) -> bool:
        return bool(self.settings.lines)

    def key(self, source: InstallSourceCommit, env: Mapping[str, str]) -> str:
        if not self.has_lines:
            return ""
        extras = (*self.settings.key_extras, *source.submodules)
        return digest(self.settings.lines, env, source.commit, *extras)

    def install(
        self,
        sandbox: Sandbox,
        source: InstallSourceCommit,
        own_env: Mapping[str, str],
        pins: ResolvedDependencyVersions | None,
    ) -> None:
        commit, workdir = source.commit, self.settings.workdir
        self.log(f"Installing the dependencies of {self.repo_id} at {commit[:10]}")
        tree = self.submodules.expand(self.commits.tree(commit), [commit], source.submodules)
        with ScratchRepository(self.commits.repo) as scratch:
            sandbox.checkout(scratch, tree, self.commits.last_tag(commit))
        pinning = pins.pin(sandbox) if pins else {}
        cutoff = self._cutoff(commit, tree)

        def run(line: str, env: Mapping[str, str], left_out: frozenset[str] = frozenset()) -> None:
            command, dating = (
                cutoff.apply(sandbox, line, own_env, left_out) if cutoff else (line, {})
            )
            done = sandbox.exec(
                in_folder(workdir, command),
                timeout=self.settings.timeout_sec,
                env={**dating, **env},
            )
            if done.ok:
                return
            if cutoff:
                require_upload_times(done.output)
                if needless := cutoff.needless_packages(line, done.output) - left_out:
                    names = ", ".join(sorted(needless))
                    self.log(f"Leaving out {names}, which cannot be installed at this commit.")
                    run(line, env, left_out | needless)
                    return
            how = "timed out" if done.cut == "timeout" else f"exited with {done.exit_code}"
            message = f"`{line}` {how} at {commit[:10]}. Fix `install`.\n{tail(done.output)}"
            raise InstallFailed(self.redactor.text(public_url(message)))

        for line in self.settings.lines:
            run(line, pinning)
        for project in read_installed(sandbox).extensions:
            run(build_tools_line(sandbox, project), {})
        self._warn_of_edits(sandbox)
        sandbox.exec(f"{_TIDY_PROJECT}\n{in_folder(workdir, _TIDY_PROJECT)}", timeout=600)
        sandbox.remove([*tree, ".git"])
        sandbox.exec(_TIDY, timeout=600)

    def _cutoff(self, commit: str, tree: Tree) -> DependencyDateCutoff | None:
        as_of = self.settings.as_of
        if as_of == "now":
            return None
        if isinstance(as_of, date):
            time = f"{as_of}T23:59:59Z"
        else:
            time = f"{self.commits.time(commit):%Y-%m-%dT%H:%M:%SZ}"
        return DependencyDateCutoff(time, self.commits.repo, tree, self.settings.workdir)

    def _warn_of_edits(self, sandbox: Sandbox) -> None:
        # By content, since some storage drivers change the times of files that nobody touched.
        listed = sandbox.exec(("git", "diff", "--name-only", "-z"), timeout=600).stdout
        tracked = map(os.fsdecode, listed.split(b"\0")[:-1])
        if edited := [path for path in tracked if not (self.sets.is_input(path) or is_doc(path))]:
            self.log(
                f"`install` changed {', '.join(edited[:3])}, which git tracks. Each sandbox gets "
                "its own commit's version; if the change matters, make it in `build`."
            )
