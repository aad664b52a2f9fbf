"""A project's pytest settings, and which of them would make a grade wrong."""

import re
import shlex
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from benchmark.onboarding.project_files import LenientManifestValue, ProjectFiles

# These stop early, lint, or spend time on what a grade does not use.
_UNWANTED = re.compile(
    r"-[vqsl]*x[vqsl]*|-n\w*|--(exitfirst|maxfail|numprocesses|dist|(no-)?cov[\w-]*|flake8|flakes"
    r"|mypy[\w-]*|black|ruff[\w-]*|pylint|pep8|pycodestyle|isort|junit-?xml|html|lf|ff|pdb)(=.*)?"
)
_TAKES_A_VALUE = re.compile(
    r"-[pmkWocr]|--(import-mode|ignore|ignore-glob|deselect|tb|durations|ds|dc|timeout|color"
    r"|capture|doctest-glob|asyncio-mode|benchmark-\w+-by|allow-hosts|rootdir)"
)
# A filter is action:message:class, where the class may be another package's.
_FILTER_MODULE = re.compile(r"(?m)^[^:\n]*:[^:\n]*: *(\w+)\.")
_PLUGINS = {
    r"--benchmark-": "pytest-benchmark",
    r"asyncio[_-]mode": "pytest-asyncio",
    r"--timeout|^timeout$": "pytest-timeout",
    r"--ds\b|--reuse-db|django_settings_module": "pytest-django",
    r"^(-p)?pytest_cov": "pytest-cov",
    r"^(-p)?xdist": "pytest-xdist",
    r"--disable-socket": "pytest-socket",
}


@dataclass(frozen=True)
class PytestOptions:
    addopts: tuple[str, ...] | None
    """What to use in place of the project's own, or None if those will do."""
    file_patterns: tuple[str, ...]
    test_paths: tuple[str, ...]
    plugins: tuple[str, ...]
    modules: tuple[str, ...]
    """Those that pytest imports as it starts: for `-p`, and for a warning filter's class."""


def pytest_options(commits: Sequence[ProjectFiles]) -> PytestOptions:
    history = [pytest_settings(commit) for commit in commits]
    given = [_words(settings["addopts"]) for settings in history]
    names = {part for commit in commits for path in commit.tree for part in path.split("/")}
    kept = [tuple(_harmless(words, names)) for words in given]
    said = [*(key for settings in history for key, _ in settings.items()), *sum(kept, ())]
    implied = [
        plugin
        for sign, plugin in _PLUGINS.items()
        if any(re.search(sign, word, re.I) for word in said)
    ]
    required = " ".join(word for each in history for word in _words(each["required_plugins"]))
    loaded = re.findall(r"(?<!\S)-p ?(\w+)(?![\w:])", " ".join(sum(kept, ())))
    filters = [line for each in history for line in each["filterwarnings"].lines]
    loaded += _FILTER_MODULE.findall("\n".join([*filters, *sum(kept, ())]))
    return PytestOptions(
        addopts=None if given == kept else kept[0],
        file_patterns=_words(history[0]["python_files"]),
        test_paths=_words(history[0]["testpaths"]),
        modules=tuple(loaded),
        plugins=(
            *implied,
            *map(canonicalize_name, re.findall(r"(?<!\S)[a-zA-Z][\w.-]*", required)),
        ),
    )


def pytest_settings(commit: ProjectFiles) -> LenientManifestValue:
    """The project's settings, from the file that pytest would take them from."""
    table = commit.toml("pyproject.toml")["tool"]["pytest"]
    places = (
        commit.toml("pytest.toml")["pytest"],
        commit.ini("pytest.ini")["pytest"],
        table["ini_options"] or table,
        commit.ini("tox.ini")["pytest"],
        commit.ini("setup.cfg")["tool:pytest"],
    )
    return next(filter(None, places), LenientManifestValue())


def _words(setting: LenientManifestValue) -> tuple[str, ...]:
    if setting.entries():
        return tuple(setting.lines)
    try:
        return tuple(shlex.split(setting.text, comments=True))
    except ValueError:
        return ()


def _harmless(words: Sequence[str], names: Container[str]) -> Iterator[str]:
    """Keep wanted options and their values. A path, known by `names`, would run every test."""

    def wanted(word: str) -> bool:
        return word.startswith("-") and not _UNWANTED.fullmatch(word)

    for before, word in zip(("", *words), words, strict=False):
        top = word.removeprefix("./").partition("/")[0]
        is_value = wanted(before) and "=" not in before and word[:1] != "-"
        is_path = top in names or top in (".", "") or "*" in top
        if wanted(word) or _TAKES_A_VALUE.fullmatch(before) or (is_value and not is_path):
            yield word
