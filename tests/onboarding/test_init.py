from datetime import date, timedelta

import pytest

from benchmark.errors import InputError
from benchmark.onboarding import draft
from benchmark.onboarding.proof import prove
from tests.onboarding.conftest import FIX, PACKAGE, TEST


@pytest.fixture
def shop(repo):
    repo.commit("Start", PACKAGE)
    repo.commit("Add up the prices", FIX)
    return repo


@pytest.mark.docker
def test_a_failed_proof_says_what_to_change_and_the_change_mends_it(bench, repo):
    repo.commit("Start", {**PACKAGE, "requirements-test.txt": "pytest<1\npytest>2\n"})
    repo.commit("Add up", {**FIX, "tests/test_cart.py": f"import six\n{TEST}"})
    failed = bench("init", repo.path, "--id", "shop", code=1)
    assert "Missing module: six. Add its package to `install`." in failed.err
    bench.configure(install=["uv pip install pytest six"])
    mended = bench("init", repo.path, "--id", "shop", "--json").json
    assert not mended["written"]
    assert mended["proof"] == {
        "files": ["tests/test_cart.py"],
        "passed": 1,
        "failed": 0,
        "fault": None,
    }


@pytest.mark.docker
def test_a_dependency_without_a_wheel_gets_a_compiler(bench, repo):
    setup = "from setuptools import *\nsetup(name='fast', ext_modules=[Extension('f', ['f.c'])])"
    dependency = {"vendor/fast/setup.py": setup, "vendor/fast/f.c": "#include <Python.h>\n"}
    repo.commit("Start", {**PACKAGE, **dependency, "requirements.txt": "./vendor/fast\n"})
    repo.commit("Add up", FIX)
    done = bench("init", repo.path, "--id", "shop")
    assert "Trying with a compiler." in done.err
    assert "It works: 1 test passed" in done.out
    assert "build-essential" in bench.read("repos/shop.yaml")


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"test_command": "no-such-runner {test_files}"}, "`no-such-runner` is not installed"),
        ({"test_command": "false {test_files}"}, "fails with the real fix"),
        (
            {"install": ("echo \"Dependency 'gio' is required but not found\"; false",)},
            "`-dev` package of gio",
        ),
        ({"run_patterns": ("*.rb",)}, "no file matches"),
    ],
)
def test_a_config_that_cannot_work_is_not_proved(engine, init, shop, change, advice):
    config = init().config.model_copy(update={"install": (), **change})
    assert advice in prove(engine, config, []).fault


@pytest.mark.parametrize(
    ("days", "expected"), [(730, (3, None)), (1, (2, date(2026, 1, 4))), (0, (2, date(2026, 1, 4)))]
)
def test_the_config_takes_all_of_the_recent_history(init, shop, monkeypatch, days, expected):
    monkeypatch.setattr(draft, "HISTORY", timedelta(days))
    monkeypatch.setattr(draft, "FIRST_TICKETS", 2)
    for number in "12":
        shop.commit("Change", {path: f"{text}# {number}\n" for path, text in FIX.items()})
    done = init()
    assert (done.tickets, done.config.ticket_after) == expected
    assert done.config.statements == "fair"


def test_an_edited_config_is_replaced_only_by_force(bench, init, shop):
    path = init().path
    edited = path.read_text() + "seed: 7\n"
    path.write_text(edited)
    assert init().config.seed == 7
    bench.write({"AGENTS.md": "Hello"})
    with pytest.raises(InputError, match="--force"):
        init(docs="AGENTS.md")
    with pytest.raises(InputError, match="another repo"):
        init(shop.path.parent / "other" / "the repo")
    assert path.read_text() == edited
    assert init(force=True, docs="AGENTS.md").config.arms["docs"].overlay == "AGENTS.md"


def test_docs_that_may_make_no_difference_get_notes(bench, init, shop):
    shop.commit("Add a guide", {"docs/guide.md": "Hello\n"})
    bench.write({"my docs: #1/guide.md": "Hello"})
    done = init(docs="my docs: #1")
    assert bench.workspace.resolve(done.config.arms["docs"].overlay).is_dir()
    assert "nothing tells the agent" in done.notes[0]
    assert "docs/guide.md is in the repo too" in done.notes[1]


def test_from_inside_the_repo(bench, shop):
    shop.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    bench("-C", shop.path, "init", ".", "--no-check")
    text = (shop.path / "repos/the-repo.yaml").read_text()
    assert "\nclone_url: .\n" in text
    assert "\ngithub: acme/shop\n" in text


def test_a_shallow_clone_and_lfs_are_explained(init, shop, tmp_path):
    shop.commit("Store data", {".gitattributes": "*.bin filter=lfs diff=lfs -text\n"})
    shop.git("clone", "--quiet", "--depth=1", shop.path.as_uri(), str(tmp_path / "thin"))
    notes = "\n".join(init(tmp_path / "thin").notes)
    assert "git fetch --unshallow" in notes
    assert "Git LFS holds *.bin" in notes
    assert "there is no ticket" in notes


def test_an_unknown_language_gets_a_config_to_finish(init, repo):
    repo.commit("Start", {"main.c": ""})
    done = init(check=True)
    assert done.path.exists()
    assert "`test_patterns`" in done.proof.fault


def test_bad_sources_write_nothing(bench, init, repo, tmp_path):
    with pytest.raises(InputError, match="has no commits"):
        init()
    repo.commit("Start", FIX)
    for source, options, message in (
        (repo.path / "tests", {}, "Give its root"),
        (tmp_path / "nowhere", {}, "There is no repo"),
        ("https://me:hunter2@127.0.0.1:1/a.git", {}, r"Give https://127\.0\.0\.1:1/a\.git and"),
        (repo.path, {"id": "../x"}, "--id"),
        (repo.path, {"docs": "nowhere"}, "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            init(source, **options)
    assert not bench.workspace.repos.exists()
