"""From `bench build-wiki` to a result, against the scripted server."""

from tests.support.dials import FIX, REPLY_COST, ask, grades, ready

PAGE = "Each dial is a file of its own."
WRITE = f"mkdir wiki tests; echo {PAGE} | tee wiki/index.md tests/README.md"
FOLLOW = f"if grep -qs wiki/index.md AGENTS.md && grep -q Each wiki/index.md; then {FIX}; fi"


def test_a_built_wiki_is_the_docs_arm_of_the_next_run(bench, repo, server, with_key):
    tickets = ready(bench, repo, agent=ask(then=WRITE))
    [made] = bench("build-wiki", "--unsafe-local", "--json").json["wikis"]
    assert made["cost_usd"] == REPLY_COST

    bench.configure(agent=ask(then=FOLLOW))
    bench("run", "--unsafe-local")
    assert grades(bench) == {
        f"{ticket.id}/{arm}": outcome
        for ticket in tickets
        for arm, outcome in (("baseline", "failed"), ("docs", "passed"))
    }
    assert len(server.requests) == 1 + 4
    assert made["wiki_commit"][:10] in bench.read("RESULTS.md")
