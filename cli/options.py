"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

GameSpec = Annotated[str, Argument(metavar="GAME", help="A game, such as 'unit_war(ante=0.1)'; see `sparring list`.")]
Seed = Annotated[int | None, Option(help="Fixes all chance. By default a fresh one, which is printed.")]
Workers = Annotated[int | None, Option(help="Threads to work on. By default one for each core.")]
NoRecord = Annotated[bool, Option("--no-record", help="A quick try: start no server and store nothing.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Minutes = Annotated[float | None, Option(help="Stop at the first checkpoint after this long.")]
Name = Annotated[str | None, Option(help="Save the agent as @NAME. By default it is named after the run.")]
Continue = Annotated[bool, Option("--continue", help="Go on from the last checkpoint of --name.")]
Grid = Annotated[list[str] | None, Option(metavar="KEY=V,V", help="Try each of these values. Repeat it for more keys.")]
Seeds = Annotated[int | None, Option(help="Train each setting from this many seeds.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")]
MoveSeconds = Annotated[float | None, Option(help="A slower move by a user's bot is a fault. [default: 5]")]
MemoryMb = Annotated[int | None, Option(help="For each process of a user's bot. [default: 2048]")]
TimeBank = Annotated[float | None, Option(metavar="SECONDS", help="For all of a bot's moves in a match of 256 deals.")]
Sandbox = Annotated[bool | None, Option("--sandbox/--no-sandbox", help="Keep bots from files, network and each other.")]
Entrants = Annotated[str | None, Option(metavar="FOLDER", help="Enter each submission in this folder or zip.")]
Roster = Annotated[str | None, Option(metavar="FILE.csv", help="Gives the submissions their names.")]
RankBy = Annotated[str | None, Option(metavar="HOW", help="rating, runoff, matches or knockout. [default: rating]")]
FreshDeals = Annotated[bool | None, Option("--fresh-deals/--same-deals", help="Give each table its own secret deals.")]
Estimator = Annotated[str | None, Option(metavar="NAME", help="plain, or aivat for heads-up poker. [default: plain]")]
Graded = Annotated[bool | None, Option("--graded", help="A sandbox, fresh deals, a time bank and a fair ranking.")]
Debug = Annotated[bool, Option("--debug", help="Play Python bots in this process, unrecorded, and raise at a fault.")]
Experiment = Annotated[str | None, Option(metavar="NAME", help="In MLflow. [default: GAME-KIND]")]
Tags = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the run. Repeat it for more.")]
Trust = Annotated[bool | None, Option("--trust", help="Let code from elsewhere run, in a model or a bundle.")]
UploadLarge = Annotated[bool | None, Option("--upload-large", help="Give MLflow even weights of over 100 MB.")]
