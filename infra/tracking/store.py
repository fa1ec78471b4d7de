"""Which MLflow a workspace logs to, and a client for it."""

import logging
import os
import re
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from ...engine.errors import InputError, shortened
from ..databases import database_url, open_database, set_aside_if_damaged
from ..locks import lock
from ..privacy import keep_private
from ..servers.control import Server
from ..workspace import Workspace, write_atomically

if TYPE_CHECKING:
    from mlflow import MlflowClient

_CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_STORED_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_MAX_FOLDER_NAME = 200


def database_file(workspace: Workspace) -> Path:
    return workspace.mlflow / "mlflow.db"


def own_uri(workspace: Workspace) -> str:
    return database_url(database_file(workspace))


def own_artifacts(workspace: Workspace) -> str:
    return (workspace.mlflow / "artifacts").as_uri()


def shared_mlflow(workspace: Workspace) -> str | None:
    """Give the user's tracking address, which `mlflow.set_tracking_uri` sets too, unless it is the workspace's own."""
    address = os.environ.get("MLFLOW_TRACKING_URI")
    if not address or address.rstrip("/") == Server(workspace, "mlflow").address:
        return None
    if address.startswith("sqlite") and _sqlite_file(address) == database_file(workspace):
        return None
    return address


def tracking_uri(workspace: Workspace) -> str:
    return shared_mlflow(workspace) or own_uri(workspace)


def _sqlite_file(address: str) -> Path:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        return Path(make_url(address).database or "").resolve()
    except ArgumentError:
        raise InputError(f"MLFLOW_TRACKING_URI names {address}; write a database like sqlite:////data/lab.db") from None


def without_password(text: object) -> str:
    return re.sub(r"://[^/@\s]*@", "://", str(text))


def cause_of(error: Exception) -> str:
    """Say in one line what MLflow or an artifact store raised."""
    return shortened(without_password(" ".join(f"{type(error).__name__}: {error}".split())))


def import_mlflow() -> None:
    """Import MLflow without telemetry, with short timeouts and with quiet logs."""
    keep_private()
    for name, value in _CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow  # noqa: F401

    for library in ("mlflow", "alembic"):
        logging.getLogger(library).setLevel(logging.ERROR)


def open_client(workspace: Workspace) -> "MlflowClient":
    """Open a client for the shared server, or else for the workspace's database, which is made or mended first."""
    import_mlflow()
    from mlflow import MlflowClient

    if shared := shared_mlflow(workspace):
        return MlflowClient(shared)
    with lock(workspace.mlflow / "lock"):  # two first opens at once crash
        set_aside_if_damaged(database_file(workspace), "MLflow")
        client = MlflowClient(own_uri(workspace), own_uri(workspace))
        _follow_move(workspace)
    return client


def _follow_move(workspace: Workspace) -> None:
    """Rewrite MLflow's absolute paths after a move. A copied workspace would otherwise write into the original."""
    note = workspace.mlflow / "artifact-root"
    before = note.read_text(errors="replace") if note.exists() else ""
    now = own_artifacts(workspace)
    if before == now:
        return
    if before.endswith("/mlflow/artifacts"):  # or else the note is new or damaged
        with open_database(database_file(workspace)) as database, database:
            for table, column in _STORED_PATHS:
                database.execute(
                    f"UPDATE {table} SET {column} = :now || substr({column}, length(:before) + 1)"
                    f" WHERE substr({column}, 1, length(:before)) = :before",
                    {"now": now, "before": before},
                )
    write_atomically(note, now)


def outage_of(client: "MlflowClient") -> Exception | None:
    """Ask the server a small question. Give the error if it does not answer, or does not know who is asking."""
    from mlflow.exceptions import MlflowException

    try:
        client.search_experiments(max_results=1)
    except MlflowException as error:
        status = error.get_http_status_code()
        return error if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.UNAUTHORIZED else None
    except Exception as error:  # a database's driver has errors of its own
        return error
    return None


def check_shared_mlflow(workspace: Workspace) -> None:
    """Raise InputError if the user has named an MLflow server that cannot be used."""
    shared = shared_mlflow(workspace)
    if not shared:
        return
    try:
        error = outage_of(open_client(workspace))
    except Exception as failure:
        error = failure
    if error:
        raise InputError(
            f"MLFLOW_TRACKING_URI names {without_password(shared)}, which cannot be used ({cause_of(error)})."
            " Start it, give its login or its certificate in MLflow's own variables, or unset that"
        )


def artifact_location(workspace: Workspace, client: "MlflowClient", experiment: str) -> str | None:
    """Choose where a new experiment keeps its artifacts. A server chooses for itself, but a bare database cannot."""
    shared = shared_mlflow(workspace)
    if shared is None:
        root = own_artifacts(workspace)
    elif not shared.startswith(_DATABASES):
        return None
    elif chosen := os.environ.get("MLFLOW_DEFAULT_ARTIFACT_ROOT"):
        root = chosen.rstrip("/")
    elif shared.startswith("sqlite"):
        root = _sqlite_file(shared).with_name("mlartifacts").as_uri()
    else:
        root = client.get_experiment("0").artifact_location.rpartition("/")[0]  # beside the default experiment's
    return f"{root}/{quote(experiment, safe='').replace('.', '_')[:_MAX_FOLDER_NAME]}"
