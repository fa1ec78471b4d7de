"""Solving a game."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, field_validator

from ...agents.algorithms.cfr.analysis import Analysis
from ...agents.algorithms.cfr.stated import stated_solution
from ...agents.algorithms.cfr.strategy import solvable
from ...agents.learning.context import Goal, Plan
from ...agents.learning.method import Method
from ...charts.cells import Table, table_of
from ...charts.solve_findings import NO_GUARANTEE, ON_A_GRID, RIVERS_LEFT_OUT, has_value, is_on_a_grid
from ...charts.spec_text import game_text
from ...charts.wording import counted
from ...engine.capabilities import HasPublicTree, IsPublicTree, spot_tree
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.trees.public_tree import Place
from ...infra.checkpoints import Checkpoint
from ...infra.exports import safe_csv
from ...infra.strategy_files import MAX_ARTIFACT_CELLS, strategy_csv, strategy_json
from .learning import LearningJob, LearningSpec
from .learning_reports import LearningReport
from .spots import SpotRow, spot_table
from .training import Budget

if TYPE_CHECKING:
    from ...charts.style import Chart

DEFAULT_MOST_ITERATIONS = 10**6


class SolveSpec(LearningSpec):
    algorithm: str | None = None
    bits: int | None = None
    target: Annotated[float, Field(gt=0)] | str | None = None
    """The target is an amount, or a share of the pot such as "0.5%"."""
    iterations: int | None = Field(None, ge=1, le=10**12)
    lock: list[str] | None = None
    no_rivers: bool | None = None

    @field_validator("target", mode="before")
    @classmethod
    def _is_amount_or_share(cls, target: object) -> object:
        """Read a target that is given as text, as a flag gives every one. Only a share of the pot stays text."""
        if not isinstance(target, str):
            return target
        text = target.strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            raise InputError(f"write an amount, or a share of the pot such as 0.5%, not {target!r}") from None
        if not text.endswith("%"):
            return number
        if not 0 < number <= 100:
            raise InputError(f"a share of the pot is above 0% and at most 100%, not {text}")
        return text

    def target_for(self, game: Game) -> float | None:
        """Give the exploitability at which to stop, as an amount."""
        if not isinstance(self.target, str):
            return self.target
        if not isinstance(game, HasPublicTree):
            raise InputError(f"{game.name} has no pot, so give the target as a number and not as {self.target}")
        return float(self.target.removesuffix("%")) / 100 * game.public_tree.pot


class SolveReport(LearningReport):
    value: float
    """This is the game's value for the first player."""
    exploitability: float
    """With locks, this is for a best response that keeps to them."""
    iterations: int
    opening: list[dict[str, Any]]
    """This has the cells of the first decision's chart. A grid of post-flop spots has none."""
    spot: str | None = None
    """This is a short name for a post-flop game."""
    spots: list[SpotRow] = Field(default_factory=list)
    """Post-flop solves have a row for each setting."""

    def finding(self) -> str:
        if not self.spots:
            return super().finding()
        worst = max(self.spots, key=lambda spot: spot.exploitability / spot.pot)
        within = f"solved to {worst.pot_percent_text} of the pot"
        if len(self.spots) > 1:
            return f"{counted(len(self.spots), 'spot')} of {self.spot} were {within} or better."
        (row,) = self.table()
        return f"In {self.spot}, {within}, the players' EVs are {row['EV 1']} and {row['EV 2']} {self.shown_unit}."

    def table(self) -> list[dict[str, str]]:
        return spot_table(self.spots, self.units) if self.spots else super().table()

    def printed_spots(self) -> Table:
        """Give the table of post-flop spots, with the words that it needs to stand alone."""
        caption = f"How often the first player takes each first action in {self.spot}, and both players' EVs."
        return Table(self.table(), f"{caption} Amounts are in {self.shown_unit}, and a fold's EV is 0.")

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
    """The job of `sparring solve`, which runs CFR as a learner until it reaches its goal."""

    kind = "solve"
    summary = "Find a small game's equilibrium with CFR."
    spec_model = SolveSpec
    report_model = SolveReport
    _spots: Sequence[SpotRow] = ()

    def choose_method(self) -> tuple[type[Method], dict[str, Any]]:
        return self.built_in_method("cfr", algorithm=self.spec.algorithm, bits=self.spec.bits, locks=self.spec.lock)

    def ends_small(self, game: Game) -> bool:
        """Tell whether the rivers are left out. A new grid of post-flop solves does so unless told to keep them."""
        if not spot_tree(game):
            if self.spec.no_rivers:
                raise InputError(f"--no-rivers is for postflop; {game.name} has no rivers to leave out")
            return False
        if self.spec.no_rivers is None:
            return len(self.cells) * self.spec.seeds > 1 and not self.spec.continue_
        return self.spec.no_rivers

    def ways_to_save_disk(self) -> list[str]:
        first = self.trials[0]
        is_continued = any(trial.steps_before for trial in self.trials)
        ways = []
        if not first.ends_small:
            ways.append("save less with --no-rivers")
        if first.plan.method.settings["bits"] == 32 and not is_continued:
            ways.append("halve the tables with --bits 16")
        return ways

    def check_resources(self, *, is_recorded: bool) -> str | None:
        notice = super().check_resources(is_recorded=is_recorded)
        if is_recorded and self.trials[0].ends_small and self.spec.no_rivers is None:
            return f"{notice} A grid is saved without its rivers, and cannot be continued; --keep-rivers keeps them."
        return notice

    @property
    def budget(self) -> Budget:
        return Budget.asked(steps=None, minutes=self.spec.minutes)

    def completed(self, plan: Plan, last: Checkpoint | None) -> Plan:
        target = self.spec.target_for(plan.game)
        iterations = self.spec.iterations
        if not (target or iterations or self.spec.minutes):
            target = plan.method.learner_class.default_target(plan.game)
            iterations = DEFAULT_MOST_ITERATIONS
        done = int(last.figures["iterations"].value) if last else 0
        last_iteration = done + iterations if iterations else None
        return replace(plan, goal=Goal(target, last_iteration))

    def _analysis(self) -> Analysis:
        return Analysis(stated_solution(self.trials[0].plan.game, self.trained()))

    def report(self, common: dict[str, Any], best: Checkpoint) -> SolveReport:
        figures = {name: best.figures[name].value for name in ("value", "exploitability", "iterations")}
        is_postflop = spot_tree(self.trials[0].plan.game) is not None
        has_opening = isinstance(self.game, IsPublicTree) and not (is_postflop and len(self.trials) > 1)
        opening = self._analysis().cells(Place(0)) if has_opening else []
        report = SolveReport(**common, **figures, opening=opening)
        if is_postflop:
            self._add_spots(report)
        if is_on_a_grid(self.game):
            report.notes.append(ON_A_GRID)
        if not all(has_value(trial.plan.game) for trial in self.trials):
            report.notes.append(NO_GUARANTEE)
        return report

    def _add_spots(self, report: SolveReport) -> None:
        games = [trial.plan.game for trial in self.trials[:: self.spec.seeds]]
        trees = [solvable(game).public_tree for game in games]
        report.spot = game_text(games[0], varied=self.cells[0] if len(self.cells) > 1 else ())
        report.spots = list(map(SpotRow.of, trees, report.settings))
        self._spots = report.spots
        if report.name and self.trials[0].ends_small and any(tree.streets > 1 for tree in trees):
            report.notes.append(RIVERS_LEFT_OUT)

    def files(self) -> dict[str, str]:
        """Write a small game's strategy. A post-flop one is far too large, so it gets only its table of spots."""
        game = self.trials[0].plan.game
        if self._spots:
            return {"spots.csv": safe_csv(table_of(spot_table(self._spots, game.unit)))}
        is_small = isinstance(game, HasPublicTree) and math.prod(game.public_tree.shape) <= MAX_ARTIFACT_CELLS
        if len(self.trials) > 1 or not is_small:
            return {}
        analysis = self._analysis()
        return {"strategy.csv": strategy_csv(analysis), "strategy.json": strategy_json(game.spec, analysis)}

    def charts(self, report: SolveReport) -> dict[str, "Chart"]:
        from ...charts.policies import policy_charts
        from ...charts.ranges import strategy_charts

        charts = self.curve_charts()
        if len(report.settings) > 1:
            return charts | report.study_charts()
        if report.opening:
            return charts | strategy_charts(self._analysis(), report.units)
        if report.spots:
            return charts
        return charts | policy_charts(self.game, self.trained())
