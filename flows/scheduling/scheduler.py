"""The process of the workspace's Prefect worker. `python -m` runs it.

The worker is Prefect's own, and it claims, starts, watches and cancels the flow runs. Only the loop that makes it poll
is Sparring's, for two reasons. The worker's own loop would start every firing that a sleeping laptop missed. And after
some minutes without the server it gives up, which kills the jobs that it has started.
"""

import asyncio
import itertools
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from ...infra.prefect_settings import import_prefect, talking_to
from ...infra.servers.control import Server, is_going_down, stop_servers
from ...infra.servers.hosting import Host
from ...infra.servers.prefect_api import use_prefect
from ...infra.workspace import Workspace

_POLL_SECONDS = 2
_POLLS_TO_A_HEARTBEAT = 10
_POLLS_TO_A_RECOVERY = 3
_IDLE_SECONDS = 30


def scheduler_server(workspace: Workspace) -> Server:
    return Server(workspace, "scheduler", is_client=True)


def use_scheduler(workspace: Workspace) -> AbstractContextManager[Callable[[], str]]:
    return scheduler_server(workspace).in_use(__name__)


def _worker_for(workspace: Workspace, kind: str) -> Server:
    """Return the handle on the worker that a queued job gets without `sparring up`. It fires no schedule."""
    return Server(workspace, f"worker-{kind}", is_client=True)


def _count_unfinished(client: Any, deployments: Sequence[UUID]) -> int:
    from prefect.client.schemas.filters import FlowRunFilter

    states = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]}}
    wanted = FlowRunFilter.model_validate({"deployment_id": {"any_": deployments}, "state": states})
    return len(client.read_flow_runs(flow_run_filter=wanted)) if deployments else 0


def queue_job(workspace: Workspace, values: Mapping[str, Any]) -> int:
    """Queue a job, see that a worker is there for it, and count the jobs of its kind that are ahead of it."""
    workspace.create()
    kind = values["kind"]
    spec = {key: value for key, value in values.items() if key != "kind" and value is not None}
    with use_prefect(workspace) as wait_for_prefect, talking_to(wait_for_prefect()):
        from prefect import get_client

        from .deployments import Deployments

        with get_client(sync_client=True) as client:
            deployment = Deployments(workspace, client).deploy_start(kind)
            jobs_ahead = _count_unfinished(client, [deployment])
            client.create_flow_run_from_deployment(deployment, parameters={"spec": spec})
        if not scheduler_server(workspace).is_alive:
            with _worker_for(workspace, kind).in_use(__name__, kind) as wait_for_worker:
                wait_for_worker()
    return jobs_ahead


@contextmanager
def _logged() -> Iterator[None]:
    """Print an error of the block to the log, and go on."""
    try:
        yield
    except Exception:  # most likely a server is restarting
        traceback.print_exc(limit=-1)


class Guards:
    """The work around each of the worker's polls. `kind` is that of its one queue, or None if it serves them all."""

    def __init__(self, workspace: Workspace, client: Any, kind: str | None) -> None:
        from .deployments import Deployments
        from .recovery import Recovery

        self._workspace = workspace
        self._client = client
        self._kind = kind
        self._recovery = Recovery(workspace, client)
        self._schedules: Mapping[str, Any] = {}
        self.deployments = Deployments(workspace, client)

    def before_polling(self) -> None:
        """Send changed schedules to Prefect, and skip the firings that were missed."""
        from .missed import skip_missed

        if self._kind is None:
            self._schedules = self.deployments.sync_schedules()
            skip_missed(self._workspace, self._client, self._schedules)

    def after_polling(self) -> None:
        """Recover from whatever has died. Each part goes on whatever becomes of the others."""
        from ...infra.schedules import ScheduleFolder
        from .deployments import START
        from .firing import job_process

        folders = {each.id: ScheduleFolder(self._workspace, name) for name, each in self._schedules.items()}
        with _logged():
            self._recovery.settle_jobs()
        with _logged():
            queued = self.deployments.of_flow(START)
            processes = {each.id: job_process(self._workspace, kind) for kind, each in queued.items()}
            processes |= {deployment: folder.process for deployment, folder in folders.items()}
            self._recovery.settle_flow_runs(processes, folders)
            self._recovery.record_unstarted(folders)
        if self._kind is None:
            with _logged():
                self._recovery.catch_up_on_notices()

    def has_work(self) -> bool:
        """Tell whether a worker for one kind of job is still needed."""
        from .deployments import START

        if self._kind is None:
            return False
        deployments = [each.id for kind, each in self.deployments.of_flow(START).items() if kind == self._kind]
        return _count_unfinished(self._client, deployments) > 0


async def _poll(guards: Guards, host: Host, kind: str | None, has_server_moved: Callable[[], bool]) -> None:
    """Make the worker poll for ever, with the guards around each poll."""
    from prefect.workers.process import ProcessWorker

    from .deployments import START, queue_name

    queues = [queue_name(START, kind)] if kind else None
    async with ProcessWorker(guards.deployments.pool, queues, kind or "scheduler", prefetch_seconds=0) as worker:
        host.announce("running")
        for count in itertools.count(1):
            with _logged():
                if await asyncio.to_thread(has_server_moved):
                    os._exit(0)  # so that the jobs go on, and another worker takes the new address
                await asyncio.to_thread(guards.before_polling)
                await worker.get_and_submit_flow_runs()
                if count % _POLLS_TO_A_HEARTBEAT == 0:
                    await worker.sync_with_backend()
                if await asyncio.to_thread(guards.has_work):
                    host.note_use()
            if count % _POLLS_TO_A_RECOVERY == 1:
                await asyncio.to_thread(guards.after_polling)
            await asyncio.sleep(_POLL_SECONDS)


def _stop_jobs(workspace: Workspace) -> None:
    """At `sparring down`, stop the jobs, with those that have no lock yet. Otherwise they outlive their worker."""
    import psutil

    if not is_going_down(workspace):
        return
    stop_servers(workspace, "job")
    for child in psutil.Process().children():
        with suppress(psutil.Error, OSError):
            if "PREFECT__FLOW_RUN_ID" in child.environ():
                os.killpg(child.pid, signal.SIGKILL)


def _serve(workspace: Workspace, kind: str | None = None) -> None:
    server = _worker_for(workspace, kind) if kind else scheduler_server(workspace)
    host = Host(server, idle_seconds=_IDLE_SECONDS if kind else 0, on_stop=lambda: _stop_jobs(workspace))
    import_prefect()
    from prefect import get_client

    with use_prefect(workspace) as wait_for_prefect:
        connection = wait_for_prefect()
        with talking_to(connection), get_client(sync_client=True) as client:
            guards = Guards(workspace, client, kind)
            guards.deployments.remove_those_of_format_1()
            guards.deployments.make_pool()
            guards.before_polling()
            asyncio.run(_poll(guards, host, kind, lambda: wait_for_prefect() != connection))


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])), *sys.argv[2:])
