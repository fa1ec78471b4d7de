"""MLflow's UI on the workspace's runs. `python -m` runs it."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..tracking.store import open_client, own_artifacts, own_uri, shared_mlflow, without_password
from ..workspace import Workspace
from .control import Server
from .hosting import LOOPBACK, Host

USUAL_PORT = 5000


def mlflow_server(workspace: Workspace) -> Server:
    return Server(workspace, "mlflow")


def use_mlflow_ui(workspace: Workspace) -> AbstractContextManager[Callable[[], str]]:
    """Keep MLflow's UI up within a block, unless a shared one is used. The block can wait for its address."""
    shared = shared_mlflow(workspace)
    return nullcontext(lambda: without_password(shared)) if shared else mlflow_server(workspace).in_use(__name__)


def mlflow_address(workspace: Workspace) -> str | None:
    """Return the address of MLflow's UI, or None if there is none now."""
    shared = os.environ.get("SPARRING_MLFLOW_UI") or shared_mlflow(workspace)
    if not shared:
        return mlflow_server(workspace).address
    return without_password(shared).rstrip("/") if shared.startswith("http") else None


def _serve(workspace: Workspace) -> None:
    """Make this process the workspace's MLflow server."""
    host = Host(mlflow_server(workspace))
    open_client(workspace)  # makes the database, or mends its paths after a move
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # with one worker: 2 processes instead of 16
    from mlflow.cli import cli

    port = host.free_port(USUAL_PORT)
    host.announce_when_up(port, "/health")
    cli(
        [
            "server",
            f"--backend-store-uri={own_uri(workspace)}",
            f"--default-artifact-root={own_artifacts(workspace)}",
            f"--host={LOOPBACK}",
            f"--port={port}",
            "--workers=1",
        ]
    )


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])))
