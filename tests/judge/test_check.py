"""`collect` and `check`, on a real repo."""

import json
import threading

import jsonschema
import pytest

from tests.judge.scripts import asked, favourable, form, hostile, judge
from tests.support.server import fail, say

SECRET = "marker_of_private_code"
TERMS = ("--request", "Cap the volume at 100.", "--criterion", "Nothing above 100 is returned.")


@pytest.fixture
def change(repo, bench):
    repo.commit("Start", {"app.py": "def cap(n):\n    return n\n", "test_app.py": "assert 1\n"})
    repo.git("switch", "--quiet", "-c", "work")
    repo.commit("Cap", {"app.py": f"def cap(n):\n    return min(n, 100)  # {SECRET}\n"})
    bench.write({"run.log": "cap(101) == 100\n"})
    return repo


@pytest.fixture
def collect(run, change):
    def call(*args, code=0):
        evidence = ("--behavior", "run.log", "--test", "./test_app.py", "--job", "tests=success")
        return run(
            "collect", "main..work", "in", "--repo", change.path, *evidence, *args, code=code
        )

    return call


@pytest.fixture
def check(run, change, collect, server):
    collect(*TERMS)
    server.script = judge(favourable)
    return lambda *args, code=0: run("check", "in", "--repo", change.path, *args, code=code)


def rules(outcome):
    return [denial["rule"] for denial in outcome.json["gate"]]


def test_an_approval_keeps_its_answers_and_quotes_no_evidence(check, server, bench):
    review = check("--json", "--model", "claude-sonnet-4-5").json
    [folder] = (bench.root / "runs/_judge").iterdir()
    kept = json.loads((folder / review["raw_answers"][0]).read_text())
    assert (review["outcome"], review["probability_source"]) == ("approved", "stated")
    assert (kept["model"], kept["probability_source"]) == ("claude-sonnet-4-5", "stated")
    assert json.loads(kept["raw"]) == form(server.requests[0], favourable)
    assert SECRET in server.requests[0].text
    assert not any(SECRET in (folder / name).read_text() for name in ("report.json", "index.html"))


def test_a_denial_is_not_asked_again_even_after_an_empty_commit(check, collect, change, server):
    server.script = judge(hostile)
    assert "violated" in check(code=1).out
    server.script = judge(favourable)
    change.commit("Try again", {})
    collect()
    assert "stored answers stand" in check(code=1).err
    assert len(server.requests) == 1


def test_thresholds_apply_to_the_stored_answer(check, server):
    server.script = judge(favourable, 0.85)
    assert "below threshold" in check(code=1).out
    check("--min-probability", "0.85", "--min-confidence", "0.7")
    assert len(server.requests) == 1


def first(topic, **changes):
    return lambda answers: answers[topic][0].update(changes)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda answers: answers["coverage"].pop(),
        lambda answers: answers["coverage"].append(answers["coverage"][0]),
        lambda answers: answers.update({SECRET: 1}),
        first("criterion", id=SECRET),
        first("criterion", satisfied="0.96"),
        first("criterion", violated=0.5),
        first("criterion", satisfied=1.5, violated=-0.52),
        first("criterion", satisfied=float("nan")),
    ],
)
def test_a_malformed_answer_is_an_error_and_is_final(check, server, spoil):
    def script(request):
        answers = form(request, favourable)
        spoil(answers)
        return say(json.dumps(answers))

    server.script = script
    for outcome in (check("--json", code=1), check("--json", code=1)):
        assert outcome.json["outcome"] == "error"
        assert SECRET not in outcome.out
    assert len(server.requests) == 1


def test_a_failed_request_is_an_error_that_can_be_asked_later(check, server):
    server.script = lambda _: fail(400, "invalid_request_error")
    assert check("--json", code=1).json["outcome"] == "error"
    server.script = judge(favourable)
    check()


def test_a_spent_budget_is_no_approval(check):
    budget = ("--model", "claude-sonnet-4-5", "--budget-usd", 1e-6)
    assert "no verdict" in check("--strategy", "per-question", *budget, code=1).err


def test_questions_go_four_at_a_time_each_with_all_the_evidence(check, server):
    together, lock, flying, peak = threading.Barrier(4, timeout=60), threading.Lock(), [], []

    def script(request):
        with lock:
            flying.append(request)
            peak.append(len(flying))
            early = len(peak) <= 4
        if early:
            together.wait()
        with lock:
            flying.remove(request)
        return judge(favourable)(request)

    server.script = script
    check("--strategy", "per-question")
    documents = [asked(request) for request in server.requests]
    assert (len(documents), max(peak)) == (6, 4)
    assert {(len(d["questions"]), len(d["material"]["evidence"])) for d in documents} == {(1, 3)}


def test_a_review_past_its_deadline_is_an_error(check):
    assert "did not answer within" in check("--timeout", 1e-9, "--json", code=1).json["error"]


def test_later_commits_and_edits_are_denied_with_no_credential(
    check, collect, change, bench, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    change.commit("More", {"billing.py": "FEE = 9\n"})
    assert set(rules(check("--json", code=1))) == {"stale"}
    collect()
    assert rules(check("--json", code=1)) == ["unmapped"]
    terms = bench.load("in/change.json")
    terms["files"].append({"path": "billing.py", "criteria": ["C1"]})
    bench.write({"in/change.json": json.dumps(terms)})
    digest = collect("--json").json["contract"]
    assert rules(check("--json", code=1)) == ["contract"]
    assert "No model credential" in check("--contract", digest, code=2).err


def test_a_trusted_digest_overrules_the_authors_file(check, collect):
    reviewed = collect("--json").json["contract"]
    collect("--request", "Anything.", "--criterion", "It exists.")
    assert rules(check("--contract", reviewed, "--json", code=1)) == ["contract"]
    check("--contract", "", code=2)


def test_collect_takes_odd_names_and_only_the_branchs_own_changes(collect, change, bench, run):
    names = ["a b.py", ":(x)*.py", "naïve.bin", "caf\udce9.py"]
    change.commit("Odd", dict.fromkeys(names, b"\0hidden\xff\n"))
    change.git("switch", "--quiet", "main")
    change.commit("Elsewhere", {"other.py": "x = 1\n"})
    collect(*TERMS, "--map", "*.py=c1")
    evidence = bench.load("in/evidence.json")
    diffs = {i["path"]: i["text"] for i in evidence["items"] if i["kind"] == "diff"}
    assert sorted(diffs) == [":(x)*.py", "a b.py", "app.py", "caf\\xe9.py", "naïve.bin"]
    assert all(text.count("diff --git") == 1 for text in diffs.values())
    assert "hidden" in diffs["naïve.bin"]
    assert [f["path"] for f in bench.load("in/change.json")["files"] if not f["criteria"]] == [
        "naïve.bin"
    ]
    for name in ("task", "change", "evidence", "ci", "contract"):
        jsonschema.validate(bench.load(f"in/{name}.json"), run("schema", name).json)


def test_a_submodule_that_git_is_told_to_ignore_is_still_a_change(collect, change, bench):
    change.commit("Ignore", {".gitmodules": '[submodule "lib"]\npath = lib\nignore = all\n'})
    change.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    change.git("commit", "--quiet", "-m", "Move the submodule")
    collect(*TERMS)
    assert any("1" * 40 in item["text"] for item in bench.load("in/evidence.json")["items"])


def test_a_failed_job_outside_the_contract_is_pointed_out(collect):
    collect(*TERMS)
    assert "`lint` (failure) is not required" in collect("--job", "lint=failure").out


def test_a_github_run_is_bound_to_its_own_commit(collect, bench):
    jobs = [{"name": "lint", "conclusion": "", "steps": []}]
    bench.write({"gh.json": json.dumps({"headSha": "a" * 40, "jobs": jobs})})
    assert rules(collect(*TERMS, "--github-run", "gh.json", "--json")) == ["stale", "ci"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "needs --request"),
        ((*TERMS, *("--criterion", "x") * 20), "1 to 20"),
        ((*TERMS, "--map", "*.py=C7"), "the criteria are C1"),
        ((*TERMS, "--code", "gone.py"), "has no such file"),
        ((*TERMS, "--job", "tests"), "NAME=CONCLUSION"),
    ],
)
def test_collect_refuses_bad_input_and_writes_nothing(collect, bench, args, message):
    assert message in collect(*args, code=2).err
    assert not (bench.root / "in").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"criteria": []}', "`criteria`: is empty"),
        ('{"critera": []}', "Did you mean `criteria`?"),
        ('{"criteria": [{"id": "C1"}]}', "`criteria[0].text`: is required"),
        ('{\n"criteria": [],,\n}', "task.json:2: not valid JSON"),
        ('{"criteria": [], "criteria": []}', "sets `criteria` 2 times"),
        ("\n", "task.json is empty"),
        ("```json\n{}\n```", "Markdown fence"),
        ('{"schema_version": 2}', "Upgrade bench"),
        (json.dumps({"criteria": [{"id": "C1", "text": "x"}] * 2}), "2 criteria are named `C1`"),
        (json.dumps({"criteria": [{"id": f"C{n}", "text": "x"} for n in range(21)]}), "is 20"),
    ],
)
def test_a_bad_file_is_explained(check, bench, text, message):
    bench.write({"in/task.json": text})
    assert message in check(code=2).err


def test_saving_the_contract_another_way_does_not_change_it(check, bench):
    text = json.dumps(bench.load("in/task.json"), indent="\t").replace("\n", "\r\n")
    bench.write({"in/task.json": text.encode("utf-16")})
    check()
