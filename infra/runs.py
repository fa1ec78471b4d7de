"""The record of each run: what was asked, how far it has come, and whether it is alive."""

import secrets
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ..engine.errors import InputError
from .locks import claim, is_held
from .workspace import Workspace, write_atomically

Status = Literal["running", "completed", "interrupted", "failed"]


class RunRecord(BaseModel):
    run_id: str
    kind: str
    game: str
    title: str
    seed: int
    spec: dict[str, Any]
    status: Status = "running"
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    progress: float = 0.0
    error: str | None = None
    mlflow_experiment_id: str | None = None
    mlflow_run_id: str | None = None
    prefect_flow_run_id: str | None = None


@dataclass(frozen=True)
class Run:
    """A run's folder."""

    folder: Path

    @classmethod
    def new(cls, workspace: Workspace) -> "Run":
        run = cls(workspace.runs / secrets.token_hex(5))
        run.folder.mkdir()
        return run

    @classmethod
    def find(cls, workspace: Workspace, run_id: str) -> "Run":
        """By its id, or by the start of it."""
        start = run_id.strip().lower()
        found = [run for run in cls.all(workspace) if start and run.run_id.startswith(start)]
        if len(found) != 1:
            raise InputError(
                f"{'several runs start with' if found else 'there is no run'} {run_id!r}; see `sparring runs`"
            )
        return found[0]

    @classmethod
    def all(cls, workspace: Workspace) -> list["Run"]:
        return [cls(path.parent) for path in workspace.runs.glob("*/run.json")]

    @property
    def run_id(self) -> str:
        return self.folder.name

    @property
    def scratch(self) -> Path:
        """Finished chunks, kept until the run completes."""
        return self.folder / "chunks"

    @property
    def pins(self) -> Path:
        return self.folder / "pins.json"

    @property
    def report(self) -> Path:
        return self.folder / "report.json"

    @property
    def unsettled(self) -> Path:
        """It exists while Prefect has not heard that the run is complete."""
        return self.folder / "unsettled"

    @property
    def is_alive(self) -> bool:
        return is_held(self.folder / "lock")

    def claimed(self) -> AbstractContextManager[object]:
        return claim(self.folder / "lock", f"run {self.run_id} is still running")

    def stored(self) -> RunRecord:
        """As last written. A run that was killed still says that it is running."""
        path = self.folder / "run.json"
        try:
            return RunRecord.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(f"{path} is damaged; restore it, or remove its folder") from None

    def read(self) -> RunRecord:
        record = self.stored()
        if record.status == "running" and not self.is_alive:
            record = self.stored()  # it may have ended in between
            if record.status == "running":
                record.status = "interrupted"
        return record

    def write(self, record: RunRecord) -> None:
        write_atomically(self.folder / "run.json", record.model_dump_json(indent=1))

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)


def list_runs(workspace: Workspace) -> list[RunRecord]:
    """Newest first."""
    return sorted((run.read() for run in Run.all(workspace)), key=lambda record: record.started, reverse=True)
