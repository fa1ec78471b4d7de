"""MLflow's UI on the workspace's runs. `python -m` runs it."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..shared import shared_mlflow
from ..tracking import Tracker, tracking_uri
from ..workspace import Workspace
from .control import Server
from .hosting import LOOPBACK, Host


def mlflow_server(workspace: Workspace) -> Server:
    return Server(workspace, "mlflow")


def use_mlflow_ui(workspace: Workspace) -> AbstractContextManager[Callable[[], str]]:
    shared = shared_mlflow()
    return nullcontext(lambda: shared) if shared else mlflow_server(workspace).in_use(__name__)


def mlflow_address(workspace: Workspace) -> str | None:
    shared = os.environ.get("SPARRING_MLFLOW_UI") or shared_mlflow()
    return (shared.rstrip("/") if shared.startswith("http") else None) if shared else mlflow_server(workspace).address


def _serve(workspace: Workspace) -> None:
    host = Host(mlflow_server(workspace))
    Tracker(workspace)  # makes the database, or mends its paths after a move
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # with one worker: 2 processes instead of 16
    from mlflow.cli import cli

    port = host.free_port(5000)
    host.announce_when_up(port, "/health")
    cli(
        [
            "server",
            f"--backend-store-uri={tracking_uri(workspace)}",
            f"--host={LOOPBACK}",
            f"--port={port}",
            "--workers=1",
        ]
    )


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])))
