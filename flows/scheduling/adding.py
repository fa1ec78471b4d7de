"""From a spec file to a schedule."""

import json
from pathlib import Path

from ...engine.errors import InputError, located
from ...engine.specs import validate
from ...infra.schedules import Schedule, ScheduleFolder, Timing
from ...infra.workspace import Workspace
from ..jobs.spec_files import read_spec_file


def add_schedule(workspace: Workspace, path: Path, name: str | None, replace: bool) -> tuple[Schedule, list[str]]:
    """The schedule, and notes for the user."""
    folder = ScheduleFolder(workspace, name or path.stem)
    if folder.exists and not replace:
        raise InputError(f"there is a schedule {folder.name} already: add --replace, or choose another --name")
    chain, table = read_spec_file(path, workspace.root)
    with located(f"{path}, [schedule]"):
        timing = validate(Timing, table if isinstance(table, dict) else {})
    seeds = [job.pop("seed") for job in chain.jobs if "seed" in job]
    chain.check()
    for job in (job for job in chain.jobs if job.get("name") and job["kind"].strip().lower() != "league"):
        if not (job.get("continue") or job.get("continue_")):
            raise InputError(
                f"{path}: @{job['name']} would exist at the second firing; add continue = true, or drop the name"
            )
    workspace.create()
    jobs = json.loads(json.dumps(chain.jobs, default=str))
    folder.write(schedule := Schedule(name=folder.name, timing=timing, jobs=jobs, folder=chain.folder))
    return schedule, ["The file's seed is left out: every firing draws a fresh one."] * bool(seeds)
