"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

GameSpec = Annotated[str, Argument(metavar="GAME", help="A game, such as 'unit_war(ante=0.1)'; see `sparring list`.")]
Seed = Annotated[int | None, Option(help="Fixes all chance. By default a fresh one, which is printed.")]
Workers = Annotated[int | None, Option(help="Threads to work on. By default one for each core.")]
NoRecord = Annotated[bool, Option("--no-record", help="A quick try: start no server and store nothing.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
