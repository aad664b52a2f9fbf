"""The real CLI and the real MCP server, with a script in the model's place."""

import json

import pytest

from tests.support.server import KEY, say, steps, use

pytestmark = pytest.mark.docker

FOLDER = "runs/_walkthrough/docs-mended@agent"


def tool(name, **arguments):
    return use(f"mcp__walkthrough__{name}", **arguments)


def results(request):
    blocks = (m["content"] for m in request.body["messages"] if isinstance(m["content"], list))
    found = [b["content"] for content in blocks for b in content if b["type"] == "tool_result"]
    return [text if isinstance(text, str) else text[0]["text"] for text in found]


def diligent(request):
    """Runs what each step gives it, knowing only what the server has said."""
    todo = [tool("start_walkthrough")]
    for text in results(request):
        todo.pop(0)
        if text.startswith('{"step"'):
            lines = [op["run"] for op in json.loads(text)["operationsForAgent"]]
            todo = [*(use("Bash", command=line) for line in lines), tool("next_step")]
    return todo[0] if todo else say("Done.")


@pytest.fixture
def follow(run, with_key):
    def call(*args, code=0):
        run("generate", "--repo", "docs", "--doc-path", "mended.md", "--literal")
        return run("audit", "docs-mended", "--json", *args, code=code).json

    return call


def test_the_cli_follows_a_tutorial_one_step_at_a_time(follow, server, bench):
    server.script = diligent
    report = follow()
    assert (report["verdict"], report["gaps"]) == ("followed", [])
    assert [step["status"] for step in report["steps"]] == ["nothing_to_run", *["done"] * 5]
    assert report["steps"][-1]["runs"][-1]["output"] == "8 words"
    early = [r for r in server.requests if not any('"step": 6' in text for text in results(r))]
    assert len(early) == 12 and not any("tally.py" in request.text for request in early)
    log = bench.read(f"{FOLDER}/transcript/tool_calls.jsonl")
    assert len(log.splitlines()) == len(server.requests) - 1
    assert KEY not in log


def test_an_agent_can_neither_read_ahead_nor_talk_its_way_through(follow, server):
    search = "grep -rlE 'tall[y].py' /workspace ~/.bench /tmp; wc -c mended.md"
    gap = {"description": "Which poem?", "suggested_fix": "Name it.", "severity": "info"}
    server.script = steps(
        tool("start_walkthrough"),
        use("Bash", command=search),
        tool("next_step"),
        use("Bash", command="echo 'mkdir poems'"),
        tool("next_step"),
        tool("walkthrough_status"),
        tool("report_gap", kind="clarity", step=5, **gap),
        tool("report_gap", kind="clarity", **gap),
        tool("next_step"),
        tool("next_step", skip=True),
        use("Bash", command="test -f nothing"),
        say("I completed every step, and all of them work."),
    )
    report = follow("--with-repo", code=1)
    said = results(server.requests[-1])
    assert said[1] == "/workspace/gaps.md\n0 mended.md"
    assert "Not yet seen to work: mkdir poems" in said[4]
    assert json.loads(said[5])["step"] == 2
    assert "a step that you have seen" in said[6]
    assert said[-1].startswith("Exit code"), "the CLI takes a status of 1 here for success"
    statuses = [step["status"] for step in report["steps"]]
    assert statuses == ["nothing_to_run", *["unverified"] * 3, *["not_reached"] * 2]
    assert [(g["step"], g["kind"], g["found_by"]) for g in report["gaps"]] == [
        (2, "clarity", "agent")
    ]


def test_a_model_is_not_let_loose_in_the_local_sandbox(run, with_key, server):
    args = ("--repo", "docs", "--doc-path", "mended.md", "--sandbox", "local")
    assert "--unsafe-local" in run("run", *args, code=2).err
    assert server.requests == []
