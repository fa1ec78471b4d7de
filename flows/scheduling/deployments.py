"""What Prefect is told: a work pool, a deployment for each schedule, and one for each kind of job that was queued.

Each deployment has a work queue of its own, which lets one run go at a time.
"""

import hashlib
import socket
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker

from ...engine.errors import shortened
from ...infra.due_times import lines_for_prefect
from ...infra.identity import identity_of
from ...infra.schedules import Schedule, read_schedules
from ...infra.servers.prefect_api import is_prefect_shared
from ...infra.workspace import Workspace
from ..jobs.registry import JOBS
from . import firing

SCHEDULED = firing.scheduled.name
START = firing.start.name


def queue_name(flow: str, name: str) -> str:
    return f"{flow}-{name}"


def _schedule_fields(schedule: Schedule) -> dict[str, Any]:
    """Describe a schedule's deployment.

    The jobs are not among its parameters: a firing reads them from the workspace, so it never runs old ones.
    """
    timing = schedule.timing
    rules: list[Any] = []
    if timing.cron is None:
        rules = [IntervalSchedule(interval=timing.period, anchor_date=schedule.added, timezone=timing.timezone)]
    elif not schedule.problem:
        rules = [CronSchedule(cron=line, timezone=timing.timezone) for line in lines_for_prefect(timing.cron)]
    return {
        "schedules": [DeploymentScheduleCreate(schedule=rule, active=not schedule.paused) for rule in rules],
        "paused": schedule.paused or not rules,
        "description": schedule.problem or f"It runs these jobs: {', '.join(job['kind'] for job in schedule.jobs)}.",
        "parameters": {"schedule": schedule.name},
        "parameter_openapi_schema": firing.scheduled.parameters.model_dump_for_openapi(),
    }


def _start_fields(kind: str) -> dict[str, Any]:
    """Describe the deployment that runs queued jobs of this kind."""
    schema = firing.start.parameters.model_dump_for_openapi()
    schema["properties"]["spec"] |= JOBS[kind].spec_model.model_json_schema()  # Prefect's UI makes its form from this
    return {"parameters": {"kind": kind}, "parameter_openapi_schema": schema}


class Deployments:
    """One workspace's work pool and deployments on a Prefect server."""

    def __init__(self, workspace: Workspace, client: SyncPrefectClient) -> None:
        self._workspace = workspace
        self._client = client
        identity = identity_of(workspace).id
        self.pool = f"sparring-{identity}"
        self._suffix = f"-{identity}" if is_prefect_shared(workspace) else ""  # other workspaces use that server too

    def of_flow(self, flow: str) -> dict[str, DeploymentResponse]:
        """Return this workspace's deployments of a flow, by name."""
        return self._named(flow + self._suffix)

    def _named(self, flow_name: str) -> dict[str, DeploymentResponse]:
        of_flow = FlowFilter(name=FlowFilterName(any_=[flow_name]))
        return {deployment.name: deployment for deployment in self._client.read_deployments(flow_filter=of_flow)}

    def remove_those_of_format_1(self) -> None:
        """Delete the first release's deployments, which no worker can run.

        On a shared server they were told apart by the host's name and the workspace's path.
        """
        place = hashlib.sha256(f"{socket.gethostname()}{self._workspace.root}".encode(errors="replace")).hexdigest()[:6]
        for name in [f"{SCHEDULED}-{place}", f"{START}-{place}"] if self._suffix else [START]:
            for deployment in self._named(name).values():
                if not deployment.entrypoint:
                    self._client.delete_deployment(deployment.id)

    def sync_schedules(self) -> dict[str, DeploymentResponse]:
        """Make the deployments match the workspace's schedules, and return them by name.

        Only what has changed is sent, so runs that are due and edits in Prefect's UI are left alone.
        """
        known = self.of_flow(SCHEDULED)
        deployed = {}
        for folder, schedule in read_schedules(self._workspace):
            try:
                deployed[folder.name] = self._synced(folder.name, schedule, known.get(folder.name))
                folder.set_refusal(None)
            except (httpx.HTTPStatusError, ValueError) as error:
                if isinstance(error, httpx.HTTPStatusError) and error.response.is_server_error:
                    raise
                folder.set_refusal(shortened(f"it does not fire, since Prefect refused it ({error})"))
        for name in known.keys() - deployed.keys():
            self._remove(known[name])
        return deployed

    def _synced(self, name: str, schedule: Schedule, known: DeploymentResponse | None) -> DeploymentResponse:
        version = self._version(schedule.model_dump_json())
        if known and known.version == version:
            return known
        return self._client.read_deployment(self._deploy(SCHEDULED, name, version, _schedule_fields(schedule)))

    def deploy_start(self, kind: str) -> UUID:
        """Return the id of the deployment for queued jobs of this kind, and create or update it if need be."""
        fields = _start_fields(kind)
        version = self._version(repr(fields))
        known = self.of_flow(START).get(kind)
        return known.id if known and known.version == version else self._deploy(START, kind, version, fields)

    def _version(self, content: str) -> str:
        return hashlib.sha256(repr((content, self.pool, self._workspace.root)).encode()).hexdigest()[:12]

    def make_pool(self) -> None:
        template = ProcessWorker.get_default_base_job_template()
        about = "Sparring's own worker serves this pool, while `sparring up` runs."
        with suppress(ObjectAlreadyExists):
            self._client.create_work_pool(
                WorkPoolCreate(name=self.pool, type="process", description=about, base_job_template=template)
            )

    def _deploy(self, flow: str, name: str, version: str, fields: dict[str, Any]) -> UUID:
        """Create or replace a deployment, with a work queue of its own, and return its id."""
        self.make_pool()
        queue = queue_name(flow, name)
        with suppress(ObjectAlreadyExists):
            self._client.create_work_queue(queue, concurrency_limit=1, work_pool_name=self.pool)
        return self._client.create_deployment(
            self._client.create_flow_from_name(flow + self._suffix),
            name,
            version,
            entrypoint=f"{firing.__name__}.{flow}",
            work_pool_name=self.pool,
            work_queue_name=queue,
            # A job that wrote into a pipe of the worker's would die with the worker.
            job_variables={"stream_output": False, "working_dir": str(self._workspace.servers)},
            enforce_parameter_schema=False,
            **fields,
        )

    def _remove(self, deployment: DeploymentResponse) -> None:
        self._client.delete_deployment(deployment.id)
        if deployment.work_queue_name and deployment.work_pool_name == self.pool:
            with suppress(ObjectNotFound):
                queue = self._client.read_work_queue_by_name(deployment.work_queue_name, self.pool)
                self._client.delete_work_queue_by_id(queue.id)
