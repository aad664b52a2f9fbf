"""Monorepos, submodules, compiled extensions and tests inside source files."""

import shutil

import pytest

from benchmark.tickets.rust_tests import split_tests, with_tests
from tests.grading.tickets import (
    CHECK,
    RIGHT,
    RUNNER,
    calibrated,
    grade_of,
    run_agent,
)
from tests.support.dials import configure, grades, mine_and_calibrate
from tests.support.inline import inline
from tests.support.repos import Repo

CARGO = """\
RUSTC_BOOTSTRAP=1 cargo test -q --offline {test_targets} -- -Z unstable-options --format junit \
> {report}"""
MODULE = """\
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "total", TOTAL);
    return made;
}
"""


@pytest.mark.parametrize("pattern", ["tests/**", "/apps/my api/tests/"])
def test_commands_run_in_the_projects_folder(bench, repo, pattern):
    def inside(files):
        return {f"apps/my api/{path}": text for path, text in files.items()}

    repo.commit("Another project", {"apps/web/shop.sh": "", "tests/test_web.sh": "false"})
    base = inside({"run.sh": RUNNER, "shop.sh": "total=0"})
    fix = inside(RIGHT | {"tests/test_shop.sh": CHECK + "check built test -e built"})
    settings = {"workdir": "./apps/my api/", "test_patterns": [pattern], "build": ["touch built"]}
    ticket = calibrated(bench, repo, base, fix | {"tests/test_web.sh": "true"}, **settings)
    assert (ticket.fail_to_pass, ticket.pass_to_pass) == (("shop::total",), ("shop::built",))
    assert ticket.calibration.run_files == ("apps/my api/tests/test_shop.sh",)
    grade = grade_of(bench, inside(RIGHT | {"run.sh": "exit 1"}))
    assert (grade["outcome"], grade["dropped"]) == ("passed", ["apps/my api/run.sh"])


def add_submodule(repo, path, url, commit):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    (repo.path / path).mkdir(parents=True, exist_ok=True)
    return {".gitmodules": f'[submodule "a.b"]\n\tpath = {path}\n\turl = {url}\n'}


def test_submodules_are_there_at_their_recorded_commits_and_no_later(bench, repo, tmp_path):
    inner, vendor = Repo(tmp_path / "inner"), Repo(tmp_path / "vendor")
    nested = add_submodule(vendor, "inner", "../inner", inner.commit("Start", {"price": "31"}))
    recorded = vendor.commit("Start", {"price": "400", "AGENTS.md": "Round down.", **nested})
    later = vendor.commit("Later", {"price": "999"})
    base = {
        "run.sh": RUNNER,
        "shop.sh": "total=0",
        **add_submodule(repo, "lib/v", "../vendor", recorded),
    }
    test = 'check total test "$total" = $(($(cat lib/v/price) + $(cat lib/v/inner/price)))'
    ticket = calibrated(bench, repo, base, RIGHT | {"tests/test_shop.sh": test})
    assert ticket.calibration.submodules == ("lib/v", "lib/v/inner")
    look = (
        f"ls -A lib/v; git status --short; git -C lib/v cat-file -t {later} 2>/dev/null;"
        " git cat-file --batch-all-objects --batch | grep -ac ^999; echo 0 > lib/v/price;"
        " echo total=431 > shop.sh"
    )
    name = run_agent(bench, {"kind": "command", "command": look})
    assert set(grades(bench, name).values()) == {"passed"}
    seen = [path.read_text() for path in bench.root.glob("runs/*/*/baseline/transcript/*")]
    assert "".join(seen).split() == [".gitmodules", "inner", "price", "0"]


def test_a_submodule_that_cannot_be_fetched_is_named_and_left_empty(bench, repo, capfd):
    base = {"run.sh": RUNNER, "shop.sh": "", **add_submodule(repo, "theme", "../gone", "1" * 40)}
    ticket = calibrated(bench, repo, base, RIGHT | {"tests/test_shop.sh": CHECK})
    assert (ticket.admitted, ticket.calibration.submodules) == (True, ())
    assert "The submodule theme cannot be fetched" in capfd.readouterr().err


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_c_extension_is_rebuilt_from_the_patch(bench, repo):
    setup = (
        "from setuptools import *\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])"
    )
    base = {
        "run.sh": RUNNER,
        "shop.sh": "",
        "setup.py": setup,
        "fast.c": MODULE.replace("TOTAL", "0"),
    }
    test = "check total python -c 'import fast; assert fast.total == 431'"
    fix = {"fast.c": MODULE.replace("TOTAL", "431"), "tests/test_shop.sh": test}
    ticket = calibrated(bench, repo, base, fix, install=["uv pip install -e ."])
    assert ticket.fail_to_pass == ("shop::total",), ticket.excluded
    files = {"fast.c": MODULE.replace("TOTAL", "400 + 31"), "fast.abi3.so": "stale"}
    assert grade_of(bench, files)["outcome"] == "passed"
    assert all(b".so" not in path.read_bytes() for path in bench.root.glob("runs/*/*/*/diff.patch"))


def crate(source, *tests):
    body = "".join(
        f"    #[test]\n    fn {name}() {{ assert!({check}); }}\n" for name, check in tests
    )
    return {"src/lib.rs": f"{source}\n\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{body}}}\n"}


@pytest.mark.skipif(not shutil.which("cargo"), reason="Cargo is not installed")
def test_rust_tests_inside_source_files_are_hidden_and_restored(bench, repo):
    old, new = ("positive", "total() > 0"), ("exact", "total() == 431")
    manifest = {"Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'}
    repo.commit("Start", manifest | crate("pub fn total() -> u32 { 1 }"))
    repo.commit("Test it", crate("pub fn total() -> u32 { 1 }", old))
    source = "fn sum() -> u32 { 431 }\npub fn total() -> u32 { sum() }"
    repo.commit("The total is wrong", crate(source, old, new, ("own", "sum() == 431")))
    configure(bench, repo, test_command=CARGO)
    [ticket] = mine_and_calibrate(bench)
    assert (ticket.fail_to_pass, ticket.pass_to_pass) == (("tests::exact",), ("tests::positive",))
    assert grade_of(bench, crate("pub fn total() -> u32 { 431 }", old))["outcome"] == "passed"
    grade = grade_of(bench, crate("pub fn total() -> u32 { 2 }", old, ("exact", "true")))
    assert (grade["failing"], grade["dropped"]) == (["tests::exact"], ["src/lib.rs"])


def test_rust_is_split_where_its_items_end():
    source = b"""\
//! A crate.
#![deny(missing_docs)]
use a::{b, c};
/* #[cfg(test)] /* { */ } */
const OPEN: char = '{';
fn f<'a>(x: &'a [u8; 2]) -> &'a str { r#"} " #[test] "# }
#[cfg(not(test))]
fn real() {}"""
    tests = [
        b'/// Tests.\n#[allow(unused)]\n#[cfg(test)]\nmod tests { const S: &str = "\\"}"; }',
        b"#[cfg(all(test, unix))]\nmod unix;",
        b"#[tokio::test]\nasync fn loose() {}",
    ]
    whole = b"\n".join([source, *tests])
    assert split_tests(whole) == (source, tests)
    assert split_tests(with_tests(whole, tests[1:])) == (source + b"\n", tests[1:])


def test_an_install_is_warned_of_the_tracked_files_whose_content_it_changes(bench, repo):
    repo.commit("Start", {"run.sh": RUNNER, "shop.sh": "total=0\n", "version.sh": ""})
    repo.commit("The total is wrong", {**RIGHT, "tests/test_shop.sh": CHECK})
    configure(bench, repo, install=["touch *.sh; echo version=1 | tee v*.sh"])
    run = inline(bench)
    run("mine")
    assert "`install` changed version.sh, which git tracks" in run("calibrate").err
