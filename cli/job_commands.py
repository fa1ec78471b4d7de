"""Commands that run jobs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from .options import AsJson, GameSpec, Grid, NoRecord, Seed, Workers

commands = Typer()


def start_job(kind: str, no_record: bool, as_json: bool, **values: Any) -> None:
    from ..flows.jobs.grid import read_grid
    from ..flows.jobs.registry import make_job
    from .running import run_job

    if values.get("grid"):
        values["grid"] = read_grid(values["grid"])
    run_job(lambda: make_job(kind, values), no_record, as_json)


@commands.command()
def tournament(
    game: GameSpec,
    agents: Annotated[
        list[str], Argument(metavar="AGENT...", help="Such as random, 'big=daikon(bet=1)' or bot.py:Bot.")
    ],
    deals: Annotated[int | None, Option(help="Each is played in every rotation of the seats. [default: 10000]")] = None,
    against: Annotated[
        str | None, Option(metavar="AGENT", help="Seat each entrant alone among copies of this.")
    ] = None,
    move_seconds: Annotated[float | None, Option(help="A slower move by a user's bot is a fault.")] = None,
    keep_deals: Annotated[int | None, Option(help="Store the moves of each table's first deals. [default: 2]")] = None,
    seed: Seed = None,
    workers: Workers = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Rank agents in a round robin."""
    start_job("tournament", **locals())


@commands.command()
def sweep(
    game: GameSpec,
    agent: Annotated[str, Argument(metavar="AGENT", help="The grid sets its parameters.")],
    grid: Grid = None,
    against: Annotated[str | None, Option(metavar="AGENT", help="It fills the other seats. [default: random]")] = None,
    deals: Annotated[int | None, Option(help="For each cell, in every rotation of the seats. [default: 2000]")] = None,
    seed: Seed = None,
    workers: Workers = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Find out which of an agent's settings matter."""
    start_job("sweep", **locals())


@commands.command()
def run(
    file: Annotated[Path, Argument(metavar="FILE.toml")],
    seed: Seed = None,
    workers: Workers = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Run the job in a spec file."""
    from ..flows.jobs.registry import job_from_file
    from .running import run_job

    run_job(lambda: job_from_file(file, {"seed": seed, "workers": workers}), no_record, as_json)


@commands.command()
def resume(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="From `sparring runs`; its start is enough.")],
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Finish an interrupted run, or print a finished one again."""
    from ..flows.launch import resume_run
    from ..infra.workspace import Workspace
    from .running import watch

    watch(lambda watcher: resume_run(Workspace.open(), run_id, watcher, workers), as_json)
