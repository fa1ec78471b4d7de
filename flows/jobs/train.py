"""Training an agent with any learner."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.learning.context import Plan
from ...agents.learning.method import Method
from ...agents.learning.registry import command_for, learner_names, trainable_names
from ...agents.learning.trained import TrainedAgent
from ...agents.registry import built_ins_for
from ...engine.errors import InputError
from ...engine.files import TextFile
from ...engine.game import Game
from ...engine.specs import fields_of, parse_spec, plain_name, split_path
from ...infra.checkpoints import Checkpoint
from ...infra.library import is_model, is_saved
from .learning import MAX_STEPS, LearningJob, LearningSpec
from .learning_reports import LearningReport
from .training import Budget

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_STEPS = 10


class TrainSpec(LearningSpec):
    method: str
    steps: int | None = Field(None, ge=1, le=MAX_STEPS)
    against: list[str] = Field([])
    start: str | None = None
    histories: str | None = None


class TrainReport(LearningReport):
    steps: int
    """This counts all steps, with those of earlier runs."""
    best: int
    """This is the checkpoint that `@name` means."""
    against: list[str] = Field([])


class Train(LearningJob[TrainSpec, TrainReport]):
    """The job of `sparring train`, for a built-in learner or a user's."""

    kind = "train"
    summary = "Train an agent with any learner."
    spec_model = TrainSpec
    report_model = TrainReport

    def choose_method(self) -> tuple[type[Method], dict[str, Any]]:
        """Find the learner. Settings that shape the weights are taken from the agent that training starts from."""
        kind, arguments = self._named_method()
        if command_for(kind.name) in ("solve", "exploit"):
            raise InputError(f"{kind.name} has a command of its own: sparring {command_for(kind.name)}")
        start = self._start(self.game)
        inherited = start.fixed_settings if start else {}
        settings = {key: value for key, value in inherited.items() if key in fields_of(kind)}
        return kind, settings | kind.current_keys(arguments)

    def _named_method(self) -> tuple[type[Method], dict[str, Any]]:
        spec = self.spec.method
        if is_saved(spec) or is_model(spec):  # short for its own learner, with --start
            if self.spec.start:
                raise InputError("name the saved agent to start from once: as the agent, or with --start")
            method = self.inputs.method_of(self.game, spec)
            return type(method), method.model_dump(mode="json")
        if self._is_fixed_agent(spec):
            learners = ", ".join(trainable_names(self.game))
            raise InputError(f"{spec} is a fixed agent, so there is nothing to train. Try: {learners}.")
        return self.inputs.learner(self.game, spec)

    def _is_fixed_agent(self, spec: str) -> bool:
        if split_path(spec):
            methods = self.inputs.methods_in(spec)
            return "act" in methods and "step" not in methods
        name = plain_name(parse_spec(spec)[0])
        return name in built_ins_for(type(self.game)) and name not in learner_names(self.game)

    @property
    def budget(self) -> Budget:
        return Budget.asked(self.spec.steps, self.spec.minutes, DEFAULT_STEPS)

    def _start(self, game: Game) -> TrainedAgent | None:
        """Load the saved agent that training starts from, if there is one."""
        method = self.spec.method
        spec = method if is_saved(method) or is_model(method) else self.spec.start
        start = self.inputs.agent(game, spec) if spec else None
        if start is not None and not isinstance(start, TrainedAgent):
            raise InputError(f"--start takes a saved agent such as @name, not {spec}")
        return start

    @cached_property
    def _histories(self) -> TextFile | None:
        return self.inputs.text_file(self.spec.histories) if self.spec.histories else None

    def opponents(self, last: Checkpoint | None) -> list[str]:
        if last and not self.spec.against:
            return last.against
        return self.spec.against

    def completed(self, plan: Plan, last: Checkpoint | None) -> Plan:
        return replace(plan, start=self._start(plan.game), histories=self._histories)

    def report(self, common: dict[str, Any], best: Checkpoint) -> TrainReport:
        return TrainReport(**common, steps=self.stores[0].steps, best=best.step, against=self.trials[0].against)

    def charts(self, report: TrainReport) -> dict[str, "Chart"]:
        return self.learning_charts()
