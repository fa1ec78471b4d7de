"""Arguments and flags that several commands share.

A flag of a job has None as its default, so that the job's spec model alone decides. The help looks the real default
up (see `flag_defaults`), so no help text states one. `show_default` is for a default that only words can describe.
"""

from typing import Annotated

from typer import Argument, Option

GameSpec = Annotated[
    str, Argument(metavar="GAME", help="A game, such as holdem or 'unit_war(ante=0.1)'. `sparring list` shows them.")
]
RunId = Annotated[str, Argument(metavar="RUN_ID", help="A run's id from `sparring runs`. Its start is enough.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]

# Every job takes these.
Seed = Annotated[
    int | None,
    Option(
        metavar="N", help="Fix all chance, so that the same seed gives the same result.", show_default="a fresh one"
    ),
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Work on this many threads.", show_default="one for each core")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Work on the workers of this Dask scheduler.")]
Experiment = Annotated[
    str | None,
    Option(metavar="NAME", help="Put the run into this MLflow experiment.", show_default="GAME-COMMAND"),
]
Tags = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the run in MLflow. Repeat it for more tags.")]
Trust = Annotated[
    bool | None, Option("--trust", help="Allow the code that comes with an MLflow model or a bundle to run.")
]
NoRecord = Annotated[bool, Option("--no-record", help="Start no server and store nothing, for a quick try.")]

# These are for jobs that save an agent.
Minutes = Annotated[float | None, Option(metavar="M", help="Stop at the first checkpoint after this many minutes.")]
Name = Annotated[
    str | None, Option("--name", metavar="NAME", help="Save the agent as @NAME.", show_default="named after the run")
]
Continue = Annotated[bool, Option("--continue", help="Go on from the last checkpoint of the agent in --name.")]
Grid = Annotated[
    list[str] | None,
    Option(metavar="KEY=V,V", help="Try each of these values of a setting. Repeat it for more settings."),
]
Seeds = Annotated[int | None, Option(metavar="N", help="Train each setting from this many seeds.")]
UploadLarge = Annotated[
    bool | None, Option("--upload-large", help="Upload the agent's weights to MLflow even if they are very large.")
]

# These are for commands that play users' bots.
MoveSeconds = Annotated[float | None, Option(metavar="SECONDS", help="Count a slower move by a user's bot as a fault.")]
MemoryMb = Annotated[int | None, Option(metavar="MB", help="Give each process of a user's bot this much memory.")]
TimeBank = Annotated[
    float | None, Option(metavar="SECONDS", help="Give a bot this long for all of its moves in a match. 0 is no limit.")
]
Sandbox = Annotated[
    bool | None, Option("--sandbox/--no-sandbox", help="Keep bots from your files, the network and each other.")
]
Debug = Annotated[
    bool, Option("--debug", help="Play Python bots in this process, stop at the first fault, and store nothing.")
]
Estimator = Annotated[
    str | None,
    Option(metavar="NAME", help="Score games by plain returns, or by aivat, which takes luck out of heads-up poker."),
]
