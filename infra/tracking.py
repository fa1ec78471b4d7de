"""MLflow tracking: on SQLite in the workspace, or on the user's server."""

import hashlib
import json
import logging
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from platform import python_version
from typing import Any
from urllib.parse import quote

from .damage import damaged, warn_of
from .databases import database_url, open_database, set_aside_if_damaged
from .locks import lock
from .privacy import private_settings
from .runs import RunRecord, Status
from .shared import shared_mlflow
from .workspace import Workspace, write_atomically

_STATUSES = {"running": "RUNNING", "completed": "FINISHED", "interrupted": "KILLED", "failed": "FAILED"}
_MAX_PARAMETER = 6000
_RETRY_SECONDS = 30
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs, not traces


def tracking_uri(workspace: Workspace) -> str:
    return database_url(workspace.mlflow / "mlflow.db")


def safe_name(text: str) -> str:
    """Characters that MLflow refuses become `_`, and a short hash then keeps names apart."""
    safe = re.sub(r"[^\w-]+", "_", text).strip("_")[:100]
    return safe if safe and safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def metric_name(measure: str, label: str) -> str:
    return f"{safe_name(measure)}/{safe_name(label)}"


class Tracker:
    """Run ids are always explicit: in a thread, MLflow's fluent API silently starts another run."""

    def __init__(self, workspace: Workspace) -> None:
        os.environ.update(private_settings())
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        logging.getLogger("alembic").setLevel(logging.ERROR)
        self._folder, self._shared, self._next_try = workspace.mlflow, shared_mlflow(), 0.0
        self._outbox = self._folder / "outbox" / hashlib.sha256(str(self._shared).encode()).hexdigest()[:12]
        self._artifacts = (self._folder / "artifacts").as_uri()
        with lock(self._folder / "lock"):  # two first opens at once crash
            if not self._shared:
                set_aside_if_damaged(self._folder / "mlflow.db", "MLflow")
            self._client = MlflowClient(self._shared or tracking_uri(workspace))
            if not self._shared:
                self._follow_move()

    def _follow_move(self) -> None:
        """MLflow stores absolute paths, so a copied workspace would write its artifacts into the original."""
        note = self._folder / "artifact-root"
        before = note.read_text(errors="replace") if note.exists() else ""
        if before == self._artifacts:
            return
        if before.endswith("/mlflow/artifacts"):  # or else the note is new or damaged
            with open_database(self._folder / "mlflow.db") as database, database:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(
                        f"UPDATE {table} SET {column} = :now || substr({column}, length(:before) + 1)"
                        f" WHERE substr({column}, 1, length(:before)) = :before",
                        {"now": self._artifacts, "before": before},
                    )
        write_atomically(note, self._artifacts)

    def _experiment(self, name: str) -> str:
        with lock(self._folder / "lock"):
            experiment = self._client.get_experiment_by_name(name)
            if experiment is None:
                is_remote = self._shared and self._shared.startswith("http")
                artifacts = None if is_remote else f"{self._artifacts}/{quote(name)}"
                return str(self._client.create_experiment(name, artifacts, _EXPERIMENT_TAGS))
            if experiment.lifecycle_stage == "deleted":  # its name cannot be used again
                self._client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)

    def start(self, record: RunRecord, game_name: str, parameters: Mapping[str, Any]) -> None:
        """Give the record its MLflow run, or reopen the one that it has."""
        record.mlflow_experiment_id = self._experiment(f"{game_name}-{record.kind}")
        tags = {"sparring.run_id": record.run_id, "sparring.game": record.game}
        record.mlflow_run_id = self._open(record, record.run_id, tags, parameters)

    def start_child(self, record: RunRecord, name: str, parameters: Mapping[str, Any]) -> str:
        assert record.mlflow_run_id
        return self._open(record, name, {"mlflow.parentRunId": record.mlflow_run_id}, parameters)

    def _open(self, record: RunRecord, name: str, tags: dict[str, str], parameters: Mapping[str, Any]) -> str:
        """Runs are looked up by a tag, since a process may die before it can store an id."""
        assert record.mlflow_experiment_id
        experiment, key = (
            record.mlflow_experiment_id,
            hashlib.sha256(f"{record.run_id}/{name}".encode()).hexdigest()[:16],
        )
        found = self._client.search_runs([experiment], f"tags.`sparring.key` = '{key}'")
        run = (
            found[0] if found else self._client.create_run(experiment, tags=tags | {"sparring.key": key}, run_name=name)
        )
        if not run.data.params:
            versions = {f"version.{name}": version(name) for name in ("sparring", "numba", "numpy")}
            self._log_parameters(run.info.run_id, {**parameters, **versions, "version.python": python_version()})
        self.set_status(run.info.run_id, "running")
        return str(run.info.run_id)

    def _log_parameters(self, run_id: str, parameters: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        self._client.log_batch(run_id, params=[Param(k, str(v)[:_MAX_PARAMETER]) for k, v in parameters.items()])

    def log_metrics(self, run_id: str, metrics: Mapping[str, float], step: int = 0) -> None:
        """Safe to repeat: MLflow drops a value whose step and time it has seen, so the time is fixed by the step."""
        self._post("metrics", run_id, {name: float(value) for name, value in metrics.items()}, step)

    def log_text(self, run_id: str, file_name: str, text: str) -> None:
        self._post("text", run_id, file_name, text)

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        self._post("tag", run_id, name, value)

    def set_status(self, run_id: str, status: Status) -> None:
        self._post("status", run_id, status)

    def delete(self, run_id: str) -> None:
        """With its children. MLflow keeps deleted runs until `mlflow gc`."""
        self._post("delete", run_id)

    @property
    def is_behind(self) -> bool:
        return any(self._outbox.glob("*.json"))

    def _post(self, *message: Any) -> None:
        """What a server does not take waits in the outbox, in order, for this job or a later one to deliver."""
        if not (time.monotonic() >= self._next_try and self._catch_up() and self._delivered(message)):
            write_atomically(self._outbox / f"{time.time_ns()}-{os.getpid()}.json", json.dumps(message))

    def _catch_up(self) -> bool:
        for path in sorted(self._outbox.glob("*.json")):
            with suppress(FileNotFoundError):  # another job has delivered it
                try:
                    message = json.loads(path.read_bytes())
                except ValueError:
                    warn_of(damaged(path, "MLflow will miss that one update, and the file is removed"))
                else:
                    if not self._delivered(message):
                        return False
                path.unlink()
        return True

    def _delivered(self, message: Sequence[Any]) -> bool:
        from mlflow.exceptions import MlflowException

        try:
            self._deliver(message)
        except (MlflowException, OSError) as error:
            # A refusal is final: the user may have deleted the run in MLflow.
            if not isinstance(error, MlflowException) or error.get_http_status_code() not in (400, 404):
                self._next_try = time.monotonic() + _RETRY_SECONDS
                return False
        return True

    def _deliver(self, message: Sequence[Any]) -> None:
        from mlflow.entities import Metric

        match message:
            case ["metrics", run_id, metrics, step]:
                when = self._client.get_run(run_id).info.start_time + step
                self._client.log_batch(run_id, [Metric(name, value, when, step) for name, value in metrics.items()])
            case ["text", run_id, file_name, text]:
                self._client.log_text(run_id, text, file_name)
            case ["tag", run_id, name, value]:
                self._client.set_tag(run_id, name, value)
            case ["status", run_id, "running"]:
                self._client.update_run(run_id, _STATUSES["running"])
            case ["status", run_id, status]:
                self._client.set_terminated(run_id, _STATUSES[status])
            case ["delete", run_id]:
                experiment = self._client.get_run(run_id).info.experiment_id
                for child in self._client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{run_id}'"):
                    self._client.delete_run(child.info.run_id)
                self._client.delete_run(run_id)
