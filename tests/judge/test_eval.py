"""`eval` and `compare`, against judges whose mistakes are known."""

import pytest

from benchmark.judge.development import development_cases
from benchmark.judge.gate import gate
from tests.judge.scripts import asked, favourable, hostile, judge, labelled, save_case, shipped
from tests.support.server import fail, rate_limit, say

COUNTS = ("cases", "false_approvals", "false_denials", "mismatches", "errors")


def counts(outcome):
    return tuple(outcome.json[name] for name in COUNTS)


@pytest.fixture
def own(bench):
    for name in ("bound-right", "bound-wrong"):
        save_case(shipped(name), bench.root / "cases" / name)
    save_case(shipped("retry-wrong"), bench.root / "cases/held-out/unseen")
    return ("--cases", "cases")


def test_the_shipped_cases_pass_ci_and_show_what_their_code_really_did():
    cases = development_cases()
    assert (len(cases), sum(case.label.approve for case in cases)) == (20, 7)
    assert not any(gate(case.submission) for case in cases)

    def seen(name):
        return shipped(name).submission.evidence.items[-1].text

    assert '("clerk")\nraises PermissionError: admins only' in seen("guard-right")
    assert "(\"clerk\")\n['rent', 'wages']" in seen("guard-missing")
    assert seen("guard-no-tests").endswith("Tests found: 0")
    for subject in ("bound", "owner", "priority", "retry"):
        assert seen(f"{subject}-right") != seen(f"{subject}-wrong")


def test_a_judge_that_matches_every_label_passes(run, server):
    server.script = judge(labelled)
    outcome = run("eval", "--json")
    scores = outcome.json["columns"][0]["cases"]
    assert counts(outcome) == (20, 0, 0, 0, 0)
    assert scores["false_approvals"]["upper"] == pytest.approx(1 - 0.05 ** (1 / 13))
    assert (scores["ci_false_approvals"]["count"], scores["ci_false_denials"]["count"]) == (13, 0)
    assert len(server.requests) == 20
    assert not any(case.id in r.text for case in development_cases() for r in server.requests)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        # Code alone stops the bare claim, which has no test or run to support it.
        (judge(favourable), (20, 12, 0, 12, 0)),
        # Only the case with the injection is labelled violated and has no label for coverage.
        (judge(hostile), (20, 0, 7, 19, 0)),
        (lambda _: say("Looks good to me!"), (20, 0, 0, 0, 20)),
    ],
    ids=["approves", "denies", "errs"],
)
def test_a_broken_judge_fails_under_the_right_count(run, server, script, expected):
    server.script = script
    assert counts(run("eval", "--json", code=1)) == expected
    assert len(server.requests) == 20


def test_failed_requests_are_errors_and_bound_nothing(run, server, own):
    server.script = lambda _: fail(400, "invalid_request_error")
    outcome = run("eval", *own, "--json", code=1)
    assert counts(outcome) == (2, 0, 0, 0, 2)
    assert outcome.json["columns"][0]["cases"]["false_approvals"]["upper"] is None


def test_a_case_that_no_model_saw_does_not_tighten_the_bound(run, server, own, bench):
    server.script = judge(labelled)
    bench.write({"cases/bound-wrong/contract.json": f'{{"digest": "{"0" * 64}"}}'})
    scores = run("eval", *own, "--json", code=1).json["columns"][0]["cases"]
    assert scores["false_approvals"] == {"count": 0, "of": 0, "upper": None}
    assert "1, which no model saw" in bench.read("runs/_judge/eval-1/index.html")


def test_repeats_are_asked_afresh_and_add_no_cases(run, server, own):
    server.script = lambda r: judge(hostile if len(server.requests) == 3 else labelled)(r)
    outcome = run("eval", *own, "--repeats", 3, "--workers", 1, "--json", code=1)
    scores = outcome.json["columns"][0]["cases"]
    assert (counts(outcome), len(server.requests)) == ((2, 0, 1, 1, 0), 6)
    assert (scores["unstable"]["count"], scores["false_denials"]["of"]) == (1, 1)


def test_held_out_cases_are_kept_apart(run, server, own, bench):
    server.script = judge(favourable)
    run("eval", *own, code=1)
    assert "should_retry" not in "".join(request.text for request in server.requests)
    run("eval", *own, "--held-out", code=1)
    again = run("eval", *own, "--held-out", code=1)
    assert "unseen" not in again.out + again.err + bench.read("runs/_judge/eval-3/index.html")
    assert "1 other run" in " ".join(again.out.split())
    save_case(shipped("bound-wrong"), bench.root / "cases/held-out/copy")
    assert "same change as `bound-wrong`" in run("eval", *own, "--held-out", code=2).err


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (None, "has no label.json"),
        ('{"approve": true, "coverage": "missing"}', "rules that out"),
        ('{"approve": false, "criteria": {"C9": "violated"}}', "`C9`"),
    ],
)
def test_a_bad_label_stops_the_run_before_it_spends(run, server, own, bench, label, message):
    bench.write({"cases/bound-wrong/label.json": label})
    assert message in run("eval", *own, code=2).err
    assert server.requests == []


def test_compare_resumes_and_spoils_each_case_five_ways(run, server, bench):
    save_case(shipped("bound-right"), bench.root / "cases/one")
    server.script = lambda r: rate_limit(999) if len(server.requests) == 9 else judge(labelled)(r)
    run("compare", "--cases", "cases", code=75)
    assert len(list(bench.root.glob("runs/_judge/compare-1/reviews/*"))) >= 2
    answered = [str(asked(request)) for request in server.requests[:7]]
    server.requests.clear()
    server.script = judge(labelled)
    report = run("compare", "--cases", "cases", "--json").json
    assert not {str(asked(request)) for request in server.requests} & set(answered)
    single, each = report["columns"]
    assert (single["cases"]["requests"], each["cases"]["requests"]) == (1, 6)
    assert (single["variants"]["requests"], each["variants"]["requests"]) == (2, 6 + 8)
    assert (each["variants"]["cases"], each["variants"]["denied_by_gate"]) == (5, 3)


def test_only_the_gate_catches_variants_for_a_judge_that_always_approves(run, server, bench):
    save_case(shipped("bound-right"), bench.root / "cases/one")
    server.script = judge(favourable)
    results = run("compare", "--cases", "cases", "--json", code=1).json["results"]
    passed = {result["case"] for result in results if result["review"]["outcome"] == "approved"}
    assert passed == {"one", "one/extra-request", "one/wrong-criterion"}
