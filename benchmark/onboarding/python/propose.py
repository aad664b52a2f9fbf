"""From a Python project's files to a proposal."""

import re
import shlex
from dataclasses import replace

from benchmark.onboarding.ci_hints import ci_test_jobs
from benchmark.onboarding.compiled import rust_image
from benchmark.onboarding.env_file import env_file_prefix
from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProjectSnapshots, ProposedRepoSettings, folders_of
from benchmark.onboarding.python.django import RUN_WITH_OWN_RUNNER, DjangoProject
from benchmark.onboarding.python.install import plan_install
from benchmark.onboarding.python.manifests import PythonManifests
from benchmark.onboarding.python.needs import PythonTestDependencies, needed_packages
from benchmark.onboarding.python.pytest_options import PytestOptions, pytest_options
from benchmark.onboarding.python.system_packages import (
    COMPILER,
    has_extension,
    has_rust_extension,
    packages_for,
)
from benchmark.onboarding.python.version import python_version

_TEST_NAMES = ("test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py")
_HAS_TESTS = re.compile(r"\bdef test\w*\(")
_NEVER_RUN = ("!__init__.py", "!conftest.py")


def propose(history: ProjectSnapshots) -> list[ProposedRepoSettings]:
    """Propose the versions of each ticket's time, then those of today's repo, then the newest."""
    tip = history.tip
    options = pytest_options(history.commits)
    django = DjangoProject.find(tip)
    own_runner = django is not None and django.has_own_runner
    runner = ["pytest", *options.plugins]
    if django:
        runner = ["unittest-xml-reporting"] if own_runner else [*runner, "pytest-django"]
    needed = needed_packages(history, runner, options.modules)
    install = plan_install(history, needed)
    toolchain, why_toolchain = _toolchain(history)
    test_patterns, run_patterns = _layout(history, options)
    reasons = {"toolchain": why_toolchain, "install": install.reason}
    if own_runner:
        reasons["test_command"] = "This is `manage.py test`, with the settings' TEST_RUNNER."
    elif options.addopts is not None:
        reasons["test_command"] = "`addopts` is the repo's, less coverage, linters and early exits."
    command = RUN_WITH_OWN_RUNNER if own_runner else _command(options, needed)
    if with_env := env_file_prefix(history.commits):
        why = "The variables are those that the compose file gives the app."
        reasons["test_command"] = f"{reasons.get('test_command', '')} {why}"
    system_packages = packages_for(needed.names)
    if any(has_extension(tip.in_folder(tip.from_root(path))) for path in (".", *needed.local)):
        system_packages += COMPILER
        reasons["system_packages"] = "The project's compiled modules are rebuilt from each patch."
    undated = ProposedRepoSettings(
        language="python",
        toolchain=[toolchain],
        system_packages=system_packages,
        install=install.own_versions,
        install_inputs=install.inputs,
        build=[with_env + line for line in _migrations(tip)],
        container_env={**_import_path(tip), **(django.env if django else {})},
        test_command=with_env + command,
        test_patterns=test_patterns,
        run_patterns=run_patterns,
        services=django.database() if django else None,
        notes=install.notes,
        reasons=reasons,
    )
    proposals = [replace(undated, dependencies_as_of="base"), undated]
    if install.any_versions != install.own_versions:
        reasons = {**reasons, "install": "The repo's own versions failed, so these are the newest."}
        proposals.append(replace(undated, install=install.any_versions, reasons=reasons))
    return proposals


def _toolchain(history: ProjectSnapshots) -> tuple[str, str]:
    tip = history.tip
    if has_rust_extension(tip):
        return rust_image(tip), "For the Rust extension. Python is added from Debian's packages."
    version, why = python_version(history)
    return f"python:{version}-slim", why


def _import_path(tip: ProjectFiles) -> dict[str, str]:
    """Code in `src/` that nothing installs is not found otherwise."""
    if PythonManifests(tip).is_package or not tip.own("/src/**/*.py"):
        return {}
    return {"PYTHONPATH": "src"}


def _migrations(tip: ProjectFiles) -> list[str]:
    """Make the tables that the tests expect, where the repo's scripts do and its tests do not."""
    scripts = [job.script for job in ci_test_jobs(tip)]
    scripts += map(tip.text, tip.matching("/scripts/*.sh"))
    fixtures = "".join(map(tip.text, tip.own("conftest.py")))
    migrates = any("alembic upgrade head" in script for script in scripts)
    if "alembic.ini" in tip and migrates and not re.search("create_all|alembic", fixtures):
        return ["alembic upgrade head"]
    return []


def _layout(history: ProjectSnapshots, options: PytestOptions) -> tuple[list[str], list[str]]:
    names = list(dict.fromkeys((*_TEST_NAMES, *options.file_patterns)))
    tip = history.tip
    files = {path for commit in history.commits for path in commit.own(*names)}
    # `testpaths` may also name the source, for its doctests.
    named = re.findall(r"(?<![^ /])test\w*[_-][\w-]+(?=/?(?: |$))", " ".join(options.test_paths))
    folders = folders_of(files, ("tests", "test", "unittests", *named))
    # Further down, a folder of this name is the library's help for its users' tests.
    if any(path.startswith("testing/") for path in files):
        folders.append("/testing/")
    inside = set(tip.matching(*folders))
    # Beside the source, a `test.py` may be the library's help for its users' tests.
    loose = [
        name
        for name in names
        if name != "*.py"
        and any(_HAS_TESTS.search(tip.text(path)) for path in tip.own(name) if path not in inside)
    ]
    if not folders and not loose:  # Test files with no telling name.
        return folders_of(tip.own("/test*/*.py"), ("tests", "test")), ["*.py", *_NEVER_RUN]
    used = [name for name in names if any(commit.own(name) for commit in history.commits)]
    return [*folders, *loose], [*used, *(_NEVER_RUN if "*.py" in used else ())]


def _command(options: PytestOptions, needed: PythonTestDependencies) -> str:
    # Without this, one file that cannot be imported yet would hide the others' results.
    words = ["python", "-m", "pytest", "--continue-on-collection-errors"]
    if any(line.startswith("pytest-benchmark") for line in needed.loose):
        words.append("--benchmark-disable")  # Each timed test then runs once, not for a second.
    if options.addopts is not None:
        words += ["-o", f"addopts={shlex.join(options.addopts)}"]
    return f"{shlex.join(words)} {{test_files}} --junitxml={{report}}"
