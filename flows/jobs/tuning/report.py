"""What a tuning run prints."""

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ....agents.learning.metrics import Measurement
from ....charts.metric_text import figure_text, unit_text
from ....charts.trial_findings import scale_of, trials_table
from ....charts.wording import one_line, setting_text
from ....engine.formatting import MAX_DECIMALS, with_margin
from ....infra.trials import Objective, TrialResult
from ..job import Report
from ..played_rows import FirstFault

if TYPE_CHECKING:
    from ....charts.style import Chart


class FreshFigure(BaseModel):
    """The objective as measured on seeds or deals that no trial has seen."""

    value: float
    ci95: tuple[float, float]


class Winner(TrialResult):
    """The trial with the best value. That value flatters, since it was picked for being the best."""

    fresh: FreshFigure | None
    """This is what the same settings reach on fresh seeds. It is None if they failed there."""


class Defaults(BaseModel):
    """The agent as it was before tuning."""

    agent: str
    fresh: FreshFigure | None


class TuneReport(Report):
    table_name = "trials"

    agent: str
    space: dict[str, Any]
    objective: Objective
    budget: str
    measured_on: str
    best: Winner
    defaults: Defaults | None
    """These are the settings before tuning. There are none if the agent does not work without those of the space."""
    difference: FreshFigure | None
    """This is the winner's fresh figure less that of the defaults, paired by seed or by deal."""
    beats_defaults: bool = False
    """This tells whether the difference is significant and for the better, and the winner failed on no fresh seed."""
    trials: list[TrialResult]
    fresh_winner: list[TrialResult]
    fresh_defaults: list[TrialResult]
    name: str | None
    faults: list[FirstFault]
    """These are the opponents' faults on the fresh deals."""

    def lead(self) -> int:
        """Give 1 if the winner is significantly better than the defaults, -1 if it is worse, and otherwise 0."""
        if self.difference is None or abs(self.difference.value) < 10**-MAX_DECIMALS:
            return 0
        low, high = sorted(self.objective.sign * end for end in self.difference.ci95)
        return int(low > 0) - int(high < 0)

    def figure(self, of: TrialResult | FreshFigure | None) -> Measurement | None:
        return None if of is None or of.value is None else self.objective.measured(of.value, of.ci95)

    def text(self, of: TrialResult | FreshFigure | None) -> str:
        """Write a figure of the objective, without its unit."""
        figure = self.figure(of)
        return figure_text(figure, self.units) if figure else "failed"

    def objective_sentence(self) -> str:
        unit = unit_text(self.objective.unit, self.units)
        named = f'"{one_line(self.objective.title)}"' + (f" in {unit}" if unit else "")
        return f"The objective is {named} after {self.budget}; {self.objective.better} is better."

    def verdict(self) -> str:
        """Say in one sentence whether the winner beats the defaults."""
        failures = sum(result.state == "failed" for result in self.fresh_winner)
        if failures:
            where = f"{failures} of the {self.measured_on}" if len(self.fresh_winner) > 1 else f"the {self.measured_on}"
            return f"It failed on {where}, so it is not shown to beat the defaults."
        if self.defaults is None:
            return "There are no default settings that work, to compare it with."
        if not self.fresh_defaults:
            return "These are the default settings."
        if self.difference is None:
            return "The defaults failed there, so there is no comparison."
        gap = with_margin(self.difference.value, self.difference.ci95, scale_of(self.objective, self.units))
        if self.lead() > 0:
            return f"It beats the defaults by {gap.lstrip('+-')}."
        if self.lead() < 0:
            return f"It is worse than the defaults by {gap.lstrip('+-')}, so keep those."
        return f"It is not shown to beat the defaults: the difference is {gap}."

    def finding(self) -> str:
        best = self.best
        sentences = [self.objective_sentence(), f"The best is trial {best.number}, {setting_text(best.parameters)}."]
        if best.fresh:
            sentences.append(
                f"It won with {self.text(best)}, and on {self.measured_on} it has {self.text(best.fresh)}."
            )
        return " ".join([*sentences, self.verdict()])

    def table(self) -> list[dict[str, str]]:
        return trials_table(self.trials, self.objective, self.units)

    def charts(self) -> dict[str, "Chart"]:
        from ....charts.trials import trial_charts

        fresh = {"winner": self.figure(self.best.fresh)}
        if self.defaults:
            fresh["defaults"] = self.figure(self.defaults.fresh)
        measured = {role: figure for role, figure in fresh.items() if figure}
        logged = [key for key, values in self.space.items() if isinstance(values, dict) and values["log"]]
        return trial_charts(self.trials, self.objective, self.units, fresh=measured, log_keys=logged)
