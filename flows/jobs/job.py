"""The interface of a job."""

import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ...agents.outside.sandbox import check_sandbox, hide_from_bots
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError
from ...engine.game import Game, Unit
from ...engine.match import Match
from ...engine.referee import Limits
from ...infra.runs import Event
from ...infra.tracking.names import check_tag
from ...infra.tracking.tracker import MlflowOptions
from .inputs import ResolvedInputs
from .runner import Journal, Runner

if TYPE_CHECKING:
    from ...charts.style import Chart

_NOT_PARAMETERS = {"experiment", "tags", "trust", "upload_large"}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def game_parameters(game: Game) -> dict[str, Any]:
    return {"game": game.spec} | {f"game.{key}": value for key, value in game.model_dump(mode="json").items()}


def read_tags(flags: Sequence[Any]) -> dict[str, str]:
    """Read `KEY=VALUE` texts."""
    tags = {}
    for flag in flags:
        key, equals, value = str(flag).partition("=")
        if not equals:
            raise InputError(f"write a tag as KEY=VALUE, not {flag!r}")
        tags[key.strip()] = value.strip()
    return tags


def with_tags_read(values: Mapping[str, Any]) -> dict[str, Any]:
    """Tags may also be given as the flag is: under the key `tag`, and as `KEY=VALUE` texts."""
    read = dict(values)
    if "tag" in read and "tags" not in read:
        read["tags"] = read.pop("tag")
    tags = read.get("tags", {})
    if not isinstance(tags, Mapping):
        read["tags"] = read_tags(tags if isinstance(tags, list | tuple) else [tags])
    return read


def _as_in_spec_files(schema: dict[str, Any]) -> None:
    """Prefect makes its form from the schema. Keys that are spelt otherwise are left for the job to judge."""
    del schema["additionalProperties"]
    schema["properties"] = {key.rstrip("_"): field for key, field in schema["properties"].items()}


class JobSpec(BaseModel):
    """What a user asks for. Flags, TOML files and Python calls all build one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_extra=_as_in_spec_files)

    game: str
    seed: int = Field(default_factory=lambda: secrets.randbelow(2**31), ge=0, le=MAX_SEED)
    workers: int = Field(default_factory=cores, ge=1, le=1024)
    cluster: str | None = None
    experiment: str | None = Field(None, pattern=r"\S", max_length=200)
    tags: dict[str, str | int | float | bool] = Field({}, max_length=50)
    trust: bool = False

    @field_validator("tags")
    @classmethod
    def _mlflow_takes(cls, tags: dict[str, Any]) -> dict[str, Any]:
        for key, value in tags.items():
            check_tag(key, str(value))
        return tags

    @property
    def placing(self) -> MlflowOptions:
        return MlflowOptions(self.experiment, {key: str(value) for key, value in self.tags.items()})


class BotsSpec(JobSpec):
    """For jobs that users' bots enter."""

    move_seconds: float = Field(Limits().move_seconds, gt=0)
    memory_mb: int = Field(Limits().memory_mb, ge=128, le=2**24)
    debug: bool = False
    time_bank: float | None = Field(None, ge=0)
    sandbox: bool | None = None

    @property
    def limits(self) -> Limits:
        return Limits(
            move_seconds=self.move_seconds,
            memory_mb=self.memory_mb,
            debug=self.debug,
            time_bank=self.time_bank or None,
            sandbox=bool(self.sandbox),
        )

    def check_limits(self, inputs: ResolvedInputs) -> None:
        """Refuse limits that cannot be kept, before any bot is loaded."""
        if self.sandbox and self.debug:
            raise InputError("--debug plays bots in Sparring's own process, so it cannot be used with a sandbox")
        if self.sandbox:
            hide_from_bots(inputs.workspace.root)
            check_sandbox()


class Report(BaseModel):
    """What a job prints."""

    table_name: ClassVar[str] = "figures"

    run_id: str | None = None
    seconds: float = 0.0
    """The work alone, without start-up and compilation."""
    kind: str
    game: str
    seed: int
    unit: str
    shown_unit: str
    shown_scale: float
    notes: list[str] = []

    @property
    def units(self) -> Unit:
        return Unit(self.unit, self.shown_unit, self.shown_scale)

    @abstractmethod
    def finding(self) -> str:
        """Say what the job found, in a sentence or two."""

    @abstractmethod
    def table(self) -> list[dict[str, str]]:
        """Write its main figures as rows of text."""

    def events(self) -> list[Event]:
        """List what happened that a schedule may notify of."""
        return []


class GamesReport(Report):
    """This stands for the report of a run that only holds games."""

    title: str

    def finding(self) -> str:
        return f"Games are kept: {self.title}."

    def table(self) -> list[dict[str, str]]:
        return []


class PlannedTable(NamedTuple):
    """A table that a job plays."""

    labels: Sequence[str]
    """They are by slot."""
    match: Match
    deals: int


Tables = Mapping[str, Iterable[Mapping[str, Any]]]
_Spec = TypeVar("_Spec", bound=JobSpec)
_Report = TypeVar("_Report", bound=Report)


@dataclass(frozen=True)
class Outcome(Generic[_Report]):
    report: _Report
    make_tables: Callable[[], Tables] = dict

    @property
    def tables(self) -> Tables:
        """These are the rows for the result tables. They are made afresh each time, and only if the job is recorded."""
        return self.make_tables()


class Job(ABC, Generic[_Spec, _Report]):
    """Constructing a job checks all of its input, and touches nothing."""

    kind: ClassVar[str]
    spec_model: type[_Spec]
    report_model: type[_Report]

    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        self.spec = spec
        self.inputs = inputs
        inputs.trust = spec.trust
        if isinstance(spec, BotsSpec):
            spec.check_limits(inputs)
        self.game = self.find_game()

    def find_game(self) -> Game:
        return self.inputs.game(self.spec.game)

    @property
    @abstractmethod
    def title(self) -> str:
        """A few words for lists of runs."""

    def check_room(self, *, is_recorded: bool) -> str | None:
        """Say what memory and disk a large job needs, or raise InputError if the disk is too full for it."""
        return None

    @abstractmethod
    def warm_up(self) -> None:
        """Compile what `run` will need."""

    @abstractmethod
    def run(self, runner: Runner) -> Outcome[_Report]: ...

    @abstractmethod
    def metrics(self, report: _Report) -> dict[str, float]:
        """Final figures for MLflow."""

    @abstractmethod
    def charts(self, report: _Report) -> dict[str, "Chart"]: ...

    def tables_played(self) -> list[PlannedTable]:
        """List the tables of a finished run that can be dealt again, in the order of their numbers."""
        return []

    def publish(self, journal: Journal, report: _Report) -> None:
        """Give MLflow what else there is after `run`, such as models."""

    def files(self) -> dict[str, str]:
        """Further artifacts, after `run`."""
        return {}

    def parameters(self) -> dict[str, Any]:
        """Flat, so that MLflow can compare runs by any of them."""
        values = self.spec.model_dump(exclude=_NOT_PARAMETERS)
        given = {key: ", ".join(map(str, value)) if isinstance(value, list) else value for key, value in values.items()}
        return given | game_parameters(self.game)

    def heading(self) -> dict[str, Any]:
        """The fields that every report has."""
        unit = self.game.unit
        units = {"unit": unit.raw, "shown_unit": unit.shown, "shown_scale": unit.scale}
        return {"kind": self.kind, "game": self.game.spec, "seed": self.spec.seed, "notes": self.inputs.notes, **units}
