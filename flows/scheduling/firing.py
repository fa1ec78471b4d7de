"""The flows that the workspace's worker runs, each in a process of its own. Their jobs are subflows."""

import math
import os
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.exceptions import TerminationSignal
from prefect.runtime import flow_run
from prefect.states import Cancelled

from ...infra.crashes import crashes_reported
from ...infra.locks import try_lock
from ...infra.schedules import Firing, Schedule, ScheduleFolder
from ...infra.servers.control import Server
from ...infra.servers.hosting import Host
from ...infra.workspace import Workspace, folder_name
from ..jobs.runner import Watcher
from ..jobs.spec_files import Chain
from ..prebuilt_jobs import cancelled
from ..unattended import error_text, run_unattended
from .notices import send_notice, store_outcome

_WIND_DOWN_SECONDS = 8
_PATIENCE_SECONDS = 15
"""The process of the run before may still be leaving."""

_STDOUT = 1
_STDERR = 2
_INTERRUPTS = (KeyboardInterrupt, TerminationSignal)


def job_process(workspace: Workspace, kind: str) -> Server:
    """Return the handle on the process that runs the queued jobs of a kind, one at a time."""
    return Server(workspace, f"job-{folder_name(kind, 'a kind of job')}", is_client=True)


def skipped(why: str) -> State[Any]:
    return Cancelled(name="Skipped", message=why)


def chain_of(workspace: Workspace, schedule: Schedule) -> Chain:
    return Chain(schedule.name, schedule.jobs, schedule.folder, workspace.root, fits_settings=schedule.fits_settings)


def _claim_process(process: Server) -> bool:
    """Take the lock that shows this job to be alive, and tell whether that worked.

    The lock holds whatever Prefect believes, and lets `sparring down` stop the job. From then on the process writes to
    its own log.
    """
    alive = try_lock(process.file("alive"), _PATIENCE_SECONDS)
    if alive is None:
        return False
    Host(process, idle_seconds=math.inf, grace_seconds=_WIND_DOWN_SECONDS, alive=alive)
    with process.open_log() as log:
        for stream in (_STDOUT, _STDERR):
            os.dup2(log.fileno(), stream)
    return True


class _FiringWatcher(Watcher):
    """A watcher that adds each run to the stored firing as soon as it starts."""

    def __init__(self, folder: ScheduleFolder, firing: Firing) -> None:
        self._folder = folder
        self._firing = firing

    def started(self, run_id: str) -> None:
        self._firing.run_ids.append(run_id)
        self._folder.note(self._firing)


@task(name="notify", task_run_name="notify", cache_policy=NO_CACHE, persist_result=False)
def notify(schedule: str, firing: Firing) -> None:
    """Send the firing's notice. What does not arrive now, the scheduler sends again later."""
    workspace = Workspace.open()
    for trouble in send_notice(workspace, ScheduleFolder(workspace, schedule), firing):
        get_run_logger().warning("%s", trouble)


@flow(flow_run_name="{schedule}", persist_result=False)
def scheduled(schedule: str, changes: dict[str, Any] | None = None) -> State[Any] | None:
    """Run the jobs of one of the workspace's schedules. `changes` has keys that replace those of every job."""
    workspace = Workspace.open()
    folder = ScheduleFolder(workspace, schedule)
    if not _claim_process(folder.process):
        return skipped("Another firing of this schedule is still running.")
    firing = Firing(flow_run_id=flow_run.id)
    folder.note(firing)
    try:
        with crashes_reported():
            chain = chain_of(workspace, folder.read()).changed(changes or {})
            run_unattended(chain, _FiringWatcher(folder, firing))
        firing.status = "completed"
    except _INTERRUPTS:
        firing.status = "interrupted"
        return cancelled()
    except Exception as error:
        firing.status = "failed"
        firing.error = error_text(error)
        raise
    finally:
        store_outcome(workspace, folder, firing)
        if firing.undelivered:
            notify(schedule, firing)
    return None


@flow(flow_run_name="{kind}", persist_result=False)
def start(kind: str, spec: dict[str, Any]) -> State[Any] | None:
    """Run a job that was queued. Its paths start at the home folder."""
    workspace = Workspace.open()
    while not _claim_process(job_process(workspace, kind)):
        get_run_logger().info("Another job of this kind is still running.")
    try:
        with crashes_reported():
            run_unattended(Chain.of(kind, spec | {"kind": kind}, Path.home(), workspace.root), Watcher())
    except _INTERRUPTS:
        return cancelled()
    return None
