"""`bench grade --judge`, from trials to the report."""

import json

from benchmark.judge.patches import patch_submission
from tests.judge.scripts import asked, favourable, judge
from tests.support import dials
from tests.support.server import fail

# Only the docs arm has AGENTS.md. The other arm's change is plausible, and fails the tests.
AGENT = f"if [ -f AGENTS.md ]; then {dials.FIX}; else echo mended > dials/0; fi"


def test_patches_are_judged_blind_once_and_never_change_a_grade(bench, repo, server, cli):
    agent = {"kind": "command", "command": AGENT, "model": dials.PRICED_MODEL}
    dials.ready(bench, repo, tickets=2, agent=agent)
    cli("run", "--repeats", 2, "--unsafe-local")
    grades = dials.grades(bench)
    assert sorted(grades.values()) == ["failed"] * 4 + ["passed"] * 4

    outage = fail(400, "invalid_request_error")
    server.script = lambda r: outage if "fixed 1" in r.text else judge(favourable)(r)
    assert "failed on 1 review" in cli("grade", "--judge", code=1).err
    first = [request for request in server.requests if "fixed 1" not in request.text]
    server.requests.clear()
    server.script = judge(favourable)
    cli("grade", "--judge")
    # Eight trials hold four different patches.
    assert (len(first), len(server.requests)) == (3, 1)
    for request in (*first, *server.requests):
        shown = json.dumps(asked(request))
        assert not any(word in shown for word in ("baseline", "docs", "passed", "failed", "tests/"))

    assert dials.grades(bench) == grades
    assert all(bench.load(f"runs/shop/{trial}/judge.json")["approved"] for trial in grades)
    assert len(bench.read("runs/shop/_judge/ledger.jsonl").splitlines()) == 4
    assert not (bench.root / "runs/shop/ledger.jsonl").exists()
    cli("report")
    assert "agrees with the tests on 4 of 8 trials" in bench.read("RESULTS-shop.md")

    bench.write({"tickets/shop.json": bench.read("tickets/shop.json").replace("broken", "odd")})
    assert "as the agent was given it" in cli("grade", "--judge", code=2).err


def test_a_patch_is_cut_at_its_files_and_loses_nothing():
    patch = (
        b"diff --git a/a b.py b/a b.py\n+diff --git a/x b/x\n+\xff\n"
        b'diff --git "a/caf\\303\\251" "b/caf\\303\\251"\n+1\n'
    )
    items = patch_submission("Fix it.", patch).evidence.items
    assert [item.path for item in items] == ["a b.py", "caf\\303\\251"]
    assert "".join(item.text for item in items) == patch.decode(errors="backslashreplace")


def test_a_late_price_reaches_the_cost_of_judging(bench, repo, server, cli):
    dials.ready(bench, repo, tickets=1)
    cli("run")
    server.script = judge(favourable)
    cli("grade", "--judge", "--model", "unlisted")
    bench.write({"prices.yaml": "unlisted: {input: 1000, output: 0}"})
    cli("report")
    assert "Its own cost: $1.00." in bench.read("RESULTS-shop.md").replace("\\", "")
