"""Hall-of-fame neuroevolution."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.algorithms.evolution.settings import Coevolution
from ...infra.library import Checkpoint
from .learning import LearningJob, LearningReport, LearningSpec
from .training import Budget

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_EPOCHS = 20


class EvolveSpec(LearningSpec):
    epochs: int | None = Field(None, ge=1, le=10**6)
    population: int | None = None
    scheme: str | None = None


class EvolveReport(LearningReport):
    epochs: int
    """In all, with those of earlier runs."""
    hall_of_fame: int


class Evolve(LearningJob[EvolveSpec, EvolveReport]):
    kind = "evolve"
    spec_model = EvolveSpec
    report_model = EvolveReport

    def choose_method(self) -> type[Coevolution]:
        return Coevolution

    @property
    def budget(self) -> Budget:
        return Budget.asked(self.spec.epochs, self.spec.minutes, DEFAULT_EPOCHS)

    def flag_settings(self) -> dict[str, Any]:
        return self.spec.model_dump(include={"population", "scheme"})

    def report(self, common: dict[str, Any], best: Checkpoint) -> EvolveReport:
        return EvolveReport(**common, epochs=best.step, hall_of_fame=int(best.figures["hall_of_fame"].value))

    def charts(self, report: EvolveReport) -> dict[str, "Chart"]:
        from ...charts.policies import policy_charts
        from ...charts.training import learner_charts

        charts = learner_charts(self.curves(), self.stores[0].best().rows, report.units)
        return charts | policy_charts(self.trials[0].game, self.trained())
