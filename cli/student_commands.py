"""Commands for those who write a bot."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from .options import AsJson, Debug, GameSpec, MemoryMb, MoveSeconds, Sandbox, Seed, TimeBank

commands = Typer()
new_commands = Typer(rich_markup_mode=None, no_args_is_help=True, help="Write files to start from.")
commands.add_typer(new_commands, name="new")


@new_commands.command("bot")
def new_bot(
    game: GameSpec,
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="It is made if need be.")] = Path("my_bot"),
) -> None:
    """Write a bot that already plays, with a README for its game. No file is written over."""
    import shlex

    from ..engine.files import user_path
    from .compiling import compiling_notice
    from .starter import write_starter
    from .terminal import say

    folder = user_path(folder)
    with compiling_notice():
        write_starter(game, folder)
    say(f"Wrote {folder / 'bot.py'} and {folder / 'README.md'}. Try it:")
    say(f"  {shlex.join(['sparring', 'check', game, f'{folder}/'])}")


@commands.command()
def check(
    game: GameSpec,
    bot: Annotated[
        str | None, Argument(metavar="[BOT]", help="Or a learner. Without one, the game is checked.")
    ] = None,
    deals: Annotated[int, Option(min=2, max=10**6)] = 100,
    view: Annotated[Path | None, Option(metavar="FILE", help="Put only this saved view to the bot.")] = None,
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
    from .checking import run_check, run_view_check

    if view is None:
        run_check(**given)
    else:
        del given["deals"]
        run_view_check(**given)
