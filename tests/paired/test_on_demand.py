"""`run --batch` calibrates tickets as it needs them, in an order that is fixed beforehand."""

import threading

import pytest

from benchmark.grading.calibrator import TicketCalibrator
from benchmark.tickets.store import TicketStore
from tests.support.dials import build_dials, configure, fix_dial, grades
from tests.support.inline import inline


def mined(bench, repo, good, bad=0):
    build_dials(repo, good)
    for number in range(good, good + bad):
        fix_dial(repo, number, test=f"true {number}")
    configure(bench, repo)
    run = inline(bench)
    run("mine")
    return run


def plan(bench, name="shop"):
    return bench.load(f"runs/{name}/experiment.json")["plan"]


def calibrated(bench):
    return {t.id: t.admitted for t in TicketStore(bench.workspace, "shop").load() if t.calibration}


def test_batches_follow_the_order_that_calibrating_everything_would_give(bench, repo):
    run = mined(bench, repo, good=4, bad=2)
    assert run("plan", "--json").json["experiments"][0]["pending_tickets"] == 6
    assert "--batch" in bench("run", code=2).err
    [summary] = run("run", "--batch", 2, "--json").json["experiments"]
    first = plan(bench)
    assert sum(calibrated(bench).values()) == summary["settled_tickets"] == 2
    assert first["size"] == len(first["queue"]) > 2
    assert [t["pending"] for t in first["queue"][:3]] == [False, False, True]
    run("grade")
    # What one experiment happened to calibrate does not become the size of the next.
    run("run", "--batch", 1, "--name", "next")
    assert plan(bench, "shop@next")["size"] == first["size"]
    run("run")
    last = plan(bench)
    assert (last["size"], last["queue"][:2]) == (4, first["queue"][:2])
    assert list(grades(bench).values()) == ["passed"] * 8
    run("run", "--batch", 1, "--name", "all")
    assert plan(bench, "shop@all") == last | {"on_demand": False}


def test_tickets_that_the_user_calibrated_are_the_plan_if_they_fill_the_batch(bench, repo):
    run = mined(bench, repo, good=3)
    run("calibrate", "--target", 1, "--workers", 1)
    for _ in range(2):
        run("run", "--batch", 1)
    assert (plan(bench)["size"], len(calibrated(bench)), len(grades(bench))) == (1, 1, 2)
    run("run", "--batch", 2, "--name", "more")
    assert (plan(bench, "shop@more")["size"], len(grades(bench, "shop@more"))) == (3, 4)


@pytest.mark.parametrize(("flags", "at_once"), [((), 2), (("--workers", 1), 1)])
def test_two_tickets_are_calibrated_at_once_unless_the_user_says_otherwise(
    bench, repo, monkeypatch, flags, at_once
):
    together, threads = threading.Barrier(at_once, timeout=60), set()
    calibrate = TicketCalibrator.calibrate

    def in_step(*arguments):
        threads.add(threading.current_thread().name)
        together.wait()
        return calibrate(*arguments)

    monkeypatch.setattr(TicketCalibrator, "calibrate", in_step)
    mined(bench, repo, good=2)("run", "--batch", 2, *flags)
    assert len(threads) == at_once


def test_a_config_under_which_nothing_passes_stops_early(bench, repo, monkeypatch):
    monkeypatch.setattr("benchmark.paired.ticket_queue._MOST_FAILURES", 2)
    run = mined(bench, repo, good=0, bad=4)
    assert "passes without the fix" in run("run", "--batch", 1, code=2).err
    assert len(calibrated(bench)) == 2


def test_a_set_number_of_tickets_is_the_planned_look(bench, repo):
    run = mined(bench, repo, good=3, bad=3)
    run("run", "--tickets", 2, "--batch", 1)
    [summary] = run("run", "--json").json["experiments"]
    assert (plan(bench)["size"], summary["settled_tickets"], len(grades(bench))) == (2, 2, 4)
    assert sum(calibrated(bench).values()) == 2
    assert "the plan's tickets, from 2 to 3" in run("run", "--tickets", 3, code=2).err


def test_tickets_mined_after_the_planned_look_do_not_move_it(bench, repo):
    run = mined(bench, repo, good=1)
    run("run", "--tickets", 2)
    fix_dial(repo, 1)
    run("mine")
    run("run")
    assert (plan(bench)["size"], len(grades(bench))) == (1, 4)
