"""An environment is what was resolved, not what was asked for."""

import shutil

import pytest

from benchmark.errors import InputError
from benchmark.sandbox.docker.engine import connect
from tests.grading.index import PackageIndex
from tests.grading.tickets import (
    CHECK,
    RIGHT,
    RUNNER,
    as_released,
    calibrated,
    edit_ticket,
    shell_ticket,
    writing,
)
from tests.support.dials import grades
from tests.support.inline import inline

pytestmark = pytest.mark.docker

VERSION = "$(python -c 'import rates; print(rates.VERSION)')"
NEEDS_OLD = f'check total test "$total {VERSION}" = "431 1.0"'
NO_TEST = "exit 0"
"""Ends calibration after one run, where only the install matters."""


@pytest.fixture
def index(monkeypatch):
    with PackageIndex() as server:
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, server.url)
        yield server
        server.shutdown()


def own(bench, line="uv pip install rates"):
    """An install line that no other workspace has an image of."""
    return [f"{line} # {bench.workspace.id}"]


def delete_images(bench):
    with connect() as api:
        for image in api.images(f"bench-install:*-{bench.workspace.id}"):
            api.remove_image(image["Id"])


def stored(bench, name):
    return [bench.load(path) for path in sorted(bench.root.glob(f"runs/shop/*/*/{name}.json"))]


def recorded(bench):
    [path] = bench.root.glob("tickets/environments/shop/*.json")
    return bench.load(path)


def forget_one_trial(bench):
    shutil.rmtree(next(bench.root.glob("runs/shop/*/docs")))


@pytest.fixture
def half_run(bench, repo, index):
    """Makes a ticket of which one arm has run, and then deletes its image."""

    def start(test, install="uv pip install rates"):
        shell_ticket(bench, repo, test, install=own(bench, install), agent=writing(RIGHT))
        inline(bench)("run")
        forget_one_trial(bench)
        delete_images(bench)

    return start


def test_a_deleted_image_is_rebuilt_with_the_recorded_versions(bench, index, half_run):
    half_run(NEEDS_OLD, "pip install rates && { test -e Cargo.lock || date +%N > Cargo.lock; }")
    record = recorded(bench)
    assert (record["packages"]["rates"], list(record["lock_files"])) == ("1.0", ["Cargo.lock"])
    index.releases["2.0"] = "2026-06-01"
    inline(bench)("run")
    assert list(grades(bench).values()) == ["passed"] * 2
    first, second = stored(bench, "grade")
    assert first["image"] != second["image"]
    assert len({each["environment"] for each in (first, second, *stored(bench, "result"))}) == 1


def test_where_that_fails_the_ticket_is_calibrated_again_and_no_pair_is_mixed(
    bench, index, half_run
):
    half_run(CHECK)
    index.releases = {"2.0": "2026-06-01"}
    assert "rates from 1.0 to 2.0" in inline(bench)("run").err
    assert [result["ending"] for result in stored(bench, "result")] == ["finished", "new_image"]
    inline(bench)("grade", "--regrade")
    [grade] = stored(bench, "grade")
    [ticket] = bench.load("tickets/shop.json")["tickets"]
    assert grade["environment"] == ticket["calibration"]["environment"]
    assert grade["replaced"][0]["environment"] == stored(bench, "result")[0]["environment"]
    assert grade["environment"] != grade["replaced"][0]["environment"]


def test_an_image_that_the_release_made_is_never_taken_for_its_rebuild(bench, index, half_run):
    half_run(NEEDS_OLD)
    edit_ticket(bench, as_released)
    shutil.rmtree(bench.root / "tickets/environments", ignore_errors=True)
    index.releases["2.0"] = "2026-06-01"
    inline(bench)("grade", "--regrade")
    assert list(grades(bench).values()) == ["passed"]
    assert "fails with the real fix" in bench.load("tickets/shop.json")["tickets"][0]["excluded"]


@pytest.mark.parametrize(
    ("as_of", "line", "version"),
    [
        ("base", "python -m pip install rates", "1.0"),
        ("2026-06-01", "uv pip install rates", "2.0"),
        ("base", "uv pip install -r requirements.txt", "3.0"),
    ],
)
def test_dependencies_are_as_of_a_time_unless_pinned(bench, repo, index, as_of, line, version):
    index.releases |= {"2.0": "2026-06-01", "3.0": "2026-07-01"}
    repo.commit("Pin", {"requirements.txt": "-r pins.txt", "pins.txt": "Rates==3.0"})
    shell_ticket(bench, repo, NO_TEST, install=own(bench, line), dependencies_as_of=as_of)
    assert recorded(bench)["packages"]["rates"] == version


def test_a_package_that_is_newer_than_the_commit_is_left_out(bench, repo, index):
    index.releases = {"1.0": "2026-06-01"}
    shell_ticket(bench, repo, NO_TEST, install=own(bench), dependencies_as_of="base")
    assert "rates" not in recorded(bench)["packages"]


@pytest.mark.parametrize("fault", [("requires_python", ">=3.99"), ("file_ending", ".zip")])
@pytest.mark.parametrize("is_used", [False, True])
def test_a_package_that_cannot_be_used_is_left_out_only_if_the_commit_never_declares_it(
    bench, repo, index, is_used, fault
):
    setattr(index, *fault)
    repo.commit("Tax", {"tax.py": "rates = []", "requirements.txt": "Rates" if is_used else ""})
    ticket = shell_ticket(bench, repo, NO_TEST, install=own(bench), dependencies_as_of="base")
    assert ("Fix `install`" in ticket.excluded) == is_used


def test_a_lock_file_wins_over_the_date(bench, repo, index):
    index.releases |= {"2.0": "2026-06-01", "3.0": "2026-07-01"}
    address = index.url.removesuffix("simple") + "rates-2.0-py3-none-any.whl"
    base = {
        "run.sh": RUNNER,
        "shop.sh": "total=0",
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n'
        'dependencies = ["rates"]',
        "uv.lock": f"""\
version = 1
requires-python = ">=3.9"
[[package]]
name = "rates"
version = "2.0"
source = {{ registry = "{index.url}" }}
wheels = [{{ url = "{address}" }}]
[[package]]
name = "shop"
version = "1"
source = {{ virtual = "." }}
dependencies = [{{ name = "rates" }}]
metadata = {{ requires-dist = [{{ name = "rates" }}] }}
""",
    }
    fix = RIGHT | {"tests/test_shop.sh": NO_TEST}
    calibrated(bench, repo, base, fix, install=own(bench, "uv sync"), dependencies_as_of="base")
    assert recorded(bench)["packages"]["rates"] == "2.0"


def test_an_index_without_upload_times_is_named_as_the_cause(bench, repo, index):
    index.releases = {"1.0": None}
    with pytest.raises(InputError, match="needs a package index that gives upload times"):
        shell_ticket(bench, repo, install=own(bench), dependencies_as_of="base")
