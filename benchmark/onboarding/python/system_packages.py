"""The Debian packages that a Python project and its dependencies need to build or to load."""

import re
from collections.abc import Iterable
from dataclasses import replace

from benchmark.onboarding.project_files import ProjectFiles
from benchmark.onboarding.proposal import ProposedRepoSettings

COMPILER = ("build-essential", "python3-dev")
# Packages that have no wheel, or one that loads a library of the system.
_NEEDS = {
    "psycopg": ("libpq5",),
    "psycopg-c": ("libpq-dev",),
    "psycopg2": ("libpq-dev",),
    "mysqlclient": ("default-libmysqlclient-dev", "pkg-config"),
    "pycurl": ("libcurl4-openssl-dev", "libssl-dev"),
    "python-ldap": ("libldap2-dev", "libsasl2-dev"),
    "django-auth-ldap": ("libldap2-dev", "libsasl2-dev"),
    "python-magic": ("libmagic1",),
    "pycairo": ("libcairo2-dev", "pkg-config"),
    "cairosvg": ("libcairo2",),
    "weasyprint": ("libpango-1.0-0", "libpangoft2-1.0-0"),
    "pygraphviz": ("libgraphviz-dev",),
    "pyodbc": ("unixodbc",),
    "uwsgi": COMPILER,
}
_C_BUILDERS = re.compile(r"cython|meson-python|scikit-build|pybind11|nanobind|cffi|mypyc", re.I)
_RUST_BUILDERS = re.compile(r"maturin|setuptools[-_]rust", re.I)
# How uv ends its report of a build that failed. What the build itself said varies by package.
_BUILD_FAILED = "Build failures usually indicate"


def packages_for(requirements: Iterable[str]) -> list[str]:
    return [package for name in requirements for package in _NEEDS.get(name, ())]


def lacks_compiler(proposal: ProposedRepoSettings, fault: str) -> bool:
    """Whether an install without a compiler failed to build a package that has no wheel."""
    return _BUILD_FAILED in fault and not set(COMPILER) <= set(proposal.system_packages)


def with_compiler(proposal: ProposedRepoSettings) -> ProposedRepoSettings:
    packages = dict.fromkeys([*proposal.system_packages, *COMPILER])
    return replace(proposal, system_packages=list(packages))


def has_rust_extension(project: ProjectFiles) -> bool:
    return bool(_RUST_BUILDERS.search(_build_requirements(project)))


def has_extension(project: ProjectFiles) -> bool:
    """Whether installing the project compiles C, C++, Cython or Rust."""
    return bool(
        re.search("ext_modules|cffi_modules", project.text("setup.py"))
        or project.toml("pyproject.toml")["tool"]["setuptools"]["ext-modules"]
        or project.own("*.pyx")
        or _C_BUILDERS.search(_build_requirements(project))
        or has_rust_extension(project)
    )


def _build_requirements(project: ProjectFiles) -> str:
    return " ".join(project.toml("pyproject.toml")["build-system"]["requires"].lines)
