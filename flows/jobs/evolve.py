"""Hall-of-fame neuroevolution."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.learning.method import Method
from ...charts.progress_text import progress_sentence
from ...infra.checkpoints import Checkpoint
from .learning import MAX_STEPS, LearningJob, LearningSpec
from .learning_reports import LearningReport
from .training import Budget, curve_of

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_EPOCHS = 20


class EvolveSpec(LearningSpec):
    epochs: int | None = Field(None, ge=1, le=MAX_STEPS)
    population: int | None = None
    scheme: str | None = None


class EvolveReport(LearningReport):
    epochs: int
    """This counts all epochs, with those of earlier runs."""
    hall_of_fame: int

    def progress(self) -> str | None:
        """Say whether it is still improving, if the run has one trial."""
        if len(self.trials) > 1:
            return None
        who = f"@{self.name}" if self.name else "The champion"
        return progress_sentence(who, self.epochs, self.trials[0].figures, self.units)

    def finding(self) -> str:
        return self.progress() or super().finding()


class Evolve(LearningJob[EvolveSpec, EvolveReport]):
    """The job of `sparring evolve`, whose learner is coevolution and whose steps are epochs."""

    kind = "evolve"
    summary = "Evolve networks against their own hall of fame."
    spec_model = EvolveSpec
    report_model = EvolveReport

    def choose_method(self) -> tuple[type[Method], dict[str, Any]]:
        return self.built_in_method("coevolution", population=self.spec.population, scheme=self.spec.scheme)

    @property
    def budget(self) -> Budget:
        return Budget.asked(self.spec.epochs, self.spec.minutes, DEFAULT_EPOCHS)

    def report(self, common: dict[str, Any], best: Checkpoint) -> EvolveReport:
        return EvolveReport(**common, epochs=best.step, hall_of_fame=int(best.figures["hall_of_fame"].value))

    def charts(self, report: EvolveReport) -> dict[str, "Chart"]:
        from ...charts.population import population_charts

        checkpoints = curve_of(self.stores[0], self.stores[0].steps)
        return self.learning_charts() | population_charts(checkpoints, self.trials[0].plan.game.unit)
