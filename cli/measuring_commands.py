"""Commands that measure one agent: its weaknesses, its settings and its progress."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..engine.errors import InputError
from .job_start import start_job
from .options import (
    AsJson,
    Cluster,
    Debug,
    Estimator,
    Experiment,
    GameSpec,
    Grid,
    MemoryMb,
    MoveSeconds,
    Name,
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

SavedAgent = Annotated[
    list[str],
    Argument(metavar="[GAME] @NAME", help="A saved agent. Put a game before it to use another than it was trained on."),
]
Panel = Annotated[
    list[str] | None,
    Option(
        metavar="AGENT",
        help="Measure it against this agent from now on. Repeat it for each member of this panel of opponents.",
        show_default="as before; at first the game's quick bots",
    ),
]
PanelDeals = Annotated[int | None, Option(metavar="N", help="Play this many deals against each member of the panel.")]


@commands.command()
def exploit(
    game: GameSpec,
    agent: Annotated[
        str, Argument(metavar="AGENT", help="The agent to exploit: a saved one, a built-in one or a bot of yours.")
    ],
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Find the best reply this way: exact, learned, or in heads-up hold'em lbr (local best response).",
            show_default="exact where that is possible, or else learned",
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="M", help="Train a learned reply for this many minutes, or give lbr as much of one core."),
    ] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train a learned reply for this many steps.")] = None,
    deals: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Judge the reply on this many fresh deals.",
            show_default="some seconds' worth; for lbr, by --minutes",
        ),
    ] = None,
    name: Name = None,
    no_save: Annotated[
        bool | None, Option("--no-save", help="Record the figure, but do not save the reply as an agent.")
    ] = None,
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
    """Find out how much can be won from an agent."""
    start_job("exploit", **locals())


@commands.command()
def sweep(
    game: GameSpec,
    agent: Annotated[str, Argument(metavar="AGENT", help="The agent whose settings --grid varies, such as ismcts.")],
    grid: Grid = None,
    against: Annotated[
        str | None, Option(metavar="AGENT", help="Fill the other seats with copies of this agent.")
    ] = None,
    deals: Annotated[
        int | None,
        Option(metavar="N", help="Play this many deals with each setting, each in every rotation of the seats."),
    ] = None,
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
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Find out which of an agent's settings matter."""
    start_job("sweep", **locals())


@commands.command()
def history(
    subject: SavedAgent,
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
    """Show how a saved agent has done after each training run.

    Its checkpoints play the same deals against the same panel of opponents, so that they are on one scale.
    """
    _start_for_saved_agent("history", **locals())


@commands.command()
def gate(
    subject: SavedAgent,
    deals: Annotated[
        int | None,
        Option(metavar="N", help="Play at most this many deals against the champion. A clear match stops sooner."),
    ] = None,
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
    """Promote a saved agent only if it beats its own champion.

    The champion is the checkpoint that was last promoted.
    """
    _start_for_saved_agent("gate", **locals())


def _start_for_saved_agent(kind: str, subject: list[str], **values: Any) -> None:
    """Start a job whose arguments are `[GAME] @NAME`."""
    *games, agent = subject
    if len(games) > 1:
        raise InputError(f"{kind} takes one saved agent, and before it perhaps a game")
    start_job(kind, game=games[0] if games else None, agent=agent, **values)
