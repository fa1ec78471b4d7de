"""What a job logs to MLflow."""

import hashlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from platform import python_version
from typing import TYPE_CHECKING, Any, NamedTuple

from ..runs import RunRecord, Status
from ..workspace import Workspace
from .delivery import Delivery
from .experiments import experiment_named
from .names import fitting_text
from .outbox import MAX_TRIES, Outbox
from .store import open_client, outage_of, own_artifacts, shared_mlflow, tracking_uri

if TYPE_CHECKING:
    from mlflow.entities import Run

_MAX_PARAMETER = 6000
_ERROR = "sparring.error"
_WHAT_IS_REFUSED = {
    "points": "metrics",
    "metrics": "metrics",
    "text": "artifacts",
    "file": "artifacts",
    "model": "a model",
    "champion": "the alias champion",
}


class Point(NamedTuple):
    """One value of a metric. MLflow drops one that it has seen, so it is safe to log again."""

    key: str
    value: float
    milliseconds: int
    step: int


@dataclass(frozen=True)
class MlflowOptions:
    """The experiment and the tags that the user has chosen for a run in MLflow."""

    experiment: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)


def milliseconds(moment: datetime | None = None) -> int:
    return int(1000 * (moment.timestamp() if moment else time.time()))


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("sparring", "numba", "numpy", "torch")} | {"python": python_version()}


class Tracker:
    """A job's connection to MLflow. Once a run is started, every update goes through the outbox.

    Run ids are always explicit, since in a thread MLflow's fluent API silently starts another run.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._client = open_client(workspace)
        self.address = tracking_uri(workspace)
        self._notes: list[str] = []
        self._logged: dict[str, Mapping[str, float]] = {}
        """For each run that was opened again, this has the metrics that it had."""
        self._tags: Mapping[str, str] = {}
        server = hashlib.sha256(str(shared_mlflow(workspace)).encode()).hexdigest()[:12]
        deliver = Delivery(workspace, self._client, self._notes.append)
        self._outbox = Outbox(workspace.mlflow / "outbox" / server, deliver, lambda: outage_of(self._client))

    def start(self, record: RunRecord, game_name: str, parameters: Mapping[str, Any], options: MlflowOptions) -> None:
        """Give the record its MLflow run, or reopen the one that it has."""
        self._outbox.retry_refused()
        self._tags = options.tags
        game = fitting_text(record.game)
        tags = {"sparring.run_id": record.run_id, "sparring.game": game, "sparring.kind": record.kind}
        run = self._active_run(record.mlflow_run_id)
        if run is None:
            parent = self._callers_run()
            if parent:
                tags["mlflow.parentRunId"] = parent.info.run_id
            name = options.experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME")
            if parent and not name:
                record.mlflow_experiment_id = parent.info.experiment_id
            else:
                record.mlflow_experiment_id = self._experiment(name or f"{game_name}-{record.kind}")
            run = self._found_or_made(record, record.run_id, record.name, tags, record.started)
        record.mlflow_run_id = self._open(run, parameters)
        if run.data.tags.get(_ERROR):  # it failed before, perhaps before its job had a title
            self.set_tag(record.mlflow_run_id, _ERROR, "")
            self.set_tag(record.mlflow_run_id, "mlflow.runName", self._tags.get("mlflow.runName", record.name))

    def start_child(self, record: RunRecord, name: str, parameters: Mapping[str, Any]) -> str:
        """Start or reopen the run of this name below the record's own, and return its id."""
        assert record.mlflow_run_id
        run = self._found_or_made(record, name, name, {"mlflow.parentRunId": record.mlflow_run_id}, None)
        return self._open(run, parameters)

    def _active_run(self, run_id: str | None) -> "Run | None":
        from mlflow.exceptions import MlflowException

        try:
            run = self._client.get_run(run_id) if run_id else None
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
        return run if run and run.info.lifecycle_stage == "active" else None

    def _callers_run(self) -> "Run | None":
        """Find the MLflow run that the calling code has started, if it is in the same store."""
        import mlflow

        active = mlflow.active_run()
        parent = self._active_run(active.info.run_id) if active else None
        if active and not parent:
            self._notes.append(
                "Your active MLflow run is in another store, so this run is not below it."
                " Call mlflow.set_tracking_uri before you start yours."
            )
        return parent

    def _experiment(self, name: str) -> str:
        experiment = experiment_named(self._workspace, self._client, name)
        location = experiment.artifact_location
        is_in_a_workspace = location.startswith("file:") and "/mlflow/artifacts/" in location
        if is_in_a_workspace and not location.startswith(own_artifacts(self._workspace)):
            self._notes.append(
                f"MLflow's experiment {name} keeps its artifacts in another workspace, at {location}."
                " Rename it in MLflow, or give --experiment, to start one that does not."
            )
        return str(experiment.experiment_id)

    def _found_or_made(
        self, record: RunRecord, part: str, name: str, tags: dict[str, str], started: datetime | None
    ) -> "Run":
        """Find the run for one part of a job, or create it.

        Runs are looked up by a tag, since a process may die before it can store an id.
        """
        experiment = record.mlflow_experiment_id
        assert experiment
        key = hashlib.sha256(f"{record.run_id}/{part}".encode()).hexdigest()[:16]
        if found := self._client.search_runs([experiment], f"tags.`sparring.key` = '{key}'"):
            run: Run = found[0]
            return run
        tags = {**self._tags, **tags, "sparring.key": key}
        return self._client.create_run(experiment, milliseconds(started), tags, tags.get("mlflow.runName", name))

    def _open(self, run: "Run", parameters: Mapping[str, Any]) -> str:
        """Mark a run as running, log its parameters unless it has some, and return its id."""
        run_id = str(run.info.run_id)
        self._logged[run_id] = run.data.metrics
        if parameters and not run.data.params:
            logged = {**parameters, **{f"version.{name}": number for name, number in versions().items()}}
            self._outbox.post("params", run_id, {key: str(value)[:_MAX_PARAMETER] for key, value in logged.items()})
        if run.info.status != "RUNNING":
            self.set_status(run_id, "running")
        return run_id

    def log_points(self, run_id: str, points: Sequence[Point]) -> None:
        if points:
            self._outbox.post("points", run_id, points)

    def log_metrics(self, run_id: str, metrics: Mapping[str, float]) -> None:
        """Log figures that have no steps. A resumed run leaves out those that it has logged before."""
        before = self._logged.get(run_id, {})
        now = milliseconds()
        changed = {key: value for key, value in metrics.items() if before.get(key) != value}
        self.log_points(run_id, [Point(key, float(value), now, step=0) for key, value in changed.items()])

    def log_text(self, run_id: str, file_name: str, text: str) -> None:
        self._outbox.post("text", run_id, file_name, text)

    def log_inputs(self, run_id: str, files: Mapping[str, str]) -> None:
        """Log the files that a job read. Each name is given with the path of its copy within the workspace."""
        for name, stored in files.items():
            self._outbox.post("file", run_id, name, stored)

    def log_model(self, run_id: str, name: str, step: int, *, register: bool, upload_large: bool) -> None:
        self._outbox.post("model", run_id, name, step, register, upload_large)

    def move_champion(self, run_id: str, name: str, *, upload_large: bool) -> None:
        """Point a registered model's alias at the checkpoint that the workspace holds to be the champion."""
        self._outbox.post("champion", run_id, name, upload_large)

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        self._outbox.post("tag", run_id, name, value)

    def set_status(self, run_id: str, status: Status, ended: datetime | None = None) -> None:
        """Set a run's status. One that ends without completing also ends its children that are still running."""
        self._outbox.post("status", run_id, status, milliseconds(ended))

    def fail(self, record: RunRecord) -> None:
        """End a run as failed, with its error and what it was asked."""
        assert record.mlflow_run_id
        self.log_text(record.mlflow_run_id, "spec.json", json.dumps(record.spec, indent=1))
        self.set_failed(record.mlflow_run_id, record.error or "")

    def set_failed(self, run_id: str, error: str) -> None:
        self.set_tag(run_id, _ERROR, error)
        self.set_status(run_id, "failed")

    def delete(self, run_id: str) -> None:
        """Delete a run with its children. MLflow keeps deleted runs until `mlflow gc`."""
        self._outbox.post("delete", run_id)

    @property
    def is_behind(self) -> bool:
        """Tell whether updates are waiting for a server that did not answer."""
        return self._outbox.is_behind

    def notes(self) -> list[str]:
        """Say what MLflow lacks, and why."""
        notes = list(dict.fromkeys(self._notes))
        refused = {_WHAT_IS_REFUSED.get(kind, "an update"): cause for kind, cause in self._outbox.refusals.items()}
        for what, cause in refused.items():
            notes.append(f"MLflow did not take {what} ({cause}).")
        if refused:
            notes.append(f"The results are stored. Mend that, and any of the next {MAX_TRIES - 1} jobs sends it again.")
        if self.is_behind:
            notes.append("MLflow did not answer. What it missed is kept, and the next job delivers it.")
        return notes
