"""Commands for those who write a bot."""

from typing import Annotated

from typer import Argument, Option, Typer

from .options import AsJson, Debug, GameSpec, MemoryMb, MoveSeconds, Sandbox, Seed, TimeBank

commands = Typer()


@commands.command()
def check(
    game: GameSpec,
    bot: Annotated[
        str | None, Argument(metavar="[BOT]", help="Or a learner. Without one, the game is checked.")
    ] = None,
    deals: Annotated[int, Option(min=2, max=10**6)] = 100,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Try a bot before entering it, or hold a game or a learner to its contract."""
    given = {key: value for key, value in locals().items() if value is not None}
    from .checking import run_check

    run_check(**given)
