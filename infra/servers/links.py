"""Links to a run, for artifacts and notices. They are followed later, so a server need not be running now."""

import os
from urllib.parse import urlencode

from ..prefect_settings import prefect_settings
from ..runs import RunRecord
from ..tracking.store import shared_mlflow
from ..workspace import Workspace
from . import mlflow_ui
from .control import Server
from .prefect_api import is_prefect_shared, prefect_address

DASHBOARD_PORT = 8501


def mlflow_link(workspace: Workspace, record: RunRecord) -> str | None:
    """Return the address of a run's page in MLflow, or None if there is none, as with a bare database."""
    address = mlflow_ui.mlflow_address(workspace)
    if not address and not shared_mlflow(workspace):
        address = mlflow_ui.mlflow_server(workspace).likely_address(mlflow_ui.USUAL_PORT)
    return mlflow_page(address, record) if address else None


def mlflow_page(address: str, record: RunRecord) -> str | None:
    if not record.mlflow_run_id:
        return None
    return f"{address}/#/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}"


def prefect_pages(workspace: Workspace) -> str | None:
    """Give the start of the address of a flow run's page, which its id completes.

    Only Prefect's second UI asks for a password on the way there. The first shows "Page not found".
    """
    if not (address := prefect_address(workspace)):
        return None
    address = address.rstrip("/")
    if not is_prefect_shared(workspace) or prefect_settings().api.auth_string:
        return f"{address.removesuffix('/v2')}/v2/login?redirectTo=/runs/flow-run/"
    return f"{address}/runs/flow-run/"


def prefect_link(workspace: Workspace, flow_run_id: str | None) -> str | None:
    pages = prefect_pages(workspace)
    return pages + flow_run_id if pages and flow_run_id else None


def dashboard_link(workspace: Workspace, page: str, **parameters: str) -> str:
    address = os.environ.get("SPARRING_DASHBOARD_UI") or Server(workspace, "dashboard").likely_address(DASHBOARD_PORT)
    link = f"{address.rstrip('/')}/{page}"
    return f"{link}?{urlencode(parameters)}" if parameters else link
