"""What Prefect is told: a deployment for each schedule, and one for each kind of job that its UI can start."""

import hashlib
import socket
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule

from ...engine.specs import plain_name
from ...infra.schedules import Schedule, read_schedules
from ...infra.shared import shared_prefect
from ...infra.workspace import Workspace
from ..jobs.registry import JOBS

_CHAIN_SCHEMA = {
    "type": "object",
    "properties": {"jobs": {"title": "Jobs", "type": "array", "items": {"type": "object"}}},
}


@dataclass(frozen=True)
class Deployed:
    name: str
    is_schedule: bool


def _form(kind: str) -> dict[str, Any]:
    """The schema from which Prefect's UI makes a form. Its keys are those of a spec file."""
    schema: dict[str, Any] = JOBS[plain_name(kind)].spec_model.model_json_schema()
    fields = {"kind": {"title": "Kind", "type": "string", "enum": [kind]}} | schema["properties"]
    return schema | {"properties": {k.rstrip("_"): v | {"position": n} for n, (k, v) in enumerate(fields.items())}}


def _scheduled(schedule: Schedule) -> dict[str, Any]:
    timing, job = schedule.timing, schedule.jobs[0] if len(schedule.jobs) == 1 else None
    when = (
        CronSchedule(cron=timing.cron, timezone=timing.timezone)
        if timing.cron
        else IntervalSchedule(interval=timing.period, anchor_date=schedule.added, timezone=timing.timezone)
    )
    return {
        "schedules": [DeploymentScheduleCreate(schedule=when, active=not schedule.paused)],
        "paused": schedule.paused,
        "parameters": job or {"jobs": schedule.jobs},
        "parameter_openapi_schema": _form(job["kind"]) if job else _CHAIN_SCHEMA,
    }


class Deployments:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        place = hashlib.sha256(f"{socket.gethostname()}{workspace.root}".encode(errors="replace")).hexdigest()[:6]
        self._suffix = f"-{place}" if shared_prefect() else ""  # other workspaces use that server too
        self._on_demand = {k: {"parameters": {"kind": k}, "parameter_openapi_schema": _form(k)} for k in JOBS}

    def sync(self, client: SyncPrefectClient) -> dict[UUID, Deployed]:
        """Only what has changed is sent, so runs that are due and edits in Prefect's UI are left alone."""
        schedules = {folder.name: _scheduled(schedule) for folder, schedule in read_schedules(self._workspace)}
        deployed = {}
        for flow, wanted in (("scheduled", schedules), ("start", self._on_demand)):
            of_flow = FlowFilter(name=FlowFilterName(any_=[flow + self._suffix]))
            known = {deployment.name: deployment for deployment in client.read_deployments(flow_filter=of_flow)}
            for name in known.keys() - wanted.keys():
                client.delete_deployment(known[name].id)
            for name, fields in wanted.items():
                version = hashlib.sha256(repr(fields).encode()).hexdigest()[:12]
                if name in known and known[name].version == version:
                    number = known[name].id
                else:
                    flow_id = client.create_flow_from_name(flow + self._suffix)
                    number = client.create_deployment(flow_id, name, version, enforce_parameter_schema=False, **fields)
                deployed[number] = Deployed(name, flow == "scheduled")
        return deployed
