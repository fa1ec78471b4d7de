"""Commands with which a person plays, alone or at a table that others join."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_start import start_job
from .options import (
    AsJson,
    Experiment,
    GameSpec,
    MemoryMb,
    NoRecord,
    Sandbox,
    Seed,
    Tags,
    Trust,
)

commands = Typer()


@commands.command()
def play(
    game: GameSpec,
    agents: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]...",
            help="Your opponents, which fill the other seats in turn.",
            show_default="the game's house agent",
        ),
    ] = None,
    hints: Annotated[
        str | None,
        Option(metavar="AGENT", help="Ask this agent when you type hint.", show_default="the game's house agent"),
    ] = None,
    games: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop after this many games.", show_default="when you type quit")
    ] = None,
    seed: Seed = None,
    no_record: Annotated[bool, Option("--no-record", help="Do not keep your games for `sparring review`.")] = False,
) -> None:
    """Play a game yourself in the terminal, with hints."""
    from .compiling import compiling_notice
    from .playing import play_in_terminal

    with compiling_notice():
        play_in_terminal(game, agents or [], games=games, hints=hints, seed=seed, is_recorded=not no_record)


@commands.command()
def review(
    run_id: Annotated[
        str | None,
        Argument(metavar="[RUN_ID]", help="The run that has the games.", show_default="the games that you last played"),
    ] = None,
    agent: Annotated[
        str | None,
        Option(
            "--agent",
            metavar="AGENT",
            help="Compare the moves with this agent's.",
            show_default="the game's house agent",
        ),
    ] = None,
    player: Annotated[
        str | None, Option(metavar="NAME", help="Review the moves of this player.", show_default="you")
    ] = None,
    games: Annotated[int | None, Option(min=1, metavar="N", help="Review only this many of the latest games.")] = None,
    as_json: AsJson = False,
) -> None:
    """Go over your moves, beside what an agent would have done."""
    from .reviewing import show_review

    show_review(run_id, agent=agent, player=player, games=games, as_json=as_json)


@commands.command()
def table(
    game: GameSpec,
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="Agents that each take one seat. The other seats are open for joining."),
    ] = None,
    deals: Annotated[int | None, Option(metavar="N", help="Play this many deals, each of them once.")] = None,
    address: Annotated[
        str | None, Option(metavar="IP", help="Listen on this address, without encryption. 0.0.0.0 is every address.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="Listen on this port.", show_default="a free one")] = None,
    move_seconds: Annotated[
        float | None, Option(metavar="SECONDS", help="Count a slower move as a fault, by a person or a bot.")
    ] = None,
    wait_seconds: Annotated[
        float | None, Option(metavar="SECONDS", help="Wait this long for a player who has lost the connection.")
    ] = None,
    memory_mb: MemoryMb = None,
    sandbox: Sandbox = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Fix the deals.", show_default="a secret one, which is printed at the end")
    ] = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Serve a table for people and bots to join."""
    start_job("table", **locals())


@commands.command()
def join(
    address: Annotated[
        str, Argument(metavar="ADDRESS", help="The seat, as `sparring table` prints it: HOST:PORT/TOKEN.")
    ],
    agent: Annotated[str | None, Argument(metavar="[AGENT]", help="An agent to play in your place.")] = None,
    name: Annotated[
        str | None,
        Option(
            "--name",
            metavar="NAME",
            help="Show this name to the other players.",
            show_default="the agent's, or player N",
        ),
    ] = None,
    token: Annotated[
        str | None,
        Option(
            "--token",
            metavar="TOKEN",
            envvar="SPARRING_TOKEN",
            help="Give the seat's token, if the address has none. The variable SPARRING_TOKEN does so too.",
        ),
    ] = None,
    game: Annotated[
        str | None,
        Option(
            "--game", metavar="GAME", help="Name your own copy of a user's game, for an agent that needs its rules."
        ),
    ] = None,
    memory_mb: MemoryMb = None,
    sandbox: Sandbox = None,
    trust: Trust = None,
    as_json: AsJson = False,
) -> None:
    """Take a seat at a table, or seat an agent there."""
    from .compiling import compiling_notice
    from .joining import join_table

    with compiling_notice():
        join_table(
            address,
            agent,
            name=name,
            token=token,
            game_spec=game,
            settings={"memory_mb": memory_mb, "sandbox": sandbox, "trust": trust},
            as_json=as_json,
        )
