"""The `sparring` command. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from ..engine.errors import InputError
from ..infra.crashes import crashes_reported
from ..infra.garbage import collect_less_often
from . import (
    learning_commands,
    measuring_commands,
    play_commands,
    ranking_commands,
    result_commands,
    run_commands,
    schedule_commands,
    server_commands,
    starting_commands,
    study_commands,
)
from .flag_help import GroupWithHelp, use_own_help
from .interrupts import handle_interrupts

_BAD_INPUT_STATUS = 2
_FAILURE_STATUS = 1

app = typer.Typer(
    cls=GroupWithHelp,
    help="Train, solve and rank game-playing agents, with an error bar on every figure.",
    epilog="`sparring COMMAND --help` explains a command's arguments and flags.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    starting_commands,
    ranking_commands,
    learning_commands,
    measuring_commands,
    play_commands,
    study_commands,
    result_commands,
    run_commands,
    schedule_commands,
    server_commands,
):
    app.add_typer(module.commands)
use_own_help(app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"sparring {version('sparring')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show Sparring's version.")
    ] = False,
) -> None:
    """Declare the flags that come before any command."""


def main() -> None:
    """Run the command line. Bad input and failures end with one line of explanation, and no traceback."""
    collect_less_often()
    handle_interrupts()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a finished job must not fail on a terminal without ±
    try:
        with warnings.catch_warnings(), crashes_reported():
            warnings.showwarning = _warner()
            app()
    except InputError as error:
        _fail(str(error), _BAD_INPUT_STATUS)
    except OSError as error:
        _fail(str(error), _FAILURE_STATUS)


def _warner() -> Callable[..., None]:
    """Make the function that shows each warning once. A warning about code also names its line."""
    shown: set[str] = set()

    def warn(message: Warning | str, category: type[Warning], file: str, line: int, *_: object) -> None:
        from .terminal import printable

        text = str(message) if issubclass(category, UserWarning) else f"{file}, line {line}: {message}"
        if text not in shown:
            shown.add(text)
            print(f"Warning: {printable(text)}", file=sys.stderr)

    return warn


def _fail(message: str, status: int) -> NoReturn:
    from .terminal import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
