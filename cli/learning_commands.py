"""Commands that train agents, solve games and tune settings."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_start import start_job
from .options import (
    AsJson,
    Cluster,
    Continue,
    Debug,
    Experiment,
    GameSpec,
    Grid,
    MemoryMb,
    Minutes,
    MoveSeconds,
    Name,
    NoRecord,
    Sandbox,
    Seed,
    Seeds,
    Tags,
    TimeBank,
    Trust,
    UploadLarge,
    Workers,
)

commands = Typer()

Opponents = Annotated[
    list[str] | None, Option(metavar="AGENT", help="Play against this agent. Repeat it for more opponents.")
]
Histories = Annotated[
    str | None, Option(metavar="FILE", help="Give the learner `imitation` these recorded games to learn from.")
]


@commands.command()
def train(
    game: GameSpec,
    method: Annotated[
        str, Argument(metavar="LEARNER", help="A learner, such as ppo, 'alphazero(width=64)' or mine.py:MyLearner.")
    ],
    against: Opponents = None,
    start: Annotated[str | None, Option(metavar="@NAME", help="Begin with this saved agent's weights.")] = None,
    histories: Histories = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Train for this many steps in this run. Each ends with a checkpoint.")
    ] = None,
    minutes: Minutes = None,
    name: Name = None,
    continue_: Continue = False,
    grid: Grid = None,
    seeds: Seeds = None,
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
    """Train an agent, with a built-in learner or your own."""
    start_job("train", **locals())


@commands.command()
def evolve(
    game: GameSpec,
    method: Annotated[
        str | None, Argument(metavar="[SETTINGS]", help="Further settings, as in 'coevolution(mutation=0.1)'.")
    ] = None,
    population: Annotated[
        int | None,
        Option(metavar="N", help="Breed this many networks in each epoch.", show_default="by scheme and game"),
    ] = None,
    scheme: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Select networks by this scheme: challenge, trials or original.",
            show_default="challenge",
        ),
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="Evolve for this many epochs in this run. Each ends with a checkpoint.")
    ] = None,
    minutes: Minutes = None,
    name: Name = None,
    continue_: Continue = False,
    grid: Grid = None,
    seeds: Seeds = None,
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
    """Evolve networks against their own hall of fame."""
    start_job("evolve", **locals())


@commands.command()
def solve(
    game: GameSpec,
    algorithm: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Use this variant of CFR: cfr, cfr+, dcfr, dcfr4, dcfr+, pcfr+ or sampled.",
            show_default="by game",
        ),
    ] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="AMOUNT",
            help="Stop at this exploitability: an amount such as 0.9, or a share of the pot such as 0.5%.",
            show_default="by game, unless --iterations or --minutes is given",
        ),
    ] = None,
    iterations: Annotated[int | None, Option(metavar="N", help="Stop after this many more iterations.")] = None,
    lock: Annotated[
        list[str] | None,
        Option(metavar="RULE", help="Hold a decision to a strategy, as in 'bet: call=22+; fold'. Repeat it for more."),
    ] = None,
    bits: Annotated[
        int | None,
        Option(metavar="16|32", help="Store each number of a postflop solve in this many bits. 16 halves its memory."),
    ] = None,
    no_rivers: Annotated[
        bool | None,
        Option(
            "--no-rivers/--keep-rivers",
            help="Save a postflop solve without its rivers, which are then solved again when needed, or with them.",
            show_default="kept, except in a grid",
        ),
    ] = None,
    minutes: Minutes = None,
    name: Name = None,
    continue_: Continue = False,
    grid: Grid = None,
    seeds: Seeds = None,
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
    """Find an equilibrium of a small game or a post-flop spot.

    The method is counterfactual regret minimisation (CFR).
    """
    start_job("solve", **locals())


@commands.command()
def tune(
    game: GameSpec,
    agent: Annotated[
        str, Argument(metavar="AGENT", help="What to tune: a learner such as ppo, or an agent such as mcts.")
    ],
    space: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=LOW..HIGH",
            help="Search a setting in this range. KEY=LOW..HIGH:log and KEY=V,V work too. Repeat it for more settings.",
        ),
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Try this many combinations of the settings.")] = None,
    against: Opponents = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Judge a learner's trials by this metric.",
            show_default="exploitability where it is exact, or else a return",
        ),
    ] = None,
    better: Annotated[
        str | None,
        Option(metavar="lower|higher", help="Say which way --metric is better, unless it declares that itself."),
    ] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train each trial of a learner for this many steps.")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="Train each trial of a learner for this many minutes.")
    ] = None,
    deals: Annotated[int | None, Option(metavar="N", help="Play this many deals in each trial of an agent.")] = None,
    prune: Annotated[
        bool | None,
        Option(
            "--prune/--no-prune",
            help="Stop poor trials early, or let all finish.",
            show_default="--prune, except for cfr",
        ),
    ] = None,
    fresh_seeds: Annotated[
        int | None, Option(metavar="N", help="Measure the winner and the defaults again on this many new seeds.")
    ] = None,
    at_once: Annotated[
        int | None, Option(metavar="N", help="Choose this many trials at a time, so that they can run side by side.")
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Save a learner's winner as @NAME. Without it, no agent is saved."),
    ] = None,
    histories: Histories = None,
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
