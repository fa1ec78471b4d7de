"""The interface of a job."""

import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from ...engine.compiled.streams import MAX_SEED
from ...engine.game import Game, Unit
from ...engine.referee import Limits
from .inputs import ResolvedInputs
from .runner import Runner

if TYPE_CHECKING:
    from ...charts.style import Chart


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def game_parameters(game: Game) -> dict[str, Any]:
    return {"game": game.spec} | {f"game.{key}": value for key, value in game.model_dump(mode="json").items()}


class JobSpec(BaseModel):
    """What a user asks for. Flags, TOML files and Python calls all build one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    game: str
    seed: int = Field(default_factory=lambda: secrets.randbelow(2**31), ge=0, le=MAX_SEED)
    workers: int = Field(default_factory=cores, ge=1, le=1024)
    cluster: str | None = None


class BotsSpec(JobSpec):
    """For jobs that users' bots enter."""

    move_seconds: float = Field(Limits().move_seconds, gt=0)
    memory_mb: int = Field(Limits().memory_mb, ge=128, le=2**24)
    debug: bool = False

    @property
    def limits(self) -> Limits:
        return Limits(self.move_seconds, self.memory_mb, self.debug)


class Report(BaseModel):
    """What a job prints."""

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


_Spec = TypeVar("_Spec", bound=JobSpec)
_Report = TypeVar("_Report", bound=Report)


@dataclass(frozen=True)
class Outcome(Generic[_Report]):
    report: _Report
    tables: Mapping[str, Iterable[Mapping[str, Any]]] = field(default_factory=dict)
    """Rows for the result tables. They are only read if the job is recorded."""


class Job(ABC, Generic[_Spec, _Report]):
    """Constructing a job checks all of its input, and touches nothing."""

    kind: ClassVar[str]
    spec_model: type[_Spec]
    report_model: type[_Report]

    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        self.spec = spec
        self.inputs = inputs
        self.game = inputs.game(spec.game)

    @property
    @abstractmethod
    def title(self) -> str:
        """A few words for lists of runs."""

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

    def files(self) -> dict[str, str]:
        """Further artifacts, after `run`."""
        return {}

    def parameters(self) -> dict[str, Any]:
        """Flat, so that MLflow can compare runs by any of them."""
        given = {k: ", ".join(map(str, v)) if isinstance(v, list) else v for k, v in self.spec.model_dump().items()}
        return given | game_parameters(self.game)

    def heading(self) -> dict[str, Any]:
        """The fields that every report has."""
        unit = self.game.unit
        units = {"unit": unit.raw, "shown_unit": unit.shown, "shown_scale": unit.scale}
        return {"kind": self.kind, "game": self.game.spec, "seed": self.spec.seed, "notes": self.inputs.notes, **units}
