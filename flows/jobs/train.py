"""Training a network."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.learning.interface import Materials, Method, TrainedAgent
from ...agents.registry import built_ins_for
from ...agents.trained import TRAINERS
from ...engine.errors import InputError, unknown
from ...engine.files import TextFile, user_path
from ...engine.game import Game
from ...engine.specs import parse_spec, plain_name, split_path
from ...infra.library import Checkpoint, is_saved
from .learning import LearningJob, LearningReport, LearningSpec
from .training import Budget, Trial

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_STEPS = 10


class TrainSpec(LearningSpec):
    method: str
    steps: int | None = Field(None, ge=1, le=10**6)
    against: list[str] = Field([])
    start: str | None = None
    histories: str | None = None


class TrainReport(LearningReport):
    steps: int
    """In all, with those of earlier runs."""
    best: int
    """The checkpoint that `@name` means."""
    against: list[str] = Field([])


class Train(LearningJob[TrainSpec, TrainReport]):
    kind = "train"
    spec_model = TrainSpec
    report_model = TrainReport

    def choose_method(self) -> type[Method]:
        if is_saved(self.spec.method):  # short for its own method, with --start
            if self.spec.start:
                raise InputError("name the saved agent to start from once: as the agent, or with --start")
            method = self.inputs.checkpoint(self.spec.method).method
            self.spec = self.spec.model_copy(update={"method": method, "start": self.spec.method})
        name, trainers = plain_name(parse_spec(self.spec.method)[0]), {method.name: method for method in TRAINERS}
        if name in trainers:
            return trainers[name]
        if name in built_ins_for(type(self.game)) or split_path(self.spec.method):
            learners = ", ".join(trainers)
            raise InputError(f"{self.spec.method} is a fixed agent, so there is nothing to train. Try: {learners}.")
        raise unknown("learner", name, trainers)

    @property
    def budget(self) -> Budget:
        return Budget.asked(self.spec.steps, self.spec.minutes, DEFAULT_STEPS)

    def _start(self, game: Game) -> TrainedAgent | None:
        start = self.inputs.agent(game, self.spec.start) if self.spec.start else None
        if start is not None and not isinstance(start, TrainedAgent):
            raise InputError(f"--start takes a saved agent such as @name, not {self.spec.start}")
        return start

    def given_settings(self) -> dict[str, Any]:
        """What shapes the weights is taken from the agent that it starts from."""
        start, keys = self._start(self.game), self.method_class.model_fields
        inherited = {key: getattr(start, key) for key in start.fixed_keys if key in keys} if start else {}
        return inherited | super().given_settings()

    def opponents(self, last: Checkpoint | None) -> list[str]:
        return self.spec.against or (last.against if last else [])

    def materials(self, game: Game, opponents: Sequence[str]) -> Materials:
        histories = TextFile.read(user_path(path, self.inputs.folder)) if (path := self.spec.histories) else None
        if histories:
            self.inputs.pin(histories.name, hashlib.sha256(histories.text.encode()).hexdigest()[:16])
        return replace(super().materials(game, opponents), start=self._start(game), histories=histories)

    def check_trial(self, trial: Trial) -> None:
        start, player = trial.method.materials.start, trial.method.player(trial.game)
        if start and (type(start), start.shape) != (type(player), player.shape):
            raise InputError(f"{self.spec.start} is a {start.spec}, but {trial.method.spec} trains a {player.spec}")

    def report(self, common: dict[str, Any], best: Checkpoint) -> TrainReport:
        return TrainReport(**common, steps=self.stores[0].steps, best=best.step, against=self.trials[0].against)

    def charts(self, report: TrainReport) -> dict[str, "Chart"]:
        from ...charts.policies import policy_charts
        from ...charts.training import learner_charts

        charts = learner_charts(self.curves(), self.stores[0].best().rows, report.units)
        return charts | policy_charts(self.trials[0].game, self.trained())
