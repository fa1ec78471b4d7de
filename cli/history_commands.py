"""Commands that tell whether a saved agent is getting better."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..engine.errors import InputError
from .job_commands import start_job
from .options import (
    AsJson,
    Cluster,
    Estimator,
    Experiment,
    MemoryMb,
    MoveSeconds,
    NoRecord,
    Seed,
    Tags,
    Trust,
    UploadLarge,
    Workers,
)

commands = Typer()
Subject = Annotated[list[str], Argument(metavar="[GAME] @NAME", help="By default the game that it was trained on.")]
Panel = Annotated[
    list[str] | None,
    Option(metavar="AGENT", help="A member of its panel from now on. Repeat it for more. [default: the game's bots]"),
]
PanelDeals = Annotated[int | None, Option(help="Against each member. [default: as before, or up to 5000]")]


def _start(kind: str, subject: list[str], **values: Any) -> None:
    *game, agent = subject
    if len(game) > 1:
        raise InputError(f"{kind} takes one saved agent, and before it perhaps a game")
    start_job(kind, game=game[0] if game else None, agent=agent, **values)


@commands.command()
def history(
    subject: Subject,
    panel: Panel = None,
    panel_deals: PanelDeals = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Show how a saved agent has done after each run, on one fixed scale."""
    _start("history", **locals())


@commands.command()
def gate(
    subject: Subject,
    deals: Annotated[int | None, Option(help="The match stops sooner once it is clear. [default: up to 50000]")] = None,
    estimator: Estimator = None,
    panel: Panel = None,
    panel_deals: PanelDeals = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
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
    """Play a saved agent against its champion, and promote it only if it wins."""
    _start("gate", **locals())
