"""The guard that comes before each poll of the worker, which would otherwise run every firing that is overdue."""

from collections.abc import Mapping
from datetime import UTC, datetime

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.responses import DeploymentResponse, FlowRunResponse

from ...infra.damage import passing_over_damage
from ...infra.schedules import ScheduleFolder
from ...infra.workspace import Workspace
from .firing import skipped


def skip_missed(workspace: Workspace, client: SyncPrefectClient, deployed: Mapping[str, DeploymentResponse]) -> None:
    """Leave each schedule at most the latest of its overdue firings. Runs that a person asked for all stay."""
    if not deployed:
        return
    due = client.get_scheduled_flow_runs_for_deployments([each.id for each in deployed.values()], datetime.now(UTC))
    for name, deployment in deployed.items():
        timed = [run for run in due if run.deployment_id == deployment.id and run.auto_scheduled]
        if not timed:
            continue
        *earlier, latest = sorted(timed, key=_time_of)
        for run in earlier:
            client.set_flow_run_state(run.id, skipped("A later firing takes its place."), force=True)
        with passing_over_damage():
            _skip_if_stale(client, ScheduleFolder(workspace, name), deployment, latest)


def _time_of(run: FlowRunResponse) -> datetime:
    assert run.expected_start_time
    return run.expected_start_time


def _skip_if_stale(
    client: SyncPrefectClient, folder: ScheduleFolder, deployment: DeploymentResponse, run: FlowRunResponse
) -> None:
    """Skip an overdue run that should no longer start.

    Prefect keeps one even if its deployment is paused or changed.
    """
    if deployment.paused:
        why = "The schedule is paused."
    elif folder.process.is_alive or any(last.started > _time_of(run) for last in folder.stored_firings(1)):
        why = "Another firing of this schedule takes its place."
    elif run.deployment_version != deployment.version:
        why = "The schedule has changed since this firing was planned."
        if folder.exists and folder.read().is_due_at(_time_of(run)):
            client.create_flow_run_from_deployment(deployment.id, idempotency_key=f"instead of {run.id}")
    else:
        return
    client.set_flow_run_state(run.id, skipped(why), force=True)
