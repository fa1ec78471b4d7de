"""Commands that rank agents against each other."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_start import start_job
from .options import (
    AsJson,
    Cluster,
    Debug,
    Estimator,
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
    Workers,
)

commands = Typer()

Entrants = Annotated[
    str | None, Option(metavar="FOLDER", help="Enter each submission in this folder, or in a course system's zip file.")
]
Roster = Annotated[
    str | None, Option(metavar="FILE.csv", help="Name the submissions by this list of students or teams.")
]
Graded = Annotated[
    bool | None,
    Option("--graded", help="Guard against cheating, with a sandbox, fresh deals, a time bank and a fair ranking."),
]
FreshDeals = Annotated[
    bool | None,
    Option("--fresh-deals/--same-deals", help="Give each table its own secret deals, or all the same ones."),
]
RankBy = Annotated[
    str | None, Option(metavar="HOW", help="Order the standings by rating, runoff, matches or knockout.")
]


@commands.command()
def tournament(
    game: GameSpec,
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="The entrants, such as random, 'big=daikon(bet=1)', @champ or bot.py."),
    ] = None,
    entrants: Entrants = None,
    roster: Roster = None,
    deals: Annotated[
        int | None, Option(metavar="N", help="Play this many deals at each table, each in every rotation of the seats.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="AGENT", help="Seat each entrant alone among copies of this agent, not with the others."),
    ] = None,
    graded: Graded = None,
    fresh_deals: FreshDeals = None,
    rank_by: RankBy = None,
    estimator: Estimator = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    keep_deals: Annotated[
        int | None, Option(metavar="N", help="Store the moves of this many deals at each table, to watch and study.")
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Rank agents in a round robin."""
    start_job("tournament", **locals())


@commands.command()
def league(
    game: GameSpec,
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="The entrants: bots' files or folders, or built-in or saved agents."),
    ] = None,
    entrants: Entrants = None,
    roster: Roster = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The league whose next round this is.", show_default="the game's name"),
    ] = None,
    deals: Annotated[
        int | None, Option(metavar="N", help="Play this many deals at each table, each in every rotation of the seats.")
    ] = None,
    until_decided: Annotated[
        bool | None,
        Option("--until-decided/--all-deals", help="Stop a table as soon as its result is clear, or play it out."),
    ] = None,
    max_fault_rate: Annotated[
        float | None, Option(metavar="SHARE", help="Disqualify a bot if more than this share of its moves are faults.")
    ] = None,
    graded: Graded = None,
    fresh_deals: FreshDeals = None,
    final: Annotated[
        bool | None, Option("--final", help="Play the last round: every table again, on deals that nobody has seen.")
    ] = None,
    rank_by: RankBy = None,
    estimator: Estimator = None,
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
    """Play the next round of a league of bots.

    Only the tables with a new or changed bot are played. The others count as they stand.
    """
    start_job("league", **locals())
