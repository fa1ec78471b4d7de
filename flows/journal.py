"""What a recorded job writes as it goes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..infra.results import write_table
from ..infra.runs import RunRecord, Status
from ..infra.tracking import Tracker
from ..infra.workspace import Workspace
from .jobs.runner import Journal


class RecordingJournal(Journal):
    def __init__(self, workspace: Workspace, record: RunRecord, tracker: Tracker) -> None:
        self.run_id = record.run_id
        self._workspace, self._record, self._tracker = workspace, record, tracker

    @contextmanager
    def child(self, name: str | None, parameters: Mapping[str, Any]) -> Iterator[str | None]:
        if name is None:
            yield self._record.mlflow_run_id
            return
        child = self._tracker.start_child(self._record, name, parameters)
        status: Status = "interrupted"
        try:
            yield child
            status = "completed"
        finally:
            self._tracker.set_status(child, status)

    def log(self, mlflow_run_id: str | None, metrics: Mapping[str, float], step: int = 0) -> None:
        assert mlflow_run_id
        self._tracker.log_metrics(mlflow_run_id, metrics, step)

    def store(self, table: str, rows: Iterable[Mapping[str, Any]], part: str) -> None:
        write_table(self._workspace, self._record, table, rows, part)
