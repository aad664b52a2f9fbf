"""Compare the arms in a CSV file of results."""

from pathlib import Path

import click

from benchmark.cli.options import echo, echo_json, json_option
from benchmark.interchange.csv_in import read_results
from benchmark.interchange.outside import ASSUMPTION, DEFAULT_PLAN
from benchmark.paired.analysis import comparisons_json, summary_lines
from benchmark.text import printable


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--baseline", metavar="ARM", help="The arm to compare against. Default: baseline.")
@click.option(
    "--margin",
    type=float,
    default=DEFAULT_PLAN.margin,
    metavar="FRACTION",
    help=f"The smallest difference in pass rate that matters. Default: {DEFAULT_PLAN.margin}.",
)
@json_option
def command(file: Path, baseline: str | None, margin: float, as_json: bool) -> None:
    """Give the verdict on results from any tool, as one finished, planned run.

    FILE is a CSV file with one row for each trial, and the columns `ticket`, `arm`, `passed` and
    optionally `cost_usd`. An empty `passed` is a missing result. Nothing is written.
    """
    if not 0 < margin < 1:
        raise click.BadParameter("give a fraction, as 0.1 for 10 points.", param_hint="--margin")
    found = [(each.experiment, each.state) for each in read_results(file, baseline, margin)]
    for experiment, _ in found:
        if (repeats := experiment.plan.repeats) > 1:
            note = f"{experiment.name}: read as {repeats} repeats of each ticket."
            click.echo(printable(note), err=True)
    if as_json:
        echo_json(experiments=[comparisons_json(*each) for each in found])
        return
    echo("\n\n".join("\n".join(summary_lines(*each)) for each in found))
    echo(ASSUMPTION)
