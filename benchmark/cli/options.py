"""Flags that mean the same in every command."""

import contextlib
import functools
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from benchmark.errors import BenchError, BudgetSpent
from benchmark.text import printable
from benchmark.workspace import Workspace

Command = Callable[..., Any]

DEFAULT_WORKERS = 2


class DollarParamType(click.FloatRange):
    name = "dollars"

    def __init__(self) -> None:
        super().__init__(min=0, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        amount = super().convert(value, param, ctx)
        if not math.isfinite(amount):
            self.fail(f"{value!r} is not an amount.", param, ctx)
        return amount


def check_label(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    """Check the value of a flag that names a folder."""
    if value is None:
        return None
    from benchmark.config.fields import LABEL, LABEL_RULE

    if not LABEL.fullmatch(value):
        raise click.BadParameter(f"{LABEL_RULE}.")
    return value


def _check_provider(_: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    from benchmark.gateway import PROVIDERS

    if value.lower() not in PROVIDERS:
        raise click.BadParameter(f"use one of {', '.join(PROVIDERS)}.")
    return value.lower()


repo_option = click.option(
    "--repo", metavar="ID", help="One of repos/*.yaml. Default: all that are ready for this step."
)
name_option = click.option(
    "--name",
    metavar="LABEL",
    callback=check_label,
    help="A separate experiment, in runs/<id>@LABEL/.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON to stdout.")
model_option = click.option("--model", metavar="ID", help="A full model id.")

_SANDBOX = click.option(
    "--sandbox",
    type=click.Choice(["auto", "docker", "local"], case_sensitive=False),
    default="auto",
    envvar="BENCH_SANDBOX",
    show_envvar=True,
    help="Where commands run. `auto` takes Docker when an engine answers.",
)
_RAY = click.option(
    "--ray", metavar="ADDRESS", help="Run the sandboxes on this Ray cluster. `local` starts one."
)
provider_option = click.option(
    "--provider",
    metavar="NAME",
    callback=_check_provider,
    help="`anthropic` or `openai`. Default: the one that suits the model and has a credential.",
)
_PAID = (
    provider_option,
    click.option("--wait", is_flag=True, help="Sleep through rate limits instead of exiting 75."),
    click.option(
        "--budget-usd",
        type=DollarParamType(),
        help="Stop at this much spend, earlier runs' included.",
    ),
)
_UNSAFE = click.option(
    "--unsafe-local", is_flag=True, help="Let a model run commands in the local sandbox."
)


def workspace() -> Workspace:
    return Workspace(Path.cwd())


def with_engine(
    workers: int | None = DEFAULT_WORKERS,
    paid: bool = False,
    agent: bool = False,
    ray: bool | None = None,
) -> Callable[[Command], Command]:
    """Add the engine's flags to a command, which gets a running engine as its first argument.

    `workers` is the default of --workers, or None for a command without it. A `paid` command can
    call a model, and in an `agent` one the model runs commands. `ray` says whether it takes
    --ray, which by default goes with --workers.
    """
    flags = [_SANDBOX, *(_PAID if paid or agent else ()), *([_UNSAFE] if agent else ())]
    if ray or (ray is None and workers):
        flags.append(_RAY)
    if workers:
        flags.append(
            click.option(
                *("--workers", "--num-workers"),
                type=click.IntRange(1, 512),
                default=workers,
                metavar="N",
                help=f"How many to work on at once. Default: {workers}.",
            )
        )

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> Any:
            from benchmark.engine import EngineOptions, ExecutionEngine

            names = arguments.keys() & EngineOptions.__dataclass_fields__.keys()
            given = {name: arguments.pop(name) for name in names}
            options = EngineOptions(**given, calibration_workers=_calibration_workers())
            with ExecutionEngine(workspace(), options) as engine:
                return command(engine, **arguments)

        wrapped: Command = run
        for flag in reversed(flags):
            wrapped = flag(wrapped)
        return wrapped

    return decorate


def _calibration_workers() -> int:
    """Follow --workers. A default of 1 is there to spare a model, and calibration calls none."""
    context = click.get_current_context()
    workers: int = context.params.get("workers", 1)
    is_default = context.get_parameter_source("workers") is ParameterSource.DEFAULT
    return max(workers, DEFAULT_WORKERS) if is_default else workers


@contextlib.contextmanager
def needs_verdict() -> Iterator[None]:
    """Make a spent budget exit 1, for commands in which 0 means approved or passed."""
    try:
        yield
    except BudgetSpent as error:
        raise BenchError(f"There is no verdict. {error}") from error


def echo(text: str = "") -> None:
    """Print a result, which may hold users' text."""
    click.echo(printable(text))


def echo_json(**fields: object) -> None:
    click.echo(json.dumps({"schema_version": 1, **fields}, indent=2, default=str, allow_nan=False))
