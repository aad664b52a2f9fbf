"""What kind of file a path is."""

import functools
import glob
from collections.abc import Callable, Iterable, Iterator

from benchmark.config import RepoConfig
from benchmark.docs.agent_docs import is_agent_doc
from benchmark.git import path_matcher

_CHANGELOG_NAMES = ("CHANGES", "CHANGELOG", "Change[Ll]og", "NEWS", "HISTORY")
_PROSE = (
    *("*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "/docs/", "/doc/", "llms*.txt"),
    *("changelog.d/", "/changes/", "newsfragments/", "/.changeset/"),
    # These can be folders of code too, but there no name starts with an issue's number.
    *("/news/[0-9]*", "/changelog/[0-9]*", ".changelog/"),
    *(
        f"{name}{ending}"
        for name in (*_CHANGELOG_NAMES, "README", "AUTHORS", "CONTRIBUTORS", "LICENSE")
        for ending in ("", ".txt")
    ),
)
_CHANGELOGS = (
    *("changelog.d/", "/changes/", "/CHANGES/", "newsfragments/", "/.changeset/", "/news/"),
    *("/changelog/", ".changelog/", "/doc*/changelog/", "/doc*/whatsnew/fragments/"),
    *("/doc*/release?notes/", "version*history.rst"),
    *(f"{name}{end}" for name in _CHANGELOG_NAMES for end in ("", ".*")),
    *(
        f"{name}.{end}"
        for name in ("changelog", "changes", "history", "release?notes", "whats?new", "whatsnew")
        for end in ("md", "rst")
    ),
)
_CHORES = ("/.github/", "/.gitlab-ci.yml", "/.circleci/", "/.pre-commit-config.yaml")
_RUNNABLE = (
    *("test*.py", "*_test.py", "*_tests.py", "*.test.*", "*.spec.*", "!*.snap", "*_test.go"),
    *("**/tests/*.rs", "test*.sh", "*_test.sh", "*.bats", "*_spec.rb", "*_test.rb", "*Test.java"),
    *(f"**/{folder}/*.{end}" for folder in ("test", "__tests__") for end in ("js", "mjs", "ts")),
)

_is_prose = path_matcher(_PROSE)
_may_be_changelog = path_matcher(_CHANGELOGS)
_is_chore = path_matcher(_CHORES)


@functools.cache
def is_doc(path: str) -> bool:
    return _is_prose(path) or is_agent_doc(path)


def is_changelog(path: str) -> bool:
    return _may_be_changelog(path) and _is_prose(path)


def rooted_patterns(patterns: Iterable[str], workdir: str) -> Iterator[str]:
    """Make a config's patterns match whether they start at the repo's root or at `workdir`."""
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        body = pattern.removeprefix("!").removeprefix("./")
        yield sign + body
        if workdir != "." and "/" in body.rstrip("/"):
            yield f"{sign}/{glob.escape(workdir)}/{body.lstrip('/')}"


class PathClassifier:
    def __init__(self, config: RepoConfig) -> None:
        def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
            return functools.cache(path_matcher(rooted_patterns(patterns, config.workdir)))

        self.is_test = matcher(config.test_patterns)
        self._runnable = matcher(config.run_patterns or _RUNNABLE)
        self._excluded = matcher(config.exclude_test_paths)
        in_cargo_projects = ["**/src/**/*.rs"] if "cargo" in config.test_command else []
        self._with_own_tests = matcher(config.run_patterns or in_cargo_projects)
        self._project = "" if config.workdir == "." else f"{config.workdir}/"

    def is_source(self, path: str) -> bool:
        return not (self.is_test(path) or is_doc(path) or _is_chore(path))

    def is_test_module(self, path: str) -> bool:
        return path.startswith(self._project) and self.is_test(path) and self._runnable(path)

    def may_hold_tests(self, path: str) -> bool:
        """Tell whether a source file is one whose own tests, as Rust writes them, can be run."""
        is_rust = path.endswith(".rs") and path.startswith(self._project)
        is_chosen = is_rust and self._with_own_tests(path) and not self._excluded(path)
        return is_chosen and not self.is_test(path)

    def runnable(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            path for path in paths if self.is_test_module(path) and not self._excluded(path)
        )

    def is_data(self, path: str) -> bool:
        """Tell the project's test data. In a monorepo, another project's is never read by it."""
        is_own = path.startswith(self._project) and self.is_test(path)
        return is_own and not self._runnable(path) and not self._excluded(path)
