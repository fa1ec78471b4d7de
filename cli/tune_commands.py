"""The command that tunes settings."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_commands import start_job
from .options import (
    AsJson,
    Cluster,
    Debug,
    Experiment,
    GameSpec,
    MemoryMb,
    MoveSeconds,
    NoRecord,
    Sandbox,
    Seed,
    Tags,
    TimeBank,
    Trust,
    UploadLarge,
    Workers,
)

commands = Typer()


@commands.command()
def tune(
    game: GameSpec,
    agent: Annotated[str, Argument(metavar="AGENT", help="A learner such as ppo, or an agent such as mcts.")],
    space: Annotated[
        list[str] | None, Option(metavar="KEY=LOW..HIGH", help="Or KEY=LOW..HIGH:log, or KEY=V,V. Repeat it for more.")
    ] = None,
    trials: Annotated[int | None, Option(help="How many settings to try. [default: 20]")] = None,
    against: Annotated[list[str] | None, Option(metavar="AGENT", help="An opponent. Repeat it for more.")] = None,
    metric: Annotated[str | None, Option(help="A learner's objective. [default: exploitability, or a return]")] = None,
    better: Annotated[str | None, Option(metavar="lower|higher", help="Unless the metric declares that.")] = None,
    steps: Annotated[int | None, Option(help="For each trial of a learner. [default: 5; cfr 16]")] = None,
    minutes: Annotated[float | None, Option(help="For each trial of a learner.")] = None,
    deals: Annotated[int | None, Option(help="For each trial of an agent. [default: 1000]")] = None,
    prune: Annotated[bool | None, Option("--prune/--no-prune", help="Stop poor trials. [default: all but cfr]")] = None,
    fresh_seeds: Annotated[int | None, Option(help="To measure the winner and the defaults on. [default: 5]")] = None,
    at_once: Annotated[int | None, Option(help="Trials that are drawn together. [default: 4]")] = None,
    name: Annotated[str | None, Option(help="Save a learner's winner as @NAME. By default nothing is saved.")] = None,
    histories: Annotated[str | None, Option(metavar="FILE", help="Hand histories, for imitation.")] = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    upload_large: UploadLarge = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Search for the best settings of a learner or an agent."""
    start_job("tune", **locals())
