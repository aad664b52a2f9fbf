"""Judge a change against criteria, and measure the judge."""

import click

from benchmark.cli.judge import change, measure


@click.group(
    commands=[
        *(change.collect_command, change.check, change.schema),
        *(measure.eval_command, measure.compare),
    ]
)
def command() -> None:
    """Judge a change against written criteria, and measure how far that judge can be trusted."""
