import functools
import os
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.onboarding.conftest import FIX, PACKAGE, TEST
from tests.support.repos import write_files

MANAGE = "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')"
APP = {"requirements.txt": "django\n", "manage.py": MANAGE, "shop/tests.py": TEST}
LIBRARY = {**PACKAGE, **FIX, "setup.py": ""}
CI = """
jobs:
  test:
    strategy: {matrix: {python: ["3.10", "3.11"]}}
    steps:
      - with: {python-version: "${{ matrix.python }}"}
      - run: sudo apt-get install -y libxml2-dev libpython3-dev firefox gettext && pytest
"""


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = site.ci"}, "site.ci"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--ds=site.ci'"}, "site.ci"),
        ({"tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = site.ci"}, "site.ci"),
        ({"site/settings/test.py": ""}, "site.settings.test"),
    ],
)
def test_django_gets_the_settings_that_are_for_tests(detect, files, module):
    assert detect({**APP, **files}).container_env["DJANGO_SETTINGS_MODULE"] == module


def test_django_gets_the_database_the_key_and_the_libraries_that_it_needs(detect):
    settings = """
SECRET_KEY = os.environ["SECRET_KEY"]
DATABASES = {"default": {
    "ENGINE": "django.db.backends.postgresql",
    "USER": os.getenv("DB_USER", "shop"),
}}"""
    config = detect({**APP, "site/settings.py": settings, "requirements.txt": "psycopg2\n"})
    [database] = config.services
    assert (database.image, database.env["POSTGRES_USER"]) == ("postgres:17", "shop")
    assert {"SECRET_KEY", "PGHOST"} <= config.container_env.keys()
    assert config.system_packages == ("libpq-dev", "build-essential", "python3-dev")


def test_a_django_app_is_proved_with_its_own_test_runner(init, repo):
    runner = """
from django.conf import settings
from django.test.runner import DiscoverRunner
class Runner(DiscoverRunner):
    def setup_test_environment(self):
        settings.PRICES = [1, 2]
"""
    tests = """
from django.conf import settings
from django.test import SimpleTestCase
from shop.cart import total
class Cart(SimpleTestCase):
    def test_total(self):
        assert total(settings.PRICES) == 3
"""
    settings = {"shop/settings.py": "TEST_RUNNER = 'shop.runner.Runner'", "shop/runner.py": runner}
    app = {"requirements.txt": "django\n", "manage.py": MANAGE.replace("site", "shop")}
    repo.commit("Start", {**PACKAGE, **app, **settings})
    repo.commit("Add up the prices", {"shop/cart.py": FIX["shop/cart.py"], "shop/tests.py": tests})
    done = init(check=True)
    assert (done.proof.fault, done.proof.passed) == (None, 1)
    assert done.config.dependencies_as_of == "base"


@pytest.mark.parametrize(
    ("files", "version", "packages"),
    [
        ({".github/workflows/ci.yml": CI}, "3.11", ("libxml2-dev", "gettext")),
        ({"tox.ini": "[tox]\nenvlist = py{39,310}-django42"}, "3.10", ()),
        (
            {"Dockerfile": "FROM python:3.13-slim\nRUN apt-get install -y \\\n  vim ffmpeg"},
            "3.13",
            ("ffmpeg",),
        ),
        ({".devcontainer/devcontainer.json": '{"image": "x/python:1-3.11"}'}, "3.11", ()),
    ],
    ids=["CI", "tox", "Dockerfile", "dev container"],
)
def test_hints(detect, files, version, packages):
    config = detect({**LIBRARY, **files})
    assert config.toolchain == (f"python:{version}-slim",)
    assert config.system_packages[:2] == packages


@pytest.mark.parametrize(
    ("files", "toolchain"),
    [
        ({"setup.py": "setup(ext_modules=modules)"}, "python:3.12-slim"),
        ({"pyproject.toml": "[build-system]\nrequires = ['Cython']"}, "python:3.12-slim"),
        ({"shop/_speedups.pyx": ""}, "python:3.12-slim"),
        ({"pyproject.toml": "[build-system]\nrequires = ['maturin>=1']"}, "rust:1"),
    ],
)
def test_an_extension_gets_its_compiler(detect, files, toolchain):
    config = detect({**LIBRARY, **files})
    assert (config.toolchain, config.system_packages) == (
        (toolchain,),
        ("build-essential", "python3-dev"),
    )


def test_a_plugin_that_the_options_load_is_installed(detect):
    config = detect({**LIBRARY, "pytest.ini": "[pytest]\naddopts = -p pytest_cov --cov"})
    assert config.install == ("uv pip install -e . pytest pytest-cov",)


FILTER = "ignore:no data:pytest_cov.plugin.CovDisabledWarning"


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": f"[tool.pytest.ini_options]\nfilterwarnings = ['error', '{FILTER}']"},
        {"pytest.ini": f"[pytest]\nfilterwarnings =\n  {FILTER}\n  ignore:::sphinx.ext"},
        {"pytest.ini": f"[pytest]\naddopts = -W '{FILTER}'"},
    ],
)
def test_a_package_that_a_warning_filter_names_is_installed(detect, settings):
    config = detect({**LIBRARY, **settings, "requirements-test.txt": "pytest-cov\nsphinx\n"})
    assert config.install == ("uv pip install -e . pytest pytest-cov",)


def test_a_tool_stays_if_the_tests_import_what_comes_with_it(detect):
    files = {"tests/conftest.py": "import coverage\n", "requirements-test.txt": "pytest-cov\n"}
    assert detect({**LIBRARY, **files}).install == ("uv pip install -e . pytest pytest-cov",)


def test_an_extra_that_only_older_tickets_import_is_installed(init, repo, monkeypatch):
    monkeypatch.setattr("benchmark.onboarding.draft.FIRST_TICKETS", 2)
    manifest = "[project]\nname = 'shop'\noptional-dependencies = {a = ['numpy'], b = ['six']}"
    repo.commit("Start", {**PACKAGE, "pyproject.toml": manifest})
    for number, module in enumerate(["numpy", "os", "os"]):
        test = {f"tests/cart/test_{number}.py": f"import {module}\n"}
        repo.commit(f"Add up {number} prices", {"shop/cart.py": f"n = {number}\n", **test})
    assert init().config.install == ("uv pip install -e . numpy pytest",)


def test_each_commits_own_lock_file_gives_the_versions(detect):
    export, install = detect({**LIBRARY, "uv.lock": "version = 1"}).install
    assert export.startswith("uv export --frozen")
    assert install.startswith('uv pip install -e . pytest -c "$HOME/locked.txt" || ')


@pytest.mark.parametrize(
    ("files", "loaded"), [({".env": 'SHOP="Corner shop"\n'}, True), ({}, False)]
)
def test_tests_get_the_committed_variables_that_compose_gives_the_app(detect, repo, files, loaded):
    test = "import os\n\ndef test_name():\n    assert os.environ['SHOP'] == 'Corner shop'\n"
    compose = "services: {app: {build: api, env_file: [.env]}}"
    project = {"api/setup.py": "", "api/tests/test_name.py": test}
    config = detect({**project, "compose.yml": compose, **files})
    line = config.test_command.format(test_files="tests", report="report.xml")
    env = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath])}
    done = subprocess.run(line, shell=True, cwd=repo.path / "api", env=env, capture_output=True)
    assert (b"1 passed" if loaded else b"KeyError: 'SHOP'") in done.stdout, done.stderr
    assert "Corner shop" not in config.model_dump_json()


def test_the_tables_are_made_as_the_repos_scripts_make_them(detect):
    files = {"alembic.ini": "", "scripts/start.sh": "alembic upgrade head"}
    assert detect({**LIBRARY, **files}).build == ("alembic upgrade head",)


@pytest.mark.parametrize(("page", "as_of"), [('{"upload-time": "2026"}', "base"), ("<a>", "now")])
def test_installs_are_dated_only_where_the_index_allows(detect, tmp_path, monkeypatch, page, as_of):
    write_files(tmp_path, {"pytest/index.html": page})
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as index:
        threading.Thread(target=index.handle_request, daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{index.server_port}")
        assert detect(LIBRARY).dependencies_as_of == as_of
