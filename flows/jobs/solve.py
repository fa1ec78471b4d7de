"""Solving a game."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.algorithms.cfr.analysis import Analysis
from ...agents.algorithms.cfr.strategy import solvable
from ...agents.learning.context import Goal, Plan
from ...agents.learning.method import Method
from ...charts.solve_findings import NO_GUARANTEE, ON_A_GRID, has_value, is_on_a_grid
from ...engine.capabilities import HasPublicTree, IsPublicTree
from ...infra.library import Checkpoint
from .learning import LearningJob, LearningReport, LearningSpec
from .strategy_files import MAX_ARTIFACT_CELLS, strategy_csv, strategy_json
from .training import Budget

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_MOST_ITERATIONS = 10**6


class SolveSpec(LearningSpec):
    algorithm: str | None = None
    target: float | None = Field(None, gt=0)
    iterations: int | None = Field(None, ge=1, le=10**12)
    lock: list[str] | None = None


class SolveReport(LearningReport):
    value: float
    """The first player's."""
    exploitability: float
    """With locks, for a best reply that keeps to them."""
    iterations: int
    opening: list[dict[str, Any]]
    """The first decision's chart."""

    @property
    def has_value(self) -> bool:
        """Tell whether the game has one true value, whose distance from this one the exploitability bounds."""
        return NO_GUARANTEE not in self.notes

    def study_charts(self) -> dict[str, "Chart"]:
        """Draw the settings side by side, if there are several."""
        from ...charts.solves import study_charts

        if len(self.settings) == 1:
            return {}
        settings = [setting.model_dump() for setting in self.settings]
        return study_charts(settings, self.units, has_value=self.has_value)


class Solve(LearningJob[SolveSpec, SolveReport]):
    kind = "solve"
    spec_model = SolveSpec
    report_model = SolveReport

    def choose_method(self) -> tuple[type[Method], dict[str, Any]]:
        return self.built_in_method("cfr", algorithm=self.spec.algorithm, locks=self.spec.lock)

    @property
    def budget(self) -> Budget:
        return Budget.asked(None, self.spec.minutes)

    def completed(self, plan: Plan, last: Checkpoint | None) -> Plan:
        target = self.spec.target
        iterations = self.spec.iterations
        if not (target or iterations or self.spec.minutes):
            target = plan.method.learner_class.default_target(plan.game)
            iterations = DEFAULT_MOST_ITERATIONS
        done = int(last.figures["iterations"].value) if last else 0
        return replace(plan, goal=Goal(target, iterations and done + iterations))

    def _analysis(self) -> Analysis:
        tree = solvable(self.trials[0].plan.game).public_tree
        store = self.stores[0]
        return Analysis(tree, tree.normalised(store.tensors(store.steps)["strategy"]))

    def report(self, common: dict[str, Any], best: Checkpoint) -> SolveReport:
        figures = {name: best.figures[name].value for name in ("value", "exploitability", "iterations")}
        opening = self._analysis().cells(0) if isinstance(self.game, IsPublicTree) else []
        report = SolveReport(**common, **figures, opening=opening)
        if is_on_a_grid(self.game):
            report.notes.append(ON_A_GRID)
        if not all(has_value(trial.plan.game) for trial in self.trials):
            report.notes.append(NO_GUARANTEE)
        return report

    def files(self) -> dict[str, str]:
        game = self.trials[0].plan.game
        if (
            len(self.trials) > 1
            or not isinstance(game, HasPublicTree)
            or math.prod(game.public_tree.shape) > MAX_ARTIFACT_CELLS
        ):
            return {}
        analysis = self._analysis()
        return {
            "strategy.csv": strategy_csv(analysis),
            "strategy.json": strategy_json(self.trials[0].plan.game.spec, analysis),
        }

    def charts(self, report: SolveReport) -> dict[str, "Chart"]:
        from ...charts.policies import policy_charts
        from ...charts.ranges import strategy_charts

        charts = self.curve_charts()
        if len(report.settings) > 1:
            return charts | report.study_charts()
        if report.opening:
            return charts | strategy_charts(self._analysis(), report.units)
        return charts | policy_charts(self.game, self.trained())
