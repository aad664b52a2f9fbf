"""Find tickets in a repo's history."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from benchmark.cli.options import (
    echo,
    echo_json,
    json_option,
    model_option,
    repo_option,
    with_engine,
)
from benchmark.cli.selection import tickets_in_experiments
from benchmark.config import RepoConfig, load_configs
from benchmark.engine import ExecutionEngine
from benchmark.errors import BenchError, InputError
from benchmark.git import open_clone
from benchmark.text import count
from benchmark.tickets import Ticket
from benchmark.tickets.fairness import TicketFairnessSummary
from benchmark.tickets.filters import TRACKER_REASONS, TicketDropReason
from benchmark.tickets.mine_repo import MiningResult, mine_repo
from benchmark.tickets.rewriting import (
    TicketRewriteSummary,
    rewrite,
    rewriting_credential,
    tickets_to_rewrite,
)
from benchmark.tickets.store import TicketStore

_FIRST_BATCH = 10


@click.command()
@repo_option
@click.option("--target", type=click.IntRange(1), metavar="N", help="Stop at the N newest tickets.")
@click.option(
    "--from",
    "curated",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take these commits: one a line, or a CSV with columns commit, title and body.",
)
@click.option(
    "--rewrite", "rewriting", is_flag=True, help="Have a model turn commit messages into issues."
)
@click.option("--untested", is_flag=True, help="Also take changes without tests, for rules only.")
@model_option
@json_option
@with_engine(paid=True)
def command(
    engine: ExecutionEngine,
    repo: str | None,
    target: int | None,
    curated: Path | None,
    rewriting: bool,
    untested: bool,
    model: str | None,
    as_json: bool,
) -> None:
    """Find tickets in a repo's history, and write them to tickets/<id>.json.

    A ticket is a change to both source and tests. Mining again keeps what is calibrated.
    Only --rewrite calls a model.
    """
    workspace = engine.workspace
    configs = load_configs(workspace, repo)
    if curated and len(configs) > 1:
        raise InputError("--from lists the commits of one repo. Name it with --repo.")
    if model and not rewriting:
        raise InputError("--model is the model that rewrites statements. Add --rewrite.")
    for config in configs if rewriting else ():
        rewriting_credential(engine, config, model)
    reports, unanswered = [], 0
    for config in configs:
        in_use = tickets_in_experiments(workspace, config.id)
        found = mine_repo(engine, config, target, curated, in_use, untested)
        if not as_json:
            _print_filters(
                config, found, from_tracker=config.ticket_source != "git" and not curated
            )
        written = _rewrite(engine, config, in_use, target, model) if rewriting else None
        unanswered += len(written.unanswered) if written else 0
        tickets = TicketStore(workspace, config.id).load() if written else found.tickets
        if not as_json:
            _print_result(config, tickets, written)
        reports.append(
            {
                "repo": config.id,
                "mined": len(found.mined),
                "tickets": len(tickets),
                "untested": found.untested,
                "dropped": {
                    reason.name.lower(): found.dropped[reason] for reason in TicketDropReason
                },
                "statements": Counter(ticket.statement_source for ticket in tickets),
                "fairness": TicketFairnessSummary.of(config, tickets).counts,
                "rewrite": written and asdict(written),
            }
        )
    if as_json:
        echo_json(repos=reports)
    if unanswered:
        raise BenchError(
            f"{count(unanswered, 'rewrite')} got no answer. Run the same command again."
        )


def _rewrite(
    engine: ExecutionEngine,
    config: RepoConfig,
    in_use: set[str],
    target: int | None,
    model: str | None,
) -> TicketRewriteSummary:
    ticket_store = TicketStore(engine.workspace, config.id)
    with ticket_store.writing():
        tickets, fair_only = ticket_store.load(), config.statements == "fair"
        todo = tickets_to_rewrite(tickets, in_use, target, fair_only)
        if held := len(tickets_to_rewrite(tickets, (), target, fair_only)) - len(todo):
            engine.log(
                f"Not rewriting {count(held, 'ticket')} that an experiment has begun with. To "
                f"rewrite them, move that experiment out of {engine.workspace.runs.name}/."
            )
        repo = open_clone(engine.workspace, config.clone_url)
        return rewrite(engine, config, repo, todo, model)


def _print_filters(config: RepoConfig, found: MiningResult, from_tracker: bool) -> None:
    looked_at = count(len(found.mined) + found.dropped.total(), "change")
    echo(f"{config.id}: {count(len(found.mined), 'ticket')} from {looked_at}. Dropped:")
    for reason in TicketDropReason:
        if from_tracker or reason not in TRACKER_REASONS:
            echo(f"  {found.dropped[reason]:>6,}  {reason.value}")
    if found.untested:
        echo(f"Kept for rules only: {count(found.untested, 'change')} without tests.")


def _print_result(
    config: RepoConfig, tickets: Sequence[Ticket], written: TicketRewriteSummary | None
) -> None:
    if written:
        spent = "an unknown amount" if written.spent_usd is None else f"${written.spent_usd:,.2f}"
        echo(
            f"Rewrote {count(len(written.accepted), 'statement')}; {len(written.rejected):,} "
            f"rejected keep the commit's message. Rewrites have cost {spent} in all."
        )
    sources = Counter(ticket.statement_source for ticket in tickets)
    if not sources:
        echo(f"tickets/{config.id}.json holds no ticket. Check `test_patterns` and `ticket_after`.")
        return
    mix = ", ".join(f"{number:,} {source}" for source, number in sources.most_common())
    echo(f"tickets/{config.id}.json holds {count(sources.total(), 'ticket')}. Statements: {mix}.")
    fairness = TicketFairnessSummary.of(config, tickets)
    for line in fairness.lines():
        echo(line)
    too_few = fairness.fair_only and fairness.counts["fair"] < _FIRST_BATCH
    if too_few and not written and tickets_to_rewrite(tickets, (), None, fair_only=True):
        echo(f"Next: bench mine --repo {config.id} --rewrite, since too few are fair for a run")
    else:
        echo(f"Next: bench run --batch {_FIRST_BATCH}, which calibrates tickets as it needs them")
