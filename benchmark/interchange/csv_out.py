"""Trials as a CSV file that a spreadsheet can open and `bench analyze` can read."""

import csv
import io
import re
from collections.abc import Iterable

from benchmark.paired.folder import ExperimentFolder
from benchmark.text import printable

COLUMNS = (
    *("experiment", "ticket", "arm", "repeat", "passed", "cost_usd", "tokens", "turns", "seconds"),
    *("ending", "design", "agent", "model", "title"),
)


def trials_csv(folders: Iterable[ExperimentFolder]) -> str:
    """One row for each finished trial, in the order of the queue."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for folder in folders:
        experiment = folder.experiment()
        setup, plan = experiment.setup, experiment.plan
        agent = setup.agent.kind if setup.agent else "imported"
        model = setup.agent.model if setup.agent and not setup.is_control else ""
        queue = {ticket.id: (place, ticket.title) for place, ticket in enumerate(plan.queue)}
        entries = [(t.id, t.entry) for t in folder.trials() if t.id.ticket in queue]
        for trial, entry in sorted(entries, key=lambda each: (queue[each[0].ticket], each[0])):
            passed = int(entry.status == "passed") if entry.graded else None
            cells = (
                *(experiment.name, *trial, passed),
                *(entry.cost_usd, entry.tokens, entry.turns, entry.seconds, entry.ending),
                *(plan.design, agent, model, queue[trial.ticket][1]),
            )
            writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def inert(text: str) -> str:
    """One line that no spreadsheet runs as a formula, even one that splits cells at `;`."""
    line = " ".join(printable(text).split())
    return re.sub(r"""(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff20\uff0d-])""", r"\1'", line)
