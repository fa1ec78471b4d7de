"""The process that starts a workspace's flow runs when they are due. `python -m` runs it.

Prefect's own runner would start every run that a sleeping laptop missed, and would leave a killed one running for ever.
"""

import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from ...infra.schedules import Firing, ScheduleFolder
from ...infra.servers.control import Server
from ...infra.servers.hosting import Host
from ...infra.servers.prefect_api import use_prefect
from ...infra.workspace import Workspace
from ..prefect_setup import import_prefect, talking_to
from .firing import job_process, start_flow_run

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

    from .deployments import Deployed

_POLL_SECONDS = 3


def scheduler_server(workspace: Workspace) -> Server:
    return Server(workspace, "scheduler", is_client=True)


def use_scheduler(workspace: Workspace) -> AbstractContextManager[Callable[[], str]]:
    return scheduler_server(workspace).in_use(__name__)


class Dispatcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._started: dict[str, subprocess.Popen[bytes] | None] = {}

    def _process(self, deployed: "Deployed") -> Server:
        if deployed.is_schedule:
            return ScheduleFolder(self._workspace, deployed.name).process
        return job_process(self._workspace, deployed.name)

    def _is_busy(self, process: Server) -> bool:
        starting = self._started.get(process.name)
        return bool(starting and starting.poll() is None) or process.is_alive

    def dispatch(self, client: "SyncPrefectClient", deployments: "dict[UUID, Deployed]") -> None:
        from prefect.client.schemas.filters import FlowRunFilter
        from prefect.states import Cancelled, Crashed, Pending

        def mark(run: Any, state: Any) -> None:
            client.set_flow_run_state(run.id, state, force=True)

        processes = {number: self._process(deployed) for number, deployed in deployments.items()}
        busy = {number for number, process in processes.items() if self._is_busy(process)}  # before the runs are read
        under_way = {
            "deployment_id": {"any_": list(processes)},
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
        }
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(under_way)):
            assert run.deployment_id
            if run.state and run.state.is_cancelling():
                processes[run.deployment_id].stop()
                mark(run, Cancelled())
            elif run.deployment_id not in busy:
                mark(run, Crashed(message="Its process was killed."))
                if run.state and run.state.is_pending() and (deployed := deployments[run.deployment_id]).is_schedule:
                    error = f"it did not start; see {processes[run.deployment_id].file('log')}"
                    ScheduleFolder(self._workspace, deployed.name).note(Firing(status="failed", error=error))

        due = client.get_scheduled_flow_runs_for_deployments(list(processes), datetime.now(UTC))
        for number, process in processes.items():
            runs = sorted(
                (run for run in due if run.deployment_id == number), key=lambda run: str(run.expected_start_time)
            )
            timed, asked = [run for run in runs if run.auto_scheduled], [run for run in runs if not run.auto_scheduled]
            chosen = None if number in busy else next(iter(asked + timed[-1:]), None)
            for missed in timed:
                if missed is not chosen:
                    mark(missed, Cancelled(name="Skipped", message="Another run of this schedule takes its place."))
            if chosen:
                mark(chosen, Pending())
                schedule = deployments[number].name if deployments[number].is_schedule else None
                self._started[process.name] = start_flow_run(process, chosen.id, schedule)


def _serve(workspace: Workspace) -> None:
    host = Host(scheduler_server(workspace))
    import_prefect(workspace)
    from prefect import get_client

    from .deployments import Deployments

    deployments, dispatcher = Deployments(workspace), Dispatcher(workspace)
    with use_prefect(workspace) as connection:
        while True:
            try:
                with talking_to(connection()), get_client(sync_client=True) as client:
                    while True:
                        dispatcher.dispatch(client, deployments.sync(client))
                        if scheduler_server(workspace).address is None:
                            host.announce("running")
                        time.sleep(_POLL_SECONDS)
            except Exception:  # most likely Prefect is restarting
                traceback.print_exc(limit=-1)
                time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])))
