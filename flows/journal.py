"""What a recorded job writes as it goes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..infra.results import write_table
from ..infra.runs import Run, RunRecord, Status, TableSeeds
from ..infra.tracking.tracker import Point, Tracker, milliseconds
from ..infra.workspace import Workspace, write_atomically
from .jobs.runner import CurveEntry, Journal


class RecordingJournal(Journal):
    """The journal of a recorded run, which writes to the workspace and to MLflow."""

    def __init__(self, workspace: Workspace, run: Run, record: RunRecord, tracker: Tracker) -> None:
        self.run_id = record.run_id
        self.mlflow_run_id = record.mlflow_run_id
        self.scratch = run.scratch
        self._workspace = workspace
        self._run = run
        self._record = record
        self._tracker = tracker

    @contextmanager
    def child(self, name: str | None, parameters: Mapping[str, Any]) -> Iterator[str | None]:
        if name is None:
            yield self.mlflow_run_id
            return
        child = self._tracker.start_child(self._record, name, parameters)
        status: Status = "interrupted"
        try:
            yield child
            status = "completed"
        finally:
            self._tracker.set_status(child, status)

    def log(self, mlflow_run_id: str | None, metrics: Mapping[str, float]) -> None:
        assert mlflow_run_id
        self._tracker.log_metrics(mlflow_run_id, metrics)

    def tag(self, mlflow_run_id: str | None, name: str, value: str) -> None:
        assert mlflow_run_id
        self._tracker.set_tag(mlflow_run_id, name, value)

    def fail_child(self, mlflow_run_id: str | None, error: str) -> None:
        assert mlflow_run_id
        self._tracker.set_failed(mlflow_run_id, error)

    def log_curve(self, mlflow_run_id: str | None, entries: Iterable[CurveEntry]) -> None:
        assert mlflow_run_id
        points = [
            Point(key, float(value), milliseconds(entry.time), entry.step)
            for entry in entries
            for key, value in entry.metrics.items()
        ]
        self._tracker.log_points(mlflow_run_id, points)

    def log_model(self, mlflow_run_id: str | None, name: str, step: int, *, register: bool, upload_large: bool) -> None:
        assert mlflow_run_id
        self._tracker.set_tag(mlflow_run_id, "sparring.agent", f"@{name}")
        self._tracker.log_model(mlflow_run_id, name, step, register=register, upload_large=upload_large)

    def move_champion(self, mlflow_run_id: str | None, name: str, *, upload_large: bool) -> None:
        assert mlflow_run_id
        self._tracker.move_champion(mlflow_run_id, name, upload_large=upload_large)

    def keep_starting_state(self, name: str, read: Callable[[], bytes]) -> None:
        write_atomically(self._run.starting_state(name), read())

    def keep_table_seeds(self, seeds: Mapping[str, int]) -> None:
        write_atomically(self._run.table_seeds, TableSeeds(seeds=dict(seeds)).model_dump_json())

    def store(self, table: str, rows: Iterable[Mapping[str, Any]], part: str) -> None:
        write_table(self._workspace, self._record, table, rows, part)
