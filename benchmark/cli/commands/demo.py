"""Run the whole pipeline on a sample repo."""

import contextlib
import os
import sys
from pathlib import Path

import click

from benchmark.cli import bench
from benchmark.cli.options import echo, json_option, model_option, with_engine
from benchmark.config import load_config
from benchmark.engine import Engine
from benchmark.errors import InputError
from benchmark.files import bundled, remove_folder, write_atomic
from benchmark.sandbox import Toolchain

_MARK = ".bench-demo"


@click.command()
@click.option(
    "--sample",
    type=click.Choice(["invoicing", "stockroom"]),
    default="invoicing",
    help="`stockroom` needs Docker, for PostgreSQL and Redis.",
)
@click.option(
    "--agent",
    type=click.Choice(["planted", "oracle", "noop", "claude-code"]),
    default="planted",
    help="`claude-code` uses a model, and costs money. The others are controls.",
)
@model_option
@click.option(
    "--dest",
    type=click.Path(file_okay=False, path_type=Path),
    default="bench-demo",
    metavar="DIR",
    help="The demo's workspace. Default: bench-demo.",
)
@json_option
@with_engine(workers=min(os.cpu_count() or 1, 4), agent=True, ray=False)
def command(
    engine: Engine, sample: str, agent: str, model: str | None, dest: Path, as_json: bool
) -> None:
    """Mine, calibrate, run and report on a small sample library, in a workspace of its own.

    By default no model is involved: a control plants an effect of known size for bench to find.
    """
    config = _prepare(dest, sample)
    options = engine.options
    where = ["--repo", sample, "--sandbox", _choose_sandbox(engine, config)]
    workers = ["--workers", str(options.workers)]
    run = ["--agent", agent, *(["--model", model] if model else [])]
    if agent == "claude-code":
        run += [
            "--name",
            agent,
            *["--wait"] * options.wait,
            *["--unsafe-local"] * options.unsafe_local,
        ]
        run += ["--budget-usd", str(options.budget_usd)] if options.budget_usd else []
    else:
        remove_folder(dest / "runs" / sample)  # A control costs nothing to run afresh.
    with contextlib.chdir(dest):
        with contextlib.redirect_stdout(sys.stderr):
            _step(engine, "mine", *where)
            _step(engine, "calibrate", *where, *workers)
        _step(engine, "run", *where, *workers, *run, *["--json"] * as_json)
    if not as_json:
        echo(f"\nRead {dest / 'RESULTS.md'}, or open the pages with `bench -C {dest} view`.")


def _prepare(dest: Path, sample: str) -> Path:
    if dest.exists() and any(dest.iterdir()) and not (dest / _MARK).exists():
        raise InputError(f"{dest} holds other files. Name an empty folder with --dest.")
    config = dest / "repos" / f"{sample}.yaml"
    write_atomic(dest / _MARK, "")
    write_atomic(config, (bundled("repos") / config.name).read_bytes())
    return config


def _choose_sandbox(engine: Engine, path: Path) -> str:
    """The demo should work anywhere, so it makes the images that it cannot pull."""
    from benchmark.sandbox.docker import DockerBackend
    from benchmark.sandbox.docker.images import MissingImage

    backend, config = engine.backend, load_config(path)
    if not isinstance(backend, DockerBackend):
        return backend.name
    sidecars = [service.image for service in config.services]
    try:
        try:
            backend.toolchain(Toolchain.of(config))
            for image in sidecars:
                backend.identify(image)
        except MissingImage:
            engine.log("No registry is in reach, so the images are made from Debian's packages.")
            backend.bootstrap(sidecars)
    except InputError as error:
        if engine.options.sandbox != "auto" or sidecars:
            raise
        engine.log(f"{error}\nUsing the local sandbox instead, which isolates nothing.")
        return "local"
    return backend.name


def _step(engine: Engine, *args: str) -> None:
    engine.log(f"\n$ bench {' '.join(args)}")
    bench.main(list(args), prog_name="bench", standalone_mode=False)
