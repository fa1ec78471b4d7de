"""Links to a run, for artifacts and notices. They are followed later, so a server need not be running now."""

import os
from urllib.parse import urlencode

from ..runs import RunRecord
from ..tracking.store import shared_mlflow
from ..workspace import Workspace
from . import mlflow_ui
from .control import Server
from .prefect_api import prefect_address

DASHBOARD_PORT = 8501


def mlflow_link(workspace: Workspace, record: RunRecord) -> str | None:
    """A bare database has no page to link to."""
    address = mlflow_ui.mlflow_address(workspace)
    if not address and not shared_mlflow(workspace):
        address = mlflow_ui.mlflow_server(workspace).likely_address(mlflow_ui.USUAL_PORT)
    if not (address and record.mlflow_run_id):
        return None
    return f"{address}/#/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}"


def prefect_link(workspace: Workspace, flow_run_id: str | None) -> str | None:
    address = prefect_address(workspace)
    return f"{address}/runs/flow-run/{flow_run_id}" if address and flow_run_id else None


def dashboard_link(workspace: Workspace, page: str, **parameters: str) -> str:
    address = os.environ.get("SPARRING_DASHBOARD_UI") or Server(workspace, "dashboard").likely_address(DASHBOARD_PORT)
    link = f"{address.rstrip('/')}/{page}"
    return f"{link}?{urlencode(parameters)}" if parameters else link
