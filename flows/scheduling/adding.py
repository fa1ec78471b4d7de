"""From a spec file to a schedule."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from ...engine.errors import InputError, located
from ...engine.specs import plain_name, validate
from ...infra import notifications
from ...infra.notifications import Recipients
from ...infra.schedules import Schedule, ScheduleFolder, Timing
from ...infra.workspace import Workspace
from ..jobs.spec_files import Chain, as_json_values, read_spec_file


def add_schedule(
    workspace: Workspace, path: Path, name: str | None, replace: bool, notify: Sequence[str] = ()
) -> tuple[Schedule, list[str]]:
    """Store a schedule, and give it with notes for the user."""
    folder = ScheduleFolder(workspace, name or path.stem)
    if folder.exists and not replace:
        raise InputError(f"there is a schedule {folder.name} already: add --replace, or choose another --name")
    chain, given = read_spec_file(path, workspace.root)
    table = {plain_name(key): value for key, value in given.items()} if isinstance(given, dict) else {}
    notes = []
    if any("seed" in job for job in chain.jobs):
        notes.append("The file's seed is left out: every firing draws a fresh one.")
    for job in chain.jobs:
        job.pop("seed", None)
    with located(f"{path}, [schedule]"):
        recipients = Recipients.asked(table, notify)
        timing = validate(Timing, {key: value for key, value in table.items() if key not in notifications.KEYS})
        jobs = [as_json_values(job) for job in chain.jobs]
        schedule = Schedule(name=folder.name, timing=timing, jobs=jobs, folder=chain.folder, fits_settings=True)
        schedule.times_from(datetime.now(UTC), 1)  # this refuses a bad cron line
    chain.check()
    _check_can_repeat(chain, path)
    if recipients.addresses:
        notes.append(f"It notifies on: {', '.join(recipients.events) or 'nothing'}.")
    elif folder.recipients().addresses:
        notes.append("It no longer notifies anyone. To go on doing so, add it again with --replace and --notify.")
    workspace.create()
    folder.set_recipients(recipients)
    folder.set_refusal(None)
    folder.write(schedule)
    return schedule, notes


def _check_can_repeat(chain: Chain, path: Path) -> None:
    """Refuse jobs that could not run again and again with nobody there."""
    if any(plain_name(job["kind"]) == "table" for job in chain.jobs):
        raise InputError(f"{path}: somebody must hand out a table's seats, so it cannot be scheduled")
    for job in chain.jobs:
        saves_an_agent = job.get("name") and plain_name(job["kind"]) != "league"
        if saves_an_agent and not (job.get("continue") or job.get("continue_")):
            raise InputError(
                f"{path}: @{job['name']} would exist at the second firing; add continue = true, or drop the name"
            )
