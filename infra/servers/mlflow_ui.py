"""MLflow's UI on the workspace's runs. `python -m` runs it."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from ..tracking import Tracker, tracking_uri
from ..workspace import Workspace
from .control import Server
from .hosting import LOOPBACK, Host, free_port


def mlflow_server(workspace: Workspace) -> Server:
    return Server(workspace, "mlflow")


def use_mlflow_ui(workspace: Workspace) -> AbstractContextManager[Callable[[], str]]:
    return mlflow_server(workspace).in_use(__name__)


def _serve(workspace: Workspace) -> None:
    host = Host(mlflow_server(workspace))
    Tracker(workspace)  # makes the database, or mends its paths after a move
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # with one worker: 2 processes instead of 16
    from mlflow.cli import cli

    port = free_port()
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
