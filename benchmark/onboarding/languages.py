"""The languages that `init` knows. To add one, write its module and give it a row here."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmark.onboarding import compiled, node, python
from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots, ProposedRepoSettings

TEST_FOLDERS = ("test", "tests", "__tests__", "spec")
TEST_PATHS = (
    *(f"{folder}/" for folder in TEST_FOLDERS),
    *("test_*.py", "*_test.*", "*-test.*", "*.test.*", "*.spec.*", "tests.*", "test.*"),
)

ProposeSettings = Callable[[ProjectSnapshots], list[ProposedRepoSettings]]


@dataclass(frozen=True)
class LanguageSupport:
    name: str
    manifests: tuple[str, ...]
    """The files that make a folder a project."""
    sources: tuple[str, ...]
    propose: ProposeSettings
    """The settings to try, the likeliest first."""
    tests_members: Callable[[ProjectFiles], bool] = lambda files: False
    """Whether a project's one test command also runs the tests of the projects below it."""
    is_runnable: Callable[[ProjectFiles], bool] = lambda files: True
    inline_tests: Callable[[ProjectFiles], list[str]] = lambda files: []
    """The source files that hold their own tests."""


PYTHON = LanguageSupport(
    "python",
    ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py"),
    ("*.py",),
    python.propose,
    tests_members=python.tests_members,
)
LANGUAGES = (
    PYTHON,
    LanguageSupport(
        "node",
        ("package.json",),
        ("*.[jt]s", "*.[cm][jt]s", "*.[jt]sx"),
        node.propose,
        tests_members=node.names_a_runner,
        is_runnable=node.is_runnable,
    ),
    LanguageSupport(
        "rust",
        ("Cargo.toml",),
        ("*.rs",),
        compiled.propose_rust,
        tests_members=compiled.is_cargo_workspace,
        inline_tests=compiled.rust_inline_tests,
    ),
    LanguageSupport("go", ("go.mod",), ("*.go",), compiled.propose_go),
)
