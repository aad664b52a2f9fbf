import json
import shlex
import subprocess

import pytest

from benchmark.errors import InputError
from benchmark.tickets.paths import PathClassifier
from tests.onboarding.conftest import FIX, PACKAGE, TEST
from tests.support.inline import run_in


def below(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def project(name, rest=""):
    return {"pyproject.toml": f"[project]\nname = '{name}'\nversion = '1'\n{rest}"}


def package_json(**fields):
    return {"package.json": json.dumps(fields), "src/a.js": "", "src/a.test.js": ""}


SHOP = {**project("shop"), **PACKAGE, "tests/test_cart.py": ""}
TAX = {**project("tax"), "tax.py": "", "tests/test_tax.py": TEST}


def test_a_back_end_is_chosen_over_a_front_end_with_only_browser_tests(init, repo):
    front = package_json(devDependencies={"@playwright/test": "1"})
    root = {"package.json": '{"workspaces": ["frontend"]}'}
    repo.commit("Start", {**root, **below("frontend", front), **below("backend", SHOP)})
    repo.commit("Add up the prices", below("backend", FIX))
    done = init()
    config = done.config
    assert (config.language, config.workdir, done.tickets) == ("python", "backend", 1)
    assert config.test_patterns == ("/backend/tests/",)
    assert "/backend/pyproject.toml" in config.install_inputs


def test_a_change_to_the_front_end_and_its_tests_is_no_ticket_of_the_back_end(init, repo):
    back = below("backend", {**SHOP, "tests/test_login.py": "URL = '/login'"})
    repo.commit("Start", {**back, "web/app.ts": "", "web/tests/login.spec.ts": ""})
    repo.commit("Redirect to the login page", {"web/app.ts": "a", "web/tests/login.spec.ts": "b"})
    repo.commit("Add up the prices", below("backend", FIX))
    assert init(workdir="backend").tickets == 1


def test_several_projects_are_listed_and_one_is_chosen_by_its_folder(bench, init, repo):
    sample = below("libs/shop/tests/data/app", TAX)
    repo.commit("Start", {**below("libs/shop", SHOP), **below("libs/sales tax", TAX), **sample})
    with pytest.raises(InputError) as error:
        init()
    assert str(error.value).splitlines() == [
        "The repo has 2 projects with tests. Choose one:",
        "  --workdir libs/shop  (python, 3 test files)",
        "  --workdir 'libs/sales tax'  (python, 1 test file)",
    ]
    for wrong in ("libs/gone", "../x", "/libs/shop"):
        with pytest.raises(InputError, match=r"(?s)no such folder.*--workdir libs/shop"):
            init(workdir=wrong)
    assert not bench.workspace.repos.exists()

    out = run_in(bench.root, "init", repo.path, "--no-check", "--workdir", "./libs/shop/").out
    assert "--workdir 'libs/sales tax'" in out
    paths = PathClassifier(init().config)
    assert paths.is_test("libs/sales tax/tests/test_tax.py")
    assert not paths.is_test_module("libs/sales tax/tests/test_tax.py")
    with pytest.raises(InputError, match="another project"):
        init(workdir="libs/sales tax")


def test_the_roots_project_is_taken_and_the_others_are_named(init, repo):
    repo.commit("Start", {**SHOP, **below("web", package_json())})
    done = init()
    assert (done.config.language, done.config.workdir) == ("python", ".")
    assert "--workdir web  (node, 1 test file)" in "\n".join(done.notes)


def test_a_config_that_installs_no_project_says_so(init, repo):
    repo.commit("Start", {**below("src", PACKAGE), "tests/test_cart.py": TEST})
    done = init()
    assert "and not the project itself" in "\n".join(done.notes)
    assert done.config.container_env == {"PYTHONPATH": "src"}


@pytest.mark.parametrize(
    ("source", "root"),
    [
        ("{path = '../tax'}", {}),
        ("{workspace = true}", {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']"}),
    ],
)
def test_a_package_of_the_same_repo_never_comes_from_an_index(init, repo, source, root):
    needs = f"[dependency-groups]\ntest = ['Tax[eu]', 'six']\n[tool.uv.sources]\ntax = {source}"
    shop = {**SHOP, **project("shop", needs)}
    repo.commit("Start", {**root, **below("libs/shop", shop), **below("libs/tax", TAX)})
    config = init(workdir="libs/shop").config
    assert shlex.split(config.install[0])[3:] == ["-e", ".", "-e", "../tax[eu]", "pytest", "six"]
    assert "/libs/tax/pyproject.toml" in config.install_inputs


def test_a_package_of_the_same_repo_is_installed_only_at_commits_that_have_it(init, repo):
    repo.commit("Start", {**SHOP, **project("shop"), "tax/notes.txt": "To be a package"})
    older = repo.commit("Add up", {**FIX, "shop/cart.py": "", "tests/test_cart.py": "# Sums"})
    needs = "[dependency-groups]\ntest = ['tax[eu]']\n[tool.uv.sources]\ntax = {path = 'tax'}"
    newer = repo.commit("Add tax", {**project("shop", needs), **below("tax", TAX)})
    [line] = init().config.install
    for commit, words in ((newer, "-e . -e ./tax[eu] pytest"), (older, "-e . pytest")):
        repo.git("checkout", "--quiet", "--force", commit)
        shown = subprocess.check_output(f"echo {line}", shell=True, cwd=repo.path, text=True)
        assert shown == f"uv pip install {words}\n"


def test_a_uv_workspace_with_one_pytest_set_up_is_one_project(detect):
    root = (
        "[tool.uv.workspace]\nmembers = ['libs/*']\n[tool.pytest.ini_options]\nxfail_strict = true"
    )
    config = detect({"pyproject.toml": root, **below("libs/shop", SHOP), **below("libs/tax", TAX)})
    assert config.workdir == "."
    assert config.install == ("uv pip install -e ./libs/shop -e ./libs/tax pytest",)


def test_a_workspace_that_tests_its_members_takes_their_test_packages_and_folders(detect):
    root = (
        "[tool.uv.workspace]\nmembers = ['tax']\n"
        "[tool.pytest.ini_options]\ntestpaths = ['tax/testing_tax', 'tax/src']"
    )
    member = project("tax", "[dependency-groups]\ntest = ['pytest-timeout']")
    member |= {"src/tax.py": "", "testing_tax/test_tax.py": TEST}
    config = detect({"pyproject.toml": root, **below("tax", member)})
    assert config.install == ("uv pip install -e ./tax pytest pytest-timeout",)
    assert config.test_patterns == ("/tax/testing_tax/",)


def test_a_pnpm_member_is_installed_at_the_root_and_has_its_siblings_built(detect):
    root = {"pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "package.json": "{}", ".nvmrc": "24"}
    member = package_json(
        name="web", scripts={"test": "vitest"}, dependencies={"ui": "workspace:*"}
    )
    config = detect({**root, **below("apps/web", member)})
    assert (config.workdir, config.toolchain) == ("apps/web", ("node:24-slim",))
    assert config.install[-1] == "cd ../.. && pnpm install"
    assert config.build == ("pnpm --filter 'web^...' --if-present run build",)
    assert '$PWD/../../node_modules/.bin:$PATH" vitest run' in config.test_command


def test_a_cargo_workspace_is_tested_whole_or_by_member(init, repo):
    crate = {"Cargo.toml": "[package]", "src/lib.rs": "", "tests/api.rs": ""}
    root = {"Cargo.toml": "[workspace]", "rust-toolchain.toml": '[toolchain]\nchannel = "1.85"'}
    repo.commit("Start", {**root, **below("crates/a", crate), **below("crates/b", crate)})
    assert "--workspace" in init().config.test_command
    member = init(workdir="crates/b", force=True).config
    assert "--workspace" not in member.test_command
    assert member.toolchain == ("rust:1.85",)


def test_the_docs_arm_is_todays_agent_docs(init, repo):
    repo.commit("Start", SHOP)
    tip = repo.commit("Add a guide", {"AGENTS.md": "Run pytest.\n"})
    assert init().config.arms["docs"].at == tip
