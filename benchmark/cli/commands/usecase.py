"""Test whether a reader with a goal can find the way."""

import click

from benchmark.cli.usecase import browse, evaluate, review


@click.group(
    commands=[
        *(browse.corpus, browse.search, browse.hops),
        *(evaluate.run, evaluate.smoke),
        *(review.digest, review.report, review.replay),
    ]
)
def command() -> None:
    """Give an isolated agent one goal and nothing but the docs, and score what can be checked.

    Only `run` and `smoke` need a model.
    """
