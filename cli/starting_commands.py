"""Commands to start with: seeing what there is, writing a first bot, and trying it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from .options import (
    AsJson,
    Debug,
    GameSpec,
    MemoryMb,
    MoveSeconds,
    Sandbox,
    Seed,
    TimeBank,
)

commands = Typer()
new_commands = Typer(rich_markup_mode=None, no_args_is_help=True, help="Write a first bot to start from.")
commands.add_typer(new_commands, name="new")


@commands.command("list")
def list_(
    game: Annotated[
        str | None, Argument(metavar="[GAME]", help="Show only this game, with its parameters and learners explained.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the games, their agents and learners, and saved agents."""
    from .catalogue import catalogue, print_catalogue
    from .terminal import print_json

    listing = catalogue(game)
    if as_json:
        print_json(listing)
    else:
        print_catalogue(listing, explain_keys=game is not None)


@new_commands.command("bot")
def new_bot(
    game: GameSpec,
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="The folder for the bot. It is made if need be.")] = Path(
        "my_bot"
    ),
) -> None:
    """Write a bot that already plays, with a README for its game.

    No file is written over.
    """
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
        str | None,
        Argument(
            metavar="[BOT]", help="A bot's file or folder, or a learner. Without one, the game itself is checked."
        ),
    ] = None,
    deals: Annotated[int, Option(min=2, max=10**6, metavar="N", help="Play this many deals.")] = 100,
    view: Annotated[
        Path | None,
        Option(metavar="FILE", help="Play no games, but ask the bot about this saved view, as from a fault."),
    ] = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Try out a bot, a learner or a game of your own.

    A bot plays against random, and its first fault is shown. A game or a learner is held to its contract. The exit
    status is 1 if the check fails.
    """
    from ..flows.jobs.job import BotsSpec
    from .checking import run_check, run_view_check
    from .given_flags import spec_from_flags

    spec = spec_from_flags(
        BotsSpec,
        game=game,
        move_seconds=move_seconds,
        memory_mb=memory_mb,
        time_bank=time_bank,
        sandbox=sandbox,
        debug=debug,
        seed=seed,
    )
    passed = run_check(spec, bot, deals, as_json) if view is None else run_view_check(spec, bot, view, as_json)
    if not passed:
        raise Exit(1)
