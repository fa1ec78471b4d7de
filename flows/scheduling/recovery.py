"""Recovering from runs whose process has died. A worker knows only of the processes that it started itself."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import psutil
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Completed, Crashed, Failed, Scheduled

from ...engine.errors import InputError
from ...infra.runs import Run
from ...infra.schedules import Firing, ScheduleFolder, schedule_folders
from ...infra.servers.control import Server
from ...infra.workspace import Workspace
from ..prebuilt_jobs import cancelled
from ..settling import settle_runs
from ..unattended import record_failure
from .firing import chain_of
from .notices import send_notice, store_outcome

_GRACE_SECONDS = 10
"""A flow run is under way a moment before its process takes its lock."""

_LATEST_FIRINGS = 10
_MOST_RUNS = 50
_RESEND_SECONDS = 300
_RESEND_FOR = timedelta(days=1)
_NEVER_STARTED = "NeverStarted"


def processes_of_flow_runs() -> dict[str, list[psutil.Process]]:
    """Find this machine's processes that work for a flow run, by the flow run's id."""
    found: dict[str, list[psutil.Process]] = {}
    for process in psutil.process_iter(["environ"]):
        if flow_run_id := (process.info["environ"] or {}).get("PREFECT__FLOW_RUN_ID"):
            found.setdefault(flow_run_id, []).append(process)
    return found


class Recovery:
    """The checks that the scheduler repeats, which bring Prefect, MLflow and the notices in line with what has died."""

    def __init__(self, workspace: Workspace, client: SyncPrefectClient) -> None:
        self._workspace = workspace
        self._client = client
        self._unheld_since: dict[UUID, float] = {}
        self._next_resend: dict[str | None, float] = {}
        self._finished: set[Run] = set()

    def _flow_runs(self, processes: Mapping[UUID, Server], **wanted: Any) -> list[FlowRun]:
        if not processes:
            return []
        chosen = FlowRunFilter.model_validate({"deployment_id": {"any_": list(processes)}, **wanted})
        return self._client.read_flow_runs(flow_run_filter=chosen, sort=FlowRunSort.START_TIME_DESC, limit=_MOST_RUNS)

    def settle_jobs(self) -> None:
        """Tell the servers of the workspace's runs that died. A completed run is not looked at again."""
        runs = [run for run in Run.all(self._workspace) if run not in self._finished and not run.is_alive]
        settle_runs(self._workspace, runs)
        for run in runs:
            with suppress(InputError):
                if run.stored().status == "completed":
                    self._finished.add(run)

    def settle_flow_runs(self, processes: Mapping[UUID, Server], folders: Mapping[UUID, ScheduleFolder]) -> None:
        """End or queue again each flow run that only seems to be under way, and would hold up its queue for ever.

        Both mappings are by the id of a deployment.
        """
        held = {deployment for deployment, process in processes.items() if process.is_alive}
        runs = self._flow_runs(processes, state={"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}})
        now = time.monotonic()
        unheld = [run for run in runs if run.deployment_id not in held]
        self._unheld_since = {run.id: self._unheld_since.get(run.id, now) for run in unheld}
        for run in unheld:
            if now - self._unheld_since[run.id] > _GRACE_SECONDS and str(run.id) not in processes_of_flow_runs():
                assert run.deployment_id
                self._client.set_flow_run_state(run.id, _ending(run, folders.get(run.deployment_id)), force=True)

    def record_unstarted(self, folders: Mapping[UUID, ScheduleFolder]) -> None:
        """Record as failed each firing whose process died before its flow began, and left no trace but Prefect's."""
        processes = {deployment: folder.process for deployment, folder in folders.items()}
        for run in self._flow_runs(processes, state={"name": {"any_": ["Crashed"]}}):
            if run.run_count or not run.work_queue_id:  # it began, or it is from before there was a worker
                continue
            assert run.deployment_id and run.state
            self._client.set_flow_run_state(run.id, Crashed(name=_NEVER_STARTED, message=run.state.message), force=True)
            folder = folders[run.deployment_id]
            error = f"it did not start. {run.state.message}"
            run_id = record_failure(chain_of(self._workspace, folder.read()), 0, error)
            firing = Firing(status="failed", error=error, run_ids=[run_id], flow_run_id=str(run.id))
            store_outcome(self._workspace, folder, firing)

    def catch_up_on_notices(self) -> None:
        """Store how the killed firings ended, and send the notices that have not arrived."""
        for folder in schedule_folders(self._workspace):
            for firing in folder.ended_firings(_LATEST_FIRINGS):
                if firing.status == "running":
                    self._record_killed(folder, firing)
                is_recent = datetime.now(UTC) - firing.started < _RESEND_FOR
                if (
                    firing.undelivered
                    and is_recent
                    and time.monotonic() >= self._next_resend.get(firing.flow_run_id, 0)
                ):
                    self._next_resend[firing.flow_run_id] = time.monotonic() + _RESEND_SECONDS
                    for trouble in send_notice(self._workspace, folder, firing):
                        print(trouble, flush=True)

    def _record_killed(self, folder: ScheduleFolder, firing: Firing) -> None:
        firing.was_killed = True
        with suppress(InputError, IndexError):  # a crash in native code leaves its cause with the run
            firing.error = Run(self._workspace.runs / firing.run_ids[-1]).read().error
        firing.status = "failed" if firing.error else "interrupted"
        store_outcome(self._workspace, folder, firing)


def _ending(run: FlowRun, folder: ScheduleFolder | None) -> Any:
    """Choose the state of a flow run whose process has gone. It may have ended well while the server was away."""
    assert run.state
    if run.state.is_pending():
        return Scheduled(scheduled_time=run.expected_start_time)  # nothing of it has run, so it goes back in the queue
    firings = folder.stored_firings(_LATEST_FIRINGS) if folder else []
    firing = next((firing for firing in firings if firing.flow_run_id == str(run.id)), None)
    if firing and firing.status == "completed":
        return Completed()
    if firing and firing.status == "failed":
        return Failed(message=firing.error)
    if run.state.is_cancelling() or (firing and firing.status == "interrupted" and not firing.was_killed):
        return cancelled()
    return Crashed(message="Its process was killed.")
