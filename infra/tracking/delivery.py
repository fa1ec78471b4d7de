"""The calls to MLflow that each message of the outbox stands for. Every one is safe to make again."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..workspace import Workspace
from .models import ModelLog
from .outbox import Message

if TYPE_CHECKING:
    from mlflow import MlflowClient

MAX_INPUT_BYTES = 10_000_000
"""A larger input file is named with its checksum, but not uploaded."""

_STATUSES = {"running": "RUNNING", "completed": "FINISHED", "interrupted": "KILLED", "failed": "FAILED"}


class Delivery:
    """A function that makes the calls to MLflow for one message."""

    def __init__(self, workspace: Workspace, client: "MlflowClient", note: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._client = client
        self._models = ModelLog(workspace, client, note)

    def __call__(self, message: Message) -> None:
        from mlflow.entities import Metric, Param

        client = self._client
        match message:
            case ["params", run_id, parameters]:
                client.log_batch(run_id, params=[Param(key, value) for key, value in parameters.items()])
            case ["points", run_id, points]:
                client.log_batch(run_id, [Metric(*point) for point in points])
            case ["metrics", run_id, metrics, step]:  # as format 1 stored them, without a time
                when = client.get_run(run_id).info.start_time + step
                client.log_batch(run_id, [Metric(name, value, when, step) for name, value in metrics.items()])
            case ["text", run_id, file_name, text]:
                client.log_text(run_id, text, file_name)
            case ["file", run_id, name, stored]:
                self._log_input(run_id, name, self._workspace.root / stored)
            case ["model", run_id, name, step, register, upload_large]:
                self._models.log(run_id, name, step, register=register, upload_large=upload_large)
            case ["champion", run_id, name, upload_large]:
                self._models.move_champion(run_id, name, upload_large=upload_large)
            case ["tag", run_id, name, value]:
                client.set_tag(run_id, name, value)
            case ["status", run_id, "running", *_]:
                client.update_run(run_id, _STATUSES["running"])
            case ["status", run_id, status, *ended]:
                unfinished = [] if status == "completed" else list(self._children(run_id, "status = 'RUNNING'"))
                for each in (*unfinished, run_id):
                    client.set_terminated(each, _STATUSES[status], *ended)
            case ["delete", run_id]:
                for each in (*self._children(run_id), run_id):
                    client.delete_run(each)

    def _children(self, run_id: str, *conditions: str) -> Iterator[str]:
        experiment = self._client.get_run(run_id).info.experiment_id
        wanted = " AND ".join([f"tags.`mlflow.parentRunId` = '{run_id}'", *conditions])
        return (child.info.run_id for child in self._client.search_runs([experiment], wanted))

    def _log_input(self, run_id: str, name: str, path: Path) -> None:
        """Log a file that a job read as a dataset of its run, and as an artifact unless it is large."""
        from mlflow.entities import Dataset, DatasetInput, InputTag

        content = path.read_bytes()
        if path.parent == self._workspace.bots and not name.endswith(".zip"):  # the snapshot of a single file
            with zipfile.ZipFile(path) as archive:
                content = archive.read(archive.namelist()[0])
        dataset = Dataset(name, hashlib.sha256(content).hexdigest()[:16], "local", json.dumps({"uri": str(path)}))
        self._client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "input")])])
        if len(content) <= MAX_INPUT_BYTES:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, name).write_bytes(content)
                self._client.log_artifact(run_id, str(Path(folder, name)), "inputs")
