"""Calibrating a repo's tickets, and saving the results in its ticket file."""

import threading
from collections.abc import Collection
from dataclasses import dataclass

from benchmark.config import RepoConfig
from benchmark.engine import ExecutionEngine, NotMeasured
from benchmark.engine.checkpoint import checkpoints
from benchmark.grading.calibrator import TicketCalibrator
from benchmark.grading.environment import RepoGradingEnvironment
from benchmark.grading.grader import Grader
from benchmark.text import count
from benchmark.tickets import Ticket
from benchmark.tickets.store import TicketStore


@dataclass(frozen=True)
class CalibrationSummary:
    admitted: list[Ticket]
    excluded: list[Ticket]
    waiting: int
    """Tickets that are not calibrated for this config yet."""
    unmeasured: int


def calibrate(
    engine: ExecutionEngine,
    config: RepoConfig,
    target: int | None,
    force: bool,
    only: Collection[str] | None = None,
) -> CalibrationSummary:
    """Calibrate the tickets that need it, newest first, until `target` are admitted.

    With `only`, just the tickets of those ids. They share installs with those that may follow.
    """
    store = TicketStore(engine.workspace, config.id)
    with store.writing():
        tickets = {ticket.id: ticket for ticket in store.load()}
        environment = RepoGradingEnvironment(engine, config)
        environment.require_commits(tickets.values())
        grader = Grader(environment)
        todo = [
            ticket
            for ticket in tickets.values()
            if not ticket.excluded_by_user
            if force or not grader.is_calibrated(ticket) or environment.is_known_changed(ticket)
        ]
        if config.statements == "fair":  # Only those are run, so a target must be met by them.
            todo.sort(key=lambda ticket: ticket.statement_class != "fair")
        pending = {ticket.id for ticket in todo}
        settled = [ticket for ticket in tickets.values() if ticket.id not in pending]
        admitted = {ticket.id for ticket in settled if ticket.admitted}
        known = [ticket.calibration.install_commit for ticket in settled if ticket.calibration]
        chosen = [ticket for ticket in todo if only is None or ticket.id in only]
        install_commits = environment.install_commits(_may_follow(config, chosen, todo), known)
        calibrator = TicketCalibrator(environment, grader)
        with checkpoints(lambda: store.save(list(tickets.values()))) as changed:

            def work(ticket: Ticket) -> Ticket:
                result = calibrator.calibrate(ticket, install_commits[ticket.id], only is not None)
                tickets[ticket.id] = result
                pending.discard(ticket.id)
                if result.admitted:
                    admitted.add(ticket.id)
                changed()
                return result

            results = engine.each(
                f"Calibrating {config.id}",
                chosen,
                work,
                _describe,
                until=lambda: target is not None and len(admitted) >= target,
                workers=engine.options.calibration_workers,
            )
    done = [ticket for ticket in tickets.values() if ticket.id not in pending]
    return CalibrationSummary(
        admitted=[ticket for ticket in done if ticket.admitted],
        excluded=[ticket for ticket in done if not ticket.admitted],
        waiting=len(pending),
        unmeasured=sum(isinstance(result, NotMeasured) for result in results),
    )


def _may_follow(config: RepoConfig, chosen: list[Ticket], todo: list[Ticket]) -> list[Ticket]:
    """The tickets to plan installs for. A long history is mostly ones that will never be run."""
    if config.statements == "fair" and all(ticket.statement_class == "fair" for ticket in chosen):
        return [ticket for ticket in todo if ticket.statement_class == "fair"]
    return todo


class TicketRecalibrator:
    """Calibrates a ticket again when its image could not be rebuilt with the same versions."""

    def __init__(
        self, environment: RepoGradingEnvironment, grader: Grader, store: TicketStore
    ) -> None:
        self._environment = environment
        self._calibrator = TicketCalibrator(environment, grader)
        self._store = store
        self._saving = threading.Lock()

    def current(self, ticket: Ticket) -> Ticket:
        """Return the ticket as it is calibrated for its image, which this builds if need be."""
        old = ticket.calibration
        if not (old and ticket.admitted) or self._environment.matches(ticket):
            return ticket
        again = self._calibrator.calibrate(ticket, old.install_commit, old.on_demand)
        with self._saving, self._store.writing():
            self._store.save(again if each.id == ticket.id else each for each in self._store.load())
        return again


def _describe(ticket: Ticket, result: Ticket | NotMeasured) -> str:
    if isinstance(result, NotMeasured):
        return f"{ticket.id} not calibrated: {result.detail}"
    if result.excluded:
        return f"{ticket.id} excluded: {result.excluded.splitlines()[0]}"
    assert result.calibration
    notes = [f"{len(result.fail_to_pass)} to fix", f"{len(result.pass_to_pass)} to keep"]
    if unstable := result.calibration.unstable:
        notes.append(f"{count(len(unstable), 'unstable test')} dropped")
    if unfair := result.calibration.unfair:
        notes.append(f"unfair, since its tests need `{unfair[0]}`")
    return f"{ticket.id} admitted: {', '.join(notes)}"
