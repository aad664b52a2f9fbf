"""Node projects: npm, pnpm or Yarn, tested with Vitest, Jest, Mocha or Node's own runner."""

import re
import shlex
from collections.abc import Iterator

from benchmark.onboarding.proposal import Evidence, Proposal, folders_of
from benchmark.onboarding.survey import Data, Survey

_DEFAULT_VERSION = 22
_OLDEST_VERSION = 20  # The first whose runner writes JUnit XML.
_GLOBAL = 'npm install --global --prefix "$HOME/.local"'
_RUNNERS = {
    "vitest": "node_modules/.bin/vitest run {options} --reporter=default --reporter=junit "
    "--outputFile.junit={report} {test_files}",
    "jest": "JEST_JUNIT_OUTPUT_FILE={report} JEST_JUNIT_CLASSNAME='{filepath}' "
    "JEST_JUNIT_TITLE='{classname} {title}' node_modules/.bin/jest {options} --reporters=default "
    '--reporters="$HOME/.local/lib/node_modules/jest-junit" --coverage=false '
    "--runTestsByPath {test_files}",
    "mocha": "node_modules/.bin/mocha {options} --no-bail --exit --reporter xunit "
    "--reporter-option output={report} {test_files}",
    "node": "node {options} --test --test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination={report} {test_files}",
}
# The options of a `test` script that decide how files load.
_LOADING = re.compile(
    r"(?<!\S)(?:(?:-r|--require|--import|--loader|--config|--ui)[ =]\S+"
    r"|--experimental-(?!test-cov)\S+)"
)
_SCRIPTS = ("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx")


def propose(evidence: Evidence) -> list[Proposal]:
    tip = evidence.tip
    package = tip.json("package.json")
    runner, script = _runner(package)
    install, manager = _install(tip, package)
    options = " ".join(shlex.join(found.split()) for found in _LOADING.findall(script))
    command = _RUNNERS[runner].replace(" {options}", f" {options}".rstrip())
    env = {name: value.strip("'\"") for name, value in _assignments(script)}
    if "--experimental-vm-modules" in script and runner == "jest":
        command = command.replace(" --experimental-vm-modules", "")
        env["NODE_OPTIONS"] = "--experimental-vm-modules"
    if ".yarnrc.yml" in tip:
        env["YARN_NODE_LINKER"] = "node-modules"
    entry = package["main"].text.removeprefix("./")
    generated = entry and not any(path.startswith(entry) for path in tip.tree)
    test_patterns, run_patterns = _layout(tip)
    return [
        Proposal(
            language="node",
            toolchain=[f"node:{_version(tip, package)}-slim"],
            install=[*install, *([f"{_GLOBAL} jest-junit"] if runner == "jest" else [])],
            build=["npm run build"] if generated and package["scripts"]["build"] else (),
            container_env=env,
            test_command=command,
            test_patterns=test_patterns,
            run_patterns=run_patterns,
            reasons={
                "install": f"The repo uses {manager}.",
                "test_command": ""
                if script
                else "No script in package.json names a test runner "
                "that is known here, so check this line.",
            },
        )
    ]


def _runner(package: Data) -> tuple[str, str]:
    """The runner, and the script that starts it."""
    scripts = sorted(package["scripts"].items(), key=lambda item: not item[0].startswith("test"))
    for _, script in scripts:
        for part in script.text.split("&&"):
            if found := re.search(r"\b(vitest|jest|mocha)\b|\b(?:node|tsx)\b.* --test\b", part):
                return found[1] or "node", re.sub(r"^\s*tsx ", "--import tsx ", part)
    return next((name for name in _RUNNERS if package["devDependencies"][name]), "node"), ""


def _assignments(script: str) -> Iterator[tuple[str, str]]:
    yield from re.findall(r"""(?<!\S)([A-Z][A-Z_]+)=("[^"$]*"|'[^']*'|[^\s$"']+)(?!\S)""", script)


def _install(tip: Survey, package: Data) -> tuple[list[str], str]:
    named, _, version = package["packageManager"].text.partition("+")[0].partition("@")
    if named == "pnpm" or "pnpm-lock.yaml" in tip:
        lock = re.search(r"lockfileVersion: '?(\d+)", tip.text("pnpm-lock.yaml"))
        version = version or {"5": "7", "6": "8"}.get(lock[1] if lock else "", "10")
        return [f"{_GLOBAL} {shlex.quote(f'pnpm@{version}')}", "pnpm install"], "pnpm"
    if ".yarnrc.yml" in tip:
        return [f"{_GLOBAL} corepack", "yarn install"], "Yarn 2 or later"
    if named == "yarn" or "yarn.lock" in tip:
        return [f"command -v yarn || {_GLOBAL} yarn@1", "yarn install --frozen-lockfile"], "Yarn 1"
    flags = "--no-audit --no-fund"
    return [
        f"if [ -f package-lock.json ]; then npm ci {flags}; else npm install {flags}; fi"
    ], "npm"


def _version(tip: Survey, package: Data) -> int:
    if pinned := re.match(r"\s*v?(\d+)", tip.text(".nvmrc") or tip.text(".node-version")):
        return max(int(pinned[1]), _OLDEST_VERSION)
    least = re.search(r"\d+", package["engines"]["node"].text)
    return max(int(least[0]) if least else 0, _DEFAULT_VERSION)


def _layout(tip: Survey) -> tuple[list[str], list[str]]:
    scripts = tip.own(*(f"*.{ending}" for ending in _SCRIPTS))
    folders = folders_of(scripts, ("test", "tests", "__tests__", "spec"))
    marked = [
        name
        for mark in ("*.test", "*.spec", "*_test", "*-test", "test")
        for ending in _SCRIPTS
        if tip.own(name := f"{mark}.{ending}")
    ]
    snapshots = ["__snapshots__/"] if tip.own("__snapshots__/") else []
    endings = sorted({path.rpartition(".")[2] for path in set(scripts) & {*tip.matching(*folders)}})
    helpers = ("fixtures", "support", "helpers", "utils")
    unmarked = [*(f"*.{ending}" for ending in endings), *(f"!**/{name}/**" for name in helpers)]
    return [*folders, *marked, *snapshots], marked or unmarked
