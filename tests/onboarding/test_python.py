import shlex
import subprocess

import pytest

from benchmark.tickets.paths import PathClassifier
from tests.onboarding.conftest import FIX, PACKAGE, TEST

PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
SETUP = "from setuptools import setup\n"


def installed(config):
    (line,) = config.install
    return shlex.split(line.partition(" || ")[0])[3:]


def test_a_commit_that_todays_versions_do_not_fit_gets_others(detect):
    files = {"pyproject.toml": PROJECT + "[dependency-groups]\ntests = ['pytest>=9']\n"}
    assert detect({**PACKAGE, **FIX, **files}).install == (
        "uv pip install -e . 'pytest>=9' || uv pip install -e . pytest",
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            {
                "pyproject.toml": PROJECT + "[dependency-groups]\nbase = ['freezegun']\n"
                "tests = ['pytest', {include-group = 'base'}]\ndocs = ['furo', 'myst-nb']\n",
                "uv.lock": "[[package]]\nname = 'pytest'\nversion = '8.1.0'\n",
            },
            ["freezegun", "pytest==8.1.0"],
            id="uv",
        ),
        pytest.param(
            {
                "pyproject.toml": PROJECT + "[project.optional-dependencies]\ncli = ['click>=8']\n"
                "test = ['shop[cli]', 'pytest-cov']\ntest-gpu = ['torch']\n"
            },
            ["click>=8", "pytest"],
            id="extras",
        ),
        pytest.param(
            {
                "pyproject.toml": "[tool.poetry]\nname = 'shop'\n[tool.poetry.group.dev."
                "dependencies]\npytest = '^7.2'\nmypy = '*'\nrespx = {version = '^0.20.1'}\n"
            },
            ["pytest<8,>=7.2", "respx<0.21,>=0.20.1"],
            id="poetry",
        ),
        pytest.param(
            {"setup.py": SETUP + "T = ['mock']\nsetup(extras_require={'testing': T + ['six']})"},
            ["mock", "pytest", "six"],
            id="setup.py",
        ),
        pytest.param(
            {"setup.py": SETUP, "setup.cfg": "[options.extras_require]\ntests =\n  pretend\n"},
            ["pretend", "pytest"],
            id="setup.cfg",
        ),
        pytest.param(
            {
                "setup.py": SETUP,
                "tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/ci/pins.txt\n  py27: mock\n",
                "ci/pins.txt": "trio==0.25 \\\n  --hash=sha256:00  # why\n-r pins.txt\n",
            },
            ["pytest", "trio==0.25"],
            id="tox",
        ),
        pytest.param(
            {"setup.py": SETUP, "requirements-dev.txt": "black\r\npytz\r\n".encode("utf-16")},
            ["pytest", "pytz"],
            id="requirements from PowerShell",
        ),
        pytest.param(
            {
                "pyproject.toml": PROJECT + "[project.optional-dependencies]\ny = ['PyYAML']\n",
                "tests/conftest.py": "import yaml\nimport undeclared\n",
            },
            ["pytest", "pyyaml"],
            id="an import that some extra declares",
        ),
        pytest.param(
            {
                "setup.py": SETUP + "setup(extras_require={'more': ['wcwidth', 'lxml', 'torch']})",
                "tests/conftest.py": "try:\n    import wcwidth\n    import torch\n"
                "except ImportError:\n    pytest.importorskip('lxml')\n",
            },
            ["lxml", "pytest", "wcwidth"],
            id="imports without which tests are skipped",
        ),
        pytest.param(
            {"setup.py": SETUP, "requirements-dev.txt": "a; os_name=='nt'\na; os_name~='posix'"},
            ['a; os_name == "nt"', "pytest"],
            id="a marker that cannot be evaluated",
        ),
        pytest.param(
            {"pyproject.toml": "[project\n", "setup.py": "print 'old'"}, ["pytest"], id="unreadable"
        ),
        pytest.param(
            {"pyproject.toml": "dependency-groups = 3\n[project]\ndependencies = {a = 1}\n"},
            ["pytest"],
            id="misshapen",
        ),
    ],
)
def test_it_installs_what_the_tests_need(detect, files, expected):
    assert installed(detect({**PACKAGE, **FIX, **files})) == ["-e", ".", *expected]


def test_an_app_is_not_installed_as_a_package(detect):
    manage = "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')"
    config = detect({"requirements.txt": "django\n", "manage.py": manage, "shop/tests.py": TEST})
    assert installed(config)[:2] == ["-r", "requirements.txt"]
    assert "pytest-django" in installed(config)
    assert config.container_env == {"DJANGO_SETTINGS_MODULE": "site.settings"}


def test_what_only_older_tickets_need_is_installed_too(repo, init):
    repo.commit("Start", {**PACKAGE, "setup.py": SETUP, "test-requirements.txt": "mock\n"})
    repo.commit("Add up", {"shop/cart.py": FIX["shop/cart.py"], "test/test_cart.py": TEST})
    moved = {"test-requirements.txt": None, "test/test_cart.py": None, "tests/test_cart.py": TEST}
    repo.commit("Tidy", moved)
    done = init()
    assert "mock" in installed(done.config)
    assert done.config.test_patterns == ("/test/", "/tests/")


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.8'"}, "3.12"),
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.13.1'"}, "3.13"),
        ({"pyproject.toml": "[tool.poetry.dependencies]\npython = '~3.10'"}, "3.10"),
        ({"setup.py": "setup(classifiers=['Programming Language :: Python :: 3.9'])"}, "3.9"),
        ({".python-version": "3.11.4\n"}, "3.11"),
    ],
)
def test_python_version(detect, files, version):
    assert detect({**FIX, **files}).toolchain == (f"python:{version}-slim",)


def test_options_that_would_spoil_a_grade_are_dropped(detect):
    options = "[pytest]\naddopts = -x --cov shop -n auto -m 'not slow' --timeout=9 tests\n"
    options += "  --log-level INFO --strict-markers tests\n"
    config = detect({**FIX, "setup.py": SETUP, "pytest.ini": options})
    (given,) = (word for word in shlex.split(config.test_command) if word.startswith("addopts="))
    assert given == "addopts=-m 'not slow' --timeout=9 --log-level INFO --strict-markers"
    assert "pytest-timeout" in installed(config)


def test_benchmarks_are_not_timed(detect):
    config = detect({**FIX, "setup.py": SETUP, "test-requirements.txt": "pytest-benchmark\n"})
    assert "--benchmark-disable" in config.test_command


@pytest.mark.parametrize(
    ("tests", "patterns"),
    [
        (["shop/tests/unit/test_a.py", "examples/tests/test_b.py"], ("/shop/tests/",)),
        (["shop/cart_test.py"], ("*_test.py",)),
        (["tests/cart.py"], ("/tests/",)),
    ],
)
def test_layout(detect, tests, patterns):
    helpers = {"shop/testing/__init__.py": "", "shop/test_client.py": "class Client: ..."}
    helpers["shop/test.py"] = "class ShopTestCase(TestCase): ..."
    config = detect({**PACKAGE, **helpers, **dict.fromkeys(tests, TEST)})
    assert config.test_patterns == patterns
    assert PathClassifier(config).runnable([*tests, *helpers]) == (tests[0],)


@pytest.mark.parametrize(
    ("then", "days_ago", "version"),
    [(">=3.10", 0, "3.12"), (">=3.10", 1000, "3.11"), (">=3.13", 0, "3.13")],
)
def test_python_is_one_that_the_tickets_can_run_on(repo, init, then, days_ago, version):
    repo.day = -days_ago
    needs = PROJECT + "requires-python = '{}'"
    repo.commit("Start", {**PACKAGE, "pyproject.toml": needs.format(then + ",<3.14")})
    repo.commit("Add up the prices", FIX)
    repo.commit("Upgrade", {"pyproject.toml": needs.format(">=3.14")})
    assert init().config.toolchain == (f"python:{version}-slim",)


def test_python_suits_the_older_tickets_too(repo, init, monkeypatch):
    monkeypatch.setattr("benchmark.onboarding.draft.FIRST_TICKETS", 4)
    needs = PROJECT + "requires-python = '>=3.10'"
    repo.commit("Start", {**PACKAGE, "pyproject.toml": needs, ".python-version": "3.14"})
    for number, day in enumerate([-300] * 7 + [0] * 4):
        repo.day = day
        repo.commit("Add up", {path: f"{text}# {number}" for path, text in FIX.items()})
    assert init().config.toolchain == ("python:3.12-slim",)


def test_a_commit_with_poetrys_old_backend_is_given_one_that_installs_as_editable(repo, init):
    backend = PROJECT + "[build-system]\nbuild-backend = '{}'\n"
    repo.commit("Start", {**PACKAGE, "pyproject.toml": backend.format("poetry.masonry.api")})
    repo.commit("Add up the prices", FIX)
    repo.commit("Leave Poetry", {"pyproject.toml": PROJECT})
    first, _ = init().config.install
    (repo.path / "pyproject.toml").write_text(backend.format("poetry.masonry.api"))
    subprocess.run(first, shell=True, cwd=repo.path, check=True)
    assert (repo.path / "pyproject.toml").read_text() == backend.format("poetry.core.masonry.api")


def test_plugins_that_pytest_requires_are_installed(detect):
    options = "[pytest]\nrequired_plugins = pytest-cov>=4 pytest_randomly"
    config = detect({**FIX, "setup.py": SETUP, "pytest.ini": options})
    assert installed(config)[2:] == ["pytest", "pytest-cov", "pytest-randomly"]
