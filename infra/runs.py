"""The record of each run: what was asked, how far it has come, and whether it is alive."""

import secrets
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from ..engine.errors import InputError
from .crashes import CRASH_FILE
from .damage import DamagedFileError, read_stored, warn_of
from .locks import claim, is_held
from .workspace import Workspace, write_atomically

Status = Literal["running", "completed", "interrupted", "failed"]
Event = Literal["failure", "regression", "promotion"]
"""A schedule can notify of these."""

IMPORT = "import"
SAMPLE = "sample"
PLAY = "play"
KINDS_WITHOUT_JOB = (IMPORT, SAMPLE, PLAY)
"""Runs of these kinds only hold games, and no job made them."""

RUN_ID_DIGITS = 10
_HEX_DIGITS = set("0123456789abcdef")
_MAX_NAME = 60
_Report = TypeVar("_Report", bound=BaseModel)


def new_run_id() -> str:
    return secrets.token_hex(RUN_ID_DIGITS // 2)


def is_run_id(subject: str) -> bool:
    """Tell whether a user's word could be a run's id, or the start of one."""
    return set(subject.lower()) <= _HEX_DIGITS


class RunRecord(BaseModel):
    """What a run was asked to do, and how far it has come."""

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
    chain: str | None = None
    """The runs of one chain share this id."""
    versions: dict[str, str] = {}
    """This has the version of each main package when the run started."""
    ended: datetime | None = None
    """A run that was killed has no end time, and nor has one of the first release."""

    @property
    def last_active(self) -> datetime:
        return self.ended or self.started + timedelta(seconds=self.seconds)

    @property
    def name(self) -> str:
        """This is what MLflow and Prefect call the run."""
        title = " ".join(self.title.split())
        if len(title) > _MAX_NAME:
            title = title[:_MAX_NAME] + "..."
        return f"{title} ({self.run_id})"


class ReportSummary(BaseModel):
    """The part of any job's report that repeats its run's record."""

    kind: str
    game: str
    seed: int
    seconds: float


class TableSeeds(BaseModel):
    """The seeds that a run with fresh deals drew for its tables."""

    seeds: dict[str, int]


@dataclass(frozen=True)
class Run:
    """The folder of one run, and the files in it."""

    folder: Path

    @classmethod
    def new(cls, workspace: Workspace) -> "Run":
        run = cls(workspace.runs / new_run_id())
        run.folder.mkdir()
        return run

    @classmethod
    def find(cls, workspace: Workspace, run_id: str) -> "Run":
        """Find a run by its id or by the start of its id, or raise InputError."""
        start = run_id.strip().lower()
        found = [run for run in cls.all(workspace) if start and run.run_id.startswith(start)]
        if not found:
            raise InputError(f"there is no run {run_id!r}; see `sparring runs`")
        if len(found) > 1:
            raise InputError(f"several runs start with {run_id!r}; see `sparring runs`")
        return found[0]

    @classmethod
    def all(cls, workspace: Workspace) -> list["Run"]:
        return [cls(path.parent) for path in workspace.runs.glob("*/run.json")]

    @property
    def run_id(self) -> str:
        return self.folder.name

    @property
    def scratch(self) -> Path:
        """This folder keeps finished chunks until the run completes."""
        return self.folder / "chunks"

    @property
    def inputs(self) -> Path:
        """This file records what the job's names stood for when it started."""
        return self.folder / "pins.json"

    @property
    def record_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def report(self) -> Path:
        return self.folder / "report.json"

    @property
    def traceback(self) -> Path:
        return self.folder / "traceback.txt"

    def starting_state(self, name: str) -> Path:
        """Name the copy of the state from which the run continued an agent. The agent keeps only its last two."""
        return self.folder / f"{name}.state.safetensors"

    @property
    def table_seeds(self) -> Path:
        return self.folder / "table-seeds.json"

    @property
    def later_games(self) -> Path:
        """This holds the games that were dealt again after the run."""
        return self.folder / "later-games.parquet"

    @property
    def decisions(self) -> Path:
        """This folder keeps the run's rows of the decisions table. It can be deleted at any time."""
        return self.folder / "decisions"

    def imported_file(self, number: int) -> Path:
        return self.folder / "records" / f"{number:06}"

    @property
    def unsettled(self) -> Path:
        """This file exists while Prefect has not heard that the run is complete."""
        return self.folder / "unsettled"

    @property
    def is_alive(self) -> bool:
        return is_held(self.folder / "lock")

    def claimed(self) -> AbstractContextManager[object]:
        """Lock the run, which shows that it is alive, or raise InputError if it is running already."""
        return claim(self.folder / "lock", f"run {self.run_id} is still running")

    def stored(self) -> RunRecord:
        """Read the record as it was last written. That of a killed run still says that it is running."""
        way_out = f"what the run was asked is lost. Restore the file, or run `sparring runs delete {self.run_id}`"
        return read_stored(self.record_file, RunRecord, way_out)

    @property
    def only_holds_games(self) -> bool:
        """Tell whether the run is known to have no job, so that `sparring resume` cannot write its files again."""
        with suppress(DamagedFileError):
            return self.stored().kind in KINDS_WITHOUT_JOB
        return False

    def not_finished(self) -> InputError:
        """Make the error for a request that needs this run to be complete."""
        return InputError(f"run {self.run_id} has not finished; see `sparring resume`")

    def _stand_in(self, error: DamagedFileError) -> RunRecord:
        """Make up for a damaged record from the run's other files, so that its results still count."""
        started = min(path.stat().st_mtime for path in self.folder.glob("*.json"))
        record = RunRecord(
            run_id=self.run_id, kind="unknown", game="", title="(its record is damaged)", seed=0, spec={}
        )
        record.started = datetime.fromtimestamp(started, UTC)
        try:
            summary = self.summary()
        except InputError:
            return record.model_copy(update={"status": "failed", "error": str(error)})
        return record.model_copy(update=dict(summary) | {"status": "completed", "progress": 1.0})

    def read_report(self, model: type[_Report]) -> _Report:
        """Read the report as this model, or raise InputError if there is none or it is damaged."""
        if self.only_holds_games:
            way_out = f"no job can write it again, so restore it, or run `sparring runs delete {self.run_id}`"
        elif self.report.exists():
            way_out = f"`sparring resume {self.run_id}` writes it again"
        else:
            raise self.not_finished()
        return read_stored(self.report, model, way_out)

    def summary(self) -> ReportSummary:
        return self.read_report(ReportSummary)

    def read(self) -> RunRecord:
        """Read the record, and correct it if the run has died. If it is damaged, warn and return what is known."""
        try:
            record = self.stored()
        except DamagedFileError as error:
            if not self.record_file.exists():
                raise
            warn_of(error)
            return self._stand_in(error)
        if record.status == "running" and not self.is_alive:
            record = self.stored()  # it may have ended in between
            if record.status == "running":
                record = self.ended_abruptly(record)
        return record

    def ended_abruptly(self, record: RunRecord) -> RunRecord:
        """Correct the record of a run whose process has died: it failed if native code crashed."""
        crash = self.folder / CRASH_FILE
        if crash.exists():
            cause = crash.read_text(errors="replace").partition("\n")[0]
            return record.model_copy(update={"status": "failed", "error": cause})
        return record.model_copy(update={"status": "interrupted"})

    def write(self, record: RunRecord) -> None:
        write_atomically(self.record_file, record.model_dump_json(indent=1))

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)


def list_runs(workspace: Workspace) -> list[RunRecord]:
    """List the records of all runs, the newest first."""
    records = []
    for run in Run.all(workspace):
        with suppress(DamagedFileError):  # it was deleted just now
            records.append(run.read())
    return sorted(records, key=lambda record: record.started, reverse=True)
