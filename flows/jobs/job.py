"""The interface of a job: its spec, its report, and the class that turns the one into the other."""

import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from ...agents.outside.sandbox import check_sandbox, hide_from_bots
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError
from ...engine.game import Game, Unit
from ...engine.match import Match
from ...engine.referee import Limits
from ...engine.specs import plain_name
from ...infra.runs import Event
from ...infra.tracking.names import check_tag
from ...infra.tracking.tracker import MlflowOptions
from .inputs import ResolvedInputs
from .runner import Journal, Runner

if TYPE_CHECKING:
    from ...charts.style import Chart

_NOT_PARAMETERS = {"experiment", "tags", "trust", "upload_large"}


AS_PLAIN_NAME = BeforeValidator(lambda value: plain_name(value) if isinstance(value, str) else value)
"""With this, a field of a few fixed words takes them in any case, and with `-` for `_`."""


def random_seed() -> int:
    """Draw the seed of a job that was given none."""
    return secrets.randbelow(2**31)


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def game_parameters(game: Game) -> dict[str, Any]:
    """Return a game's spec and each of its settings, as parameters for MLflow."""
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
    """Return a spec's values with `tags` as a mapping. Users may also write them as the flag: `tag`, `KEY=VALUE`."""
    read = dict(values)
    if "tag" in read and "tags" not in read:
        read["tags"] = read.pop("tag")
    tags = read.get("tags", {})
    if not isinstance(tags, Mapping):
        read["tags"] = read_tags(tags if isinstance(tags, list | tuple) else [tags])
    return read


def _as_in_spec_files(schema: dict[str, Any]) -> None:
    """Give the schema a spec file's keys, for Prefect's form. Keys spelt otherwise are left for the job to judge."""
    del schema["additionalProperties"]
    schema["properties"] = {key.rstrip("_"): field for key, field in schema["properties"].items()}


class JobSpec(BaseModel):
    """What a user asks for. Flags, TOML files and Python calls all build one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_extra=_as_in_spec_files)

    game: str
    seed: int = Field(default_factory=random_seed, ge=0, le=MAX_SEED)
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
    def mlflow_options(self) -> MlflowOptions:
        return MlflowOptions(self.experiment, {key: str(value) for key, value in self.tags.items()})


class BotsSpec(JobSpec):
    """The spec of a job that users' bots may enter, with the limits that they play under."""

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
        self.limits.check()
        if self.sandbox:
            hide_from_bots(inputs.workspace.root)
            check_sandbox()


class Report(BaseModel):
    """What a job found. It is printed, stored with the run, and returned to Python."""

    table_name: ClassVar[str] = "figures"
    """This names the main table among the artifacts of the flow run."""

    run_id: str | None = None
    seconds: float = 0.0
    """This is the time of the work alone, without start-up and compilation."""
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
    """The report of a run that only holds games."""

    title: str

    def finding(self) -> str:
        return f"Games are kept: {self.title}."

    def table(self) -> list[dict[str, str]]:
        return []


class PlannedTable(NamedTuple):
    """A table that a job plays."""

    labels: Sequence[str]
    """These name the agents, by slot."""
    match: Match
    deals: int


Tables = Mapping[str, Iterable[Mapping[str, Any]]]
_Spec = TypeVar("_Spec", bound=JobSpec)
_Report = TypeVar("_Report", bound=Report)


@dataclass(frozen=True)
class Outcome(Generic[_Report]):
    """What a job's `run` returns: its report, and a function that gives its rows by result table."""

    report: _Report
    make_tables: Callable[[], Tables] = dict

    @property
    def tables(self) -> Tables:
        """These are the rows for the result tables. They are made afresh each time, and only if the job is recorded."""
        return self.make_tables()


class Job(ABC, Generic[_Spec, _Report]):
    """One kind of work that can be recorded and resumed.

    Constructing a job checks all of its input, and writes nothing. A subclass sets the class variables, gives `title`
    and `run`, and is listed in `registry.py`. It can then run from a spec file, on a schedule and as a Prefect flow.
    """

    kind: ClassVar[str]
    summary: ClassVar[str]
    """This sentence describes the kind's flow in Prefect's UI."""
    spec_model: type[_Spec]
    report_model: type[_Report]

    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        self.spec = spec
        self.inputs = inputs
        self.is_resumed = bool(inputs.identities)
        """This tells whether an earlier try of the same run has recorded its inputs."""
        inputs.trust = spec.trust
        if isinstance(spec, BotsSpec):
            spec.check_limits(inputs)
        self.game = self.find_game()

    def find_game(self) -> Game:
        return self.inputs.game(self.spec.game)

    @property
    @abstractmethod
    def title(self) -> str:
        """This has a few words for lists of runs."""

    def check_resources(self, *, is_recorded: bool) -> str | None:
        """Say what memory and disk a large job needs, or raise InputError if the disk is too full for it."""
        return None

    def warm_up(self) -> None:
        """Compile what `run` will need, so that compiling does not count as work."""

    @abstractmethod
    def run(self, runner: Runner) -> Outcome[_Report]:
        """Do the work. Chunks that go through `runner.map` are stored as they end, so a resumed run skips them."""

    def metrics(self, report: _Report) -> dict[str, float]:
        """Return the final figures for MLflow."""
        return {}

    def charts(self, report: _Report) -> dict[str, "Chart"]:
        """Draw the charts that MLflow keeps with the run, by name."""
        return {}

    def tables_played(self) -> list[PlannedTable]:
        """List the tables of a finished run that can be dealt again, in the order of their numbers."""
        return []

    def publish(self, journal: Journal, report: _Report) -> None:
        """Give MLflow what else there is after `run`, such as models."""

    def files(self) -> dict[str, str]:
        """After `run`, return further artifacts for MLflow, as texts by file name."""
        return {}

    def parameters(self) -> dict[str, Any]:
        """Return the settings as one flat mapping, so that MLflow can compare runs by any of them."""
        values = self.spec.model_dump(exclude=_NOT_PARAMETERS)
        given = {key: ", ".join(map(str, value)) if isinstance(value, list) else value for key, value in values.items()}
        return given | game_parameters(self.game)

    def heading(self) -> dict[str, Any]:
        """Return the fields that every report has."""
        unit = self.game.unit
        units = {"unit": unit.raw, "shown_unit": unit.shown, "shown_scale": unit.scale}
        return {"kind": self.kind, "game": self.game.spec, "seed": self.spec.seed, "notes": self.inputs.notes, **units}
