"""Training a network."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.alphazero.settings import AlphaZero
from ...infra.library import Checkpoint
from .learning import LearningJob, LearningReport, LearningSpec, best_of
from .training import Budget

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_STEPS = 10


class TrainSpec(LearningSpec):
    steps: int | None = Field(None, ge=1, le=10**6)


class TrainReport(LearningReport):
    steps: int
    """In all, with those of earlier runs."""
    best: int
    """The checkpoint that `@name` means."""


class Train(LearningJob[TrainSpec, TrainReport]):
    kind = "train"
    spec_model = TrainSpec
    report_model = TrainReport
    method_class = AlphaZero

    @property
    def budget(self) -> Budget:
        return Budget.asked(self.spec.steps, self.spec.minutes, DEFAULT_STEPS)

    def report(self, common: dict[str, Any], best: Checkpoint) -> TrainReport:
        return TrainReport(**common, steps=self.shelves[0].steps, best=best.step)

    def charts(self, report: TrainReport) -> dict[str, "Chart"]:
        import pandas as pd

        from ...charts.outcomes import accuracy_chart, confusion_chart, training_chart

        curves, confusions = self.curves(), best_of(self.shelves[0]).rows["confusions"]
        tested = (
            {"outcome_accuracy": accuracy_chart(curves), "confusions": confusion_chart(pd.DataFrame(confusions))}
            if confusions
            else {}
        )
        return {"training": training_chart(curves), **tested}
