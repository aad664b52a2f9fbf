"""`bench tickets`, and which tickets `statements: fair` runs."""

import pytest

from tests.support import dials
from tests.support.inline import inline

REPORT = "Dials show nothing\n\nA dial stays broken when the shop opens, and should read as fixed."


@pytest.fixture
def tickets(bench):
    return inline(bench, "tickets")


@pytest.fixture
def ticket(shop):
    shop.fix("Fix it")
    return shop.mine(statements="fair").tickets[0]


def test_tickets_are_listed_and_shown_with_their_class(tickets, ticket):
    assert f"{ticket.id} {ticket.merged_at[:10]} too thin not calibrated Fix it" in " ".join(
        tickets().out.split()
    )
    [listing] = tickets("list", "--class", "fair", "--json").json["repos"]
    assert (listing["tickets"], listing["fairness"]["too_thin"]) == ([], 1)
    assert "too thin (it names a topic" in tickets("show", ticket.id[:4].upper()).out
    assert tickets("show", ticket.fix_commit, "--json").json["ticket"]["title"] == "Fix it"


@pytest.mark.parametrize("way", ["flags", "file", "editor", "by hand"])
def test_an_edit_is_graded_and_survives_mining_again(
    tickets, ticket, shop, bench, monkeypatch, way
):
    title, body = REPORT.split("\n\n")
    (bench.root / "new.md").write_text(REPORT.replace("\n", "\r\n"), "utf-16")
    bench.write({"typed.md": REPORT})
    monkeypatch.setenv("VISUAL", "cp typed.md")
    if way == "by hand":
        shop.shelf.save([ticket.replace(title=title, body=body)])
    else:
        flags = {"flags": ("--title", title, "--body", body), "file": ("--file", "new.md")}
        assert ": fair." in tickets("edit", ticket.id, *flags.get(way, ())).out
    [kept] = shop.mine().tickets
    assert (kept.statement, kept.statement_source, kept.statement_class) == (
        REPORT,
        "curated",
        "fair",
    )


def test_an_exclusion_survives_mining_again_and_can_be_undone(tickets, ticket, shop):
    tickets("exclude", ticket.id, "--reason", "needs a printer")
    [kept] = shop.mine().tickets
    assert (kept.excluded, kept.excluded_by_user) == ("needs a printer", True)
    tickets("include", ticket.id)
    assert shop.shelf.load() == (ticket,)
    shop.admit(excluded="flaky", fail_to_pass=())
    assert "Calibration excluded" in tickets("include", ticket.id, code=2).err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("show", "nothing"), "There is no ticket `nothing`"),
        (("exclude", "ID", "nothing"), "There is no ticket `nothing`"),
        (("edit", "ID", "--title", " "), "cannot be empty"),
        (("edit", "ID", "--file", "absent.md"), "Cannot read"),
        (("edit", "ID", "--body", "x" * 20_001), "over 20,000 characters"),
    ],
)
def test_bad_input_changes_nothing(tickets, ticket, shop, args, message):
    assert message in tickets(*(ticket.id if a == "ID" else a for a in args), code=2).err
    assert shop.shelf.load() == (ticket,)


def test_calibration_takes_fair_tickets_first(bench, repo, tickets):
    dials.ready(bench, repo, tickets=2)
    bench.configure(statements="fair")
    _, older = (ticket["id"] for ticket in bench.load("tickets/shop.json")["tickets"])
    tickets("edit", older, "--body", REPORT)
    log = inline(bench)("calibrate", "--force", "--target", 1, "--workers", 1).err
    assert f"[1/2] {older} admitted" in log


@pytest.mark.parametrize(
    ("statements", "step"), [("fair", "mine --repo shop --rewrite"), ("any", "run --batch 10")]
)
def test_too_few_fair_tickets_are_to_be_rewritten_before_a_run(bench, repo, statements, step):
    dials.ready(bench, repo, tickets=2)
    bench.configure(statements=statements)
    assert f"Next: bench {step}," in inline(bench)("mine").out


def test_only_fair_tickets_are_run_and_their_statements_then_stay(bench, repo, tickets):
    cli = inline(bench)
    dials.ready(bench, repo, tickets=2, agent={"kind": "command", "command": dials.FIX})
    bench.configure(statements="fair")
    first, second = (ticket["id"] for ticket in bench.load("tickets/shop.json")["tickets"])
    assert "--rewrite" in cli("run", code=2).err
    tickets("edit", first, "--body", REPORT)
    assert "Fairness: 1 fair, 1 too thin" in cli("plan").out
    cli("run")
    experiment = bench.load("runs/shop/experiment.json")
    assert [planned["id"] for planned in experiment["plan"]["queue"]] == [first]
    assert [(each["ticket"], each["kind"]) for each in experiment["left_out"]] == [
        (second, "unfair")
    ]
    assert "An experiment has begun" in tickets("edit", first, "--body", "x", code=2).err
    tickets("edit", second, "--body", REPORT)
    cli("run")
    assert len(bench.load("runs/shop/experiment.json")["plan"]["queue"]) == 2


def test_a_control_runs_every_ticket_when_none_is_fair(bench, repo):
    dials.ready(bench, repo, tickets=2)
    bench.configure(statements="fair")
    assert "A control reads no statement" in inline(bench)("run", "--agent", "oracle").err
    assert len(bench.load("runs/shop/experiment.json")["plan"]["queue"]) == 2
