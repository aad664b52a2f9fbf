"""`dependencies_as_of`: making installers pass over releases after a given time."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from benchmark.errors import InputError
from benchmark.files import File
from benchmark.git import Repository, Tree, path_matcher
from benchmark.grading.dependencies import MANIFESTS, paths_named
from benchmark.sandbox import Sandbox

_FROM_LOCK = re.compile(r"\b(uv|poetry|pdm) +(?:sync|export|run|lock|install)\b")
_PIP = re.compile(r"(?<![\w/.-])(?:uv +|python[\d.]* +-m +)?pip[\d.]* +install\b")
_PINNED = re.compile(r"([A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])? *== *\d[\w.!+]*(?![\w.!+*])")
# How uv ends its account of a conflict, and how it starts that of a failed build.
_BLAMED = re.compile(
    r"(?<=you require )[\w.-]+(?=\S*, we can conclude that your requirements)"
    r"|(?<= build `)[\w.-]+(?===)"
)
_PIP_VARIABLES = {
    "PIP_INDEX_URL": "UV_DEFAULT_INDEX",
    "PIP_EXTRA_INDEX_URL": "UV_INDEX",
    "PIP_FIND_LINKS": "UV_FIND_LINKS",
}
_is_manifest = path_matcher(MANIFESTS)


@dataclass(frozen=True)
class DependencyDateCutoff:
    """The latest upload time that an install of one commit accepts. Locks and pins win over it."""

    time: str
    repo: Repository
    tree: Tree
    workdir: str

    def apply(
        self, sandbox: Sandbox, line: str, own_env: Mapping[str, str], left_out: Collection[str]
    ) -> tuple[str, dict[str, str]]:
        """Return an install line and the variables with which it keeps to the cutoff.

        The packages that are `left_out` are not installed, although the line names them.
        """
        if self._follows_lock_file(line):
            return line, {}  # uv would take a cutoff as a reason to resolve the lock file anew.
        settings = f"{sandbox.tmp}/cutoff"
        exempt = "".join(f'"{name}" = "2999-01-01T00:00:00Z"\n' for name in self._pinned(line))
        sandbox.put([File("uv/uv.toml", f"[exclude-newer-package]\n{exempt}".encode())], settings)
        env = {
            "UV_EXCLUDE_NEWER": self.time,
            "XDG_CONFIG_HOME": settings,
            "PIP_UPLOADED_PRIOR_TO": self.time,
            "npm_config_before": self.time,
            **{uv: own_env[pip] for pip, uv in _PIP_VARIABLES.items() if pip in own_env},
        }
        if left_out:
            never = "".join(f"{name}; python_version < '0'\n" for name in sorted(left_out))
            sandbox.put([File("left-out.txt", never.encode())], settings)
            env["UV_OVERRIDE"] = f"{settings}/left-out.txt"
        # Most images have a pip that is too old for a cutoff, and would ignore it in silence.
        line = _PIP.sub("uv pip install", line)
        return line, {name: value for name, value in env.items() if name not in own_env}

    def needless_packages(self, line: str, output: str) -> set[str]:
        """Find the packages on which a line failed, and that the commit cannot need.

        One line serves all commits, so it may name a package that had no release yet, whose
        name then belonged to another, or that only other commits use and that cannot be built.
        """
        said, named = " ".join(output.split()), _names_in(line)
        absent = named.intersection(re.findall(r"there are no versions of ([\w.-]+)", said))
        unreleased = {name for name in absent if f"`{name}` was filtered by" in said}
        blamed = named & _names_in(" ".join(_BLAMED.findall(said)))
        return unreleased | (blamed - self._declared())

    def _declared(self) -> set[str]:
        """Find every word of the commit's manifests and lock files."""
        manifests = {path: entry for path, entry in self.tree.items() if _is_manifest(path)}
        return {name for file in self.repo.files(manifests) for name in _names_in(file.text)}

    def _follows_lock_file(self, line: str) -> bool:
        folders = (PurePosixPath(self.workdir), *PurePosixPath(self.workdir).parents)
        tools = _FROM_LOCK.findall(line)
        return any(str(f / f"{tool}.lock") in self.tree for tool in tools for f in folders)

    def _pinned(self, line: str) -> list[str]:
        """Find the packages with an exact version in a line, or in the lists that it names."""
        texts, seen = [line], set()
        pending = paths_named([line], self.workdir)
        while pending:
            path = pending.pop()
            if path in self.tree and path not in seen and not path.endswith(".toml"):
                seen.add(path)
                texts.append(self.repo.read(self.tree[path]).decode(errors="replace"))
                includes = re.findall(r"(?m)^-[rc].*", texts[-1])
                pending |= paths_named(includes, posixpath.dirname(path))
        names = (name for text in texts for name in _PINNED.findall(text))
        return sorted(set(map(_normalised, names)))


def _names_in(text: str) -> set[str]:
    return set(map(_normalised, re.findall(r"[\w.-]+", text)))


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower().strip("-")


def require_upload_times(output: str) -> None:
    """Raise if an install failed because the index cannot serve a cutoff, as every one would."""
    if re.search(r"missing an upload date|(?:not provide|no) (?:upload|publish).time", output):
        raise InputError(
            "`dependencies_as_of` needs a package index that gives upload times, as PyPI does, "
            "and this one gives none. Use another index, or set `dependencies_as_of: now`."
        )
