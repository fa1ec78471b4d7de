"""Commands for schedules."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ..engine.errors import InputError
from .options import AsJson

if TYPE_CHECKING:
    from ..infra.schedules import Firing, ScheduleFolder

commands = Typer()
schedule = Typer(help="Run spec files at set times, such as every night.", no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(schedule, name="schedule")
ScheduleName = Annotated[str, Argument(metavar="NAME", help="A name from `sparring schedule list`.")]


def _folder(name: str) -> "ScheduleFolder":
    from ..infra.schedules import ScheduleFolder
    from ..infra.workspace import Workspace

    return ScheduleFolder(Workspace.open(), name)


def _remind_of_scheduler() -> None:
    """Say so if nothing is running that would fire the schedules."""
    from ..flows.scheduling.scheduler import scheduler_server
    from ..infra.workspace import Workspace

    if not scheduler_server(Workspace.open()).is_alive:
        print("Schedules fire only while `sparring up` runs, and it is not running.")


def _last_firing_text(firings: Sequence["Firing"]) -> str:
    """Say how the latest of a schedule's firings went. The text is empty if it has never fired."""
    if not firings:
        return ""
    last = firings[0]
    return f"{last.status}: {last.error}" if last.error else last.status


@schedule.command()
def add(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="A spec file, whose [schedule] table says when it runs.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Give the schedule this name.", show_default="the file's name"),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace the schedule that has this name already.")] = False,
    notify: Annotated[
        list[str] | None,
        Option(
            metavar="ADDRESS", help="Send failures, regressions and promotions to this address. Repeat it for more."
        ),
    ] = None,
) -> None:
    """Schedule a copy of a spec file."""
    from ..flows.scheduling.adding import add_schedule
    from ..infra.schedules import SHOWN_TIMES, time_text
    from ..infra.workspace import Workspace

    added, notes = add_schedule(Workspace.open(), file, name, replace, notify or [])
    times = added.times_from(datetime.now(UTC), SHOWN_TIMES)
    print(f"Added {added.name}: {added.timing}, next at {', '.join(map(time_text, times))}.")
    for note in notes:
        print(note)
    _remind_of_scheduler()


@schedule.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the schedules, with how each last went."""
    from ..infra.schedules import schedule_rows, time_text
    from ..infra.workspace import Workspace
    from .terminal import print_json, print_table, say

    rows = schedule_rows(Workspace.open())
    if as_json:
        print_json({"schedules": rows})
        return
    if not rows:
        say("No schedules yet. Try: sparring schedule add examples/nightly.toml")
        return
    cells = [
        [
            row["name"],
            row["when"],
            ", ".join(row["jobs"]),
            "\n".join(map(time_text, row["next_times"])) or "paused",
            _last_firing_text(row["firings"]),
        ]
        for row in rows
    ]
    print_table(["Schedule", "When", "Jobs", "Next", "Last"], cells, left=range(5))
    for row in rows:
        if row["problem"]:
            say(f"{row['name']}: {row['problem']}.", style="red")
        if row["firings"] and row["firings"][0].undelivered:
            say(f"{row['name']}: the last firing's notice has not arrived; is the address right?", style="yellow")
    _remind_of_scheduler()


@schedule.command()
def pause(name: ScheduleName) -> None:
    """Keep a schedule from firing."""
    folder = _folder(name)
    folder.write(folder.read().model_copy(update={"paused": True}))
    print(f"Paused {folder.name}. To go on: sparring schedule resume {folder.name}")


@schedule.command()
def resume(name: ScheduleName) -> None:
    """Let a paused schedule fire again."""
    folder = _folder(name)
    if problem := folder.read().problem:
        raise InputError(f"{folder.name}: {problem}")
    folder.write(folder.read().model_copy(update={"paused": False}))
    print(f"Resumed {folder.name}.")
    _remind_of_scheduler()


@schedule.command()
def remove(name: ScheduleName) -> None:
    """Remove a schedule. Its runs stay."""
    folder = _folder(name)
    folder.remove()
    print(f"Removed {folder.name}.")
