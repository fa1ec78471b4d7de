"""The process of a job that nobody watches: a schedule's, or one from Prefect's UI or a form. `python -m` runs it."""

import json
import math
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

from ...engine.errors import InputError
from ...infra.crashes import crashes_reported
from ...infra.schedules import Firing, ScheduleFolder
from ...infra.servers.control import Server
from ...infra.servers.hosting import Host
from ...infra.servers.prefect_api import use_prefect
from ...infra.workspace import Workspace
from ..jobs.runner import Watcher
from ..prefect_setup import import_prefect, talking_to


def job_process(workspace: Workspace, kind: str) -> Server:
    """One job of a kind runs at a time."""
    return Server(workspace, f"job-{kind}", is_client=True)


def start_flow_run(process: Server, flow_run: UUID, schedule: str | None) -> subprocess.Popen[bytes] | None:
    return process.launch(__name__, process.name, json.dumps({"flow_run": str(flow_run), "schedule": schedule}))


def start_in_background(workspace: Workspace, values: Mapping[str, Any]) -> None:
    process = job_process(workspace, values["kind"])
    workspace.create()
    if not process.launch(__name__, process.name, json.dumps({"values": values})):
        raise InputError(f"a {values['kind']} job that was started here is still running; wait for it to end")


class _Recorder(Watcher):
    def __init__(self, schedule: ScheduleFolder | None) -> None:
        self._schedule, self.firing = schedule, Firing()

    def save(self) -> None:
        if self._schedule:
            self._schedule.note(self.firing)

    def started(self, run_id: str) -> None:
        self.firing.run_ids.append(run_id)
        self.save()


@crashes_reported()
def _run_jobs(workspace: Workspace, values: Mapping[str, Any], schedule: ScheduleFolder | None) -> None:
    from ..jobs.spec_files import Chain
    from ..launch import run_recorded

    recorder = _Recorder(schedule)
    recorder.save()
    try:
        title, folder = (schedule.name, schedule.read().folder) if schedule else ("the parameters", Path.home())
        for job in Chain.of(title, values, folder, workspace.root):
            run_recorded(job, workspace, recorder)
        recorder.firing.status = "completed"
    except Exception as error:
        recorder.firing.status = "failed"
        recorder.firing.error = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise
    finally:
        recorder.save()


def _run_as(workspace: Workspace, flow_run_id: UUID, schedule: ScheduleFolder | None) -> None:
    """Each job becomes a subflow of the deployment's run."""
    import_prefect(workspace)
    from prefect import flow, get_client
    from prefect.flow_engine import run_flow

    with use_prefect(workspace) as connection, talking_to(connection()):
        with get_client(sync_client=True) as client:
            flow_run = client.read_flow_run(flow_run_id)

        @flow(persist_result=False)
        def deployed() -> None:
            _run_jobs(workspace, flow_run.parameters, schedule)

        run_flow(deployed, flow_run.model_copy(update={"parameters": {}}))  # they are the jobs' to check


def _main(workspace: Workspace, name: str, order: dict[str, Any]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Host(Server(workspace, name), idle_seconds=math.inf, grace_seconds=4)
    if "values" in order:
        _run_jobs(workspace, order["values"], None)
    else:
        _run_as(workspace, UUID(order["flow_run"]), order["schedule"] and ScheduleFolder(workspace, order["schedule"]))


if __name__ == "__main__":
    _main(Workspace(Path(sys.argv[1])), sys.argv[2], json.loads(sys.argv[3]))
