"""Commands that train agents."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_commands import start_job
from .options import AsJson, Continue, GameSpec, Grid, Minutes, Name, NoRecord, Seed, Seeds, Workers

commands = Typer()


@commands.command()
def evolve(
    game: GameSpec,
    method: Annotated[str | None, Argument(metavar="[SETTINGS]", help="Such as 'coevolution(mutation=0.1)'.")] = None,
    population: Annotated[int | None, Option(help="Networks in each epoch. [default: 2000]")] = None,
    scheme: Annotated[str | None, Option(help="trials (the default), or original.")] = None,
    epochs: Annotated[int | None, Option(help="For this run. [default: 20, unless --minutes is given]")] = None,
    minutes: Minutes = None,
    name: Name = None,
    continue_: Continue = False,
    grid: Grid = None,
    seeds: Seeds = None,
    seed: Seed = None,
    workers: Workers = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Evolve networks against their own hall of fame."""
    start_job("evolve", **locals())
