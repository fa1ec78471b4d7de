"""Commands for a table that others join."""

from typing import Annotated

from typer import Argument, Option, Typer

from .job_commands import start_job
from .options import AsJson, Experiment, GameSpec, MemoryMb, NoRecord, Sandbox, Tags, Trust

commands = Typer()


@commands.command()
def table(
    game: GameSpec,
    agents: Annotated[
        list[str] | None, Argument(metavar="[AGENT]...", help="Each takes one seat here. The other seats are open.")
    ] = None,
    deals: Annotated[int | None, Option(help="Each is played once. [default: 10 for each seat]")] = None,
    address: Annotated[
        str | None, Option(metavar="IP", help="Serve here, unencrypted: 0.0.0.0 is every address. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(help="By default a free one.")] = None,
    move_seconds: Annotated[float | None, Option(help="A slower move is a fault. [default: 60]")] = None,
    wait_seconds: Annotated[float | None, Option(help="For a player who dropped to come back. [default: 60]")] = None,
    memory_mb: MemoryMb = None,
    sandbox: Sandbox = None,
    seed: Annotated[int | None, Option(help="Fixes the deals. By default a secret one, printed at the end.")] = None,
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
    address: Annotated[str, Argument(metavar="ADDRESS", help="HOST:PORT/TOKEN, as `sparring table` prints it.")],
    agent: Annotated[str | None, Argument(metavar="[AGENT]", help="It plays in your place.")] = None,
    name: Annotated[str | None, Option(help="What the others call you. [default: the agent's, or player N]")] = None,
    token: Annotated[str | None, Option(envvar="SPARRING_TOKEN", help="For an address without one.")] = None,
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="Your copy of a user's game, for an agent that needs rules.")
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
