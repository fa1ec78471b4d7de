"""Commands that study recorded games, hands and positions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from .options import (
    AsJson,
    Seed,
)

commands = Typer()

_MAX_SEED = 2**63 - 1
"""This is the engine's limit, which cannot be imported without numba."""


@commands.command()
def stats(
    subjects: Annotated[
        list[str],
        Argument(
            metavar="SUBJECT...",
            help="The games to count: files or folders of records, a RUN_ID, a saved agent's @NAME, or GAME AGENT.",
        ),
    ],
    player: Annotated[
        str | None, Option(metavar="NAME", help="Show only this player, with their biggest pots.")
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="AGENT", help="Let the agent that is studied play this one.", show_default="the game's house agent"
        ),
    ] = None,
    deals: Annotated[
        int | None,
        Option(min=2, metavar="N", help="Let an agent play this many deals, or deal as many of a run again."),
    ] = None,
    seed: Seed = None,
    no_record: Annotated[
        bool, Option("--no-record", help="Do not keep the games that an agent plays for this.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say how players play, and name their plainest leaks."""
    from .player_stats import StatsRequest

    request = StatsRequest(
        subjects=subjects, player=player, against=against, deals=deals, seed=seed, is_recorded=not no_record
    )
    request.carry_out(as_json)


@commands.command()
def replay(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A file of hand histories or Schafkopf records, or a folder of them.")
    ],
    as_json: AsJson = False,
) -> None:
    """Replay recorded games, checking every move by the rules."""
    from .compiling import compiling_notice
    from .replaying import show_replays

    with compiling_notice():
        show_replays(file, as_json)


@commands.command()
def decisions(
    subjects: Annotated[
        list[str],
        Argument(
            metavar="SUBJECT...", help="Files or folders of records to import, or the RUN_ID of a run to deal again."
        ),
    ],
    deals: Annotated[int | None, Option(min=2, metavar="N", help="Deal this many of a run's deals again.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fill the decisions table for SQL, from records or a run."""
    from .decision_filling import fill_decisions

    fill_decisions(subjects, deals, as_json)


@commands.command()
def equity(
    ranges: Annotated[
        list[str],
        Argument(metavar="RANGE RANGE...", help="A hand or a range for each player, such as AsKd, 'TT+, AQs+' or any."),
    ],
    board: Annotated[str, Option(metavar="CARDS", help="Start from these cards on the board, such as Ts3h2h.")] = "",
    seed: Annotated[
        int,
        Option(min=0, max=_MAX_SEED, metavar="N", help="Fix the sample, where there are too many deals to go through."),
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Work out each hold'em hand's or range's share of the pot."""
    from .compiling import compiling_notice
    from .equities import show_equities

    with compiling_notice():
        show_equities(ranges, board, seed, as_json)


@commands.command()
def search(
    run_id: Annotated[
        str, Argument(metavar="RUN_ID", help="A run with stored games, such as a tournament or a sweep.")
    ],
    agent: Annotated[str, Argument(metavar="AGENT", help="An agent that searches, such as 'ismcts(c=1)'.")],
    stored_game: Annotated[
        int, Option("--game", min=1, metavar="N", help="Take the run's stored game with this number.")
    ] = 1,
    move: Annotated[int, Option(min=1, metavar="N", help="Search the position before the move with this number.")] = 1,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the tree to this file: .dot, .json, .svg, .pdf or .png.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=_MAX_SEED, metavar="N", help="Fix the search's chance.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Show a search's tree for a position in a stored game."""
    from .compiling import compiling_notice
    from .searching import show_search

    with compiling_notice():
        show_search(run_id, agent, game_number=stored_game, move=move, out=out, seed=seed, as_json=as_json)


@commands.command()
def outcome(
    file: Annotated[Path, Argument(metavar="FILE", help="A text file with one position on each line.")],
    agent: Annotated[
        str | None,
        Option("--agent", metavar="AGENT", help="Do not solve them, but predict them by this agent's self-play."),
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="Give up after searching this many positions.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=_MAX_SEED, metavar="N", help="Fix the chance in the play of --agent.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Work out who wins each Upset-Downset position in a file."""
    from .compiling import compiling_notice
    from .outcomes import show_outcomes

    with compiling_notice():
        show_outcomes(file, agent_spec=agent, budget=budget, seed=seed, as_json=as_json)
