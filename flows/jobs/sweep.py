"""A sweep: one agent with each setting of a grid, on the same deals against the same opponents."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ...agents.outside.sandbox import SANDBOX_IN_FORCE
from ...agents.registry import split_label, with_arguments
from ...charts.sweep_findings import best_first, cell_name, sweep_sentence
from ...engine.errors import InputError
from ...engine.formatting import with_margin
from ...engine.match import Match
from ...engine.ratings.cells import Cell
from ...engine.ratings.estimate import Estimate, could_be_best
from ...engine.ratings.tally import is_mostly_repeats
from ...infra.tracking.names import interval_metrics
from .grid import Grid, grid_cells
from .inputs import ResolvedInputs
from .job import BotsSpec, Job, Outcome, PlannedTable, Report
from .played_rows import FirstFault, first_faults, played_rows
from .runner import Runner
from .tables_in_play import MAX_DEALS, alone_among, lone_tally, play_tables, warm_up_matches

if TYPE_CHECKING:
    from ...charts.style import Chart

_TIMED_DEALS = 24
"""This many deals of each cell are kept, and so played by the referee, which times the moves."""


class SweepSpec(BotsSpec):
    agent: str
    grid: Grid
    against: str = "random"
    deals: int = Field(2000, ge=2, le=MAX_DEALS)


class SweepReport(Report):
    agent: str
    against: str
    deals: int
    cells: list[Cell]
    faults: list[FirstFault]
    fair_contenders: list[str] | None = None
    """These agents could be the best of those that do not peek. The first release did not work that out."""

    def finding(self) -> str:
        return sweep_sentence(self.cells, self.units, self.fair_contenders)

    def table(self) -> list[dict[str, str]]:
        return [
            {"Setting": cell_name(cell), "Mean": with_margin(cell.mean, cell.ci95, self.shown_scale)}
            for cell in best_first(self.cells)
        ]


def _fair_contenders(cells: Sequence[Cell], means: Sequence[Estimate]) -> list[str]:
    """Compare the cells that do not peek among themselves, since one that does may beat them all."""
    fair = {cell.agent: mean for cell, mean in zip(cells, means, strict=True) if not cell.peeks}
    return list(itertools.compress(fair, could_be_best(list(fair.values())))) if fair else []


class Sweep(Job[SweepSpec, SweepReport]):
    """The job of `sparring sweep`, which has one table for each cell of the grid."""

    kind = "sweep"
    summary = "Try an agent with each setting of a grid."
    spec_model = SweepSpec
    report_model = SweepReport

    def __init__(self, spec: SweepSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        if not spec.grid:
            raise InputError("a sweep needs a grid, such as --grid c=2,20,200")
        if spec.sandbox:
            inputs.note(SANDBOX_IN_FORCE)
        self.cells = grid_cells(spec.grid)
        self.specs = [with_arguments(split_label(spec.agent)[1], cell) for cell in self.cells]
        self.against, opponent_spec = split_label(spec.against)
        agents = [inputs.agent(self.game, text, spec.limits) for text in self.specs]
        opponent = inputs.agent(self.game, opponent_spec, spec.limits)
        lineups = [alone_among(agent, opponent, self.game.seats) for agent in agents]
        self.matches = [Match(self.game, lineup, spec.seed, spec.limits, kept_deals=_TIMED_DEALS) for lineup in lineups]

    @property
    def title(self) -> str:
        return f"{self.spec.agent} by {', '.join(self.cells[0])} against {self.against}"

    def warm_up(self) -> None:
        warm_up_matches(self.matches)

    def tables_played(self) -> list[PlannedTable]:
        return [
            PlannedTable(alone_among(spec, self.against, self.game.seats), match, self.spec.deals)
            for spec, match in zip(self.specs, self.matches, strict=True)
        ]

    def run(self, runner: Runner) -> Outcome[SweepReport]:
        played = play_tables(runner, self.matches, self.spec.deals)
        games = self.spec.deals * self.game.seats
        tallies = [lone_tally(table, self.spec.deals) for table in played]
        means = [tally.mean_of(0, self.game) for tally in tallies]
        best = max(means, key=lambda mean: mean.mean)
        contenders = could_be_best(means)
        cells = [
            Cell(
                agent=self.specs[number],
                parameters=self.cells[number],
                mean=mean.mean,
                ci95=mean.ci95,
                behind=(best - mean).mean,
                behind_ci95=(0.0, 0.0) if mean is best else (best - mean).ci95,
                could_be_best=contenders[number],
                seconds_per_move=played[number].seconds[0] / max(1, played[number].timed_moves[0]),
                faults=played[number].faults[0],
                peeks=self.matches[number].agents[0].peeks,
                distinct_games=tallies[number].distinct_games,
            )
            for number, mean in enumerate(means)
        ]
        labels = [table.labels for table in self.tables_played()]
        report = SweepReport(
            **self.heading(),
            agent=split_label(self.spec.agent)[0],
            against=self.against,
            deals=self.spec.deals,
            cells=cells,
            faults=first_faults(played, labels),
            fair_contenders=_fair_contenders(cells, means),
        )
        if repeating := [tally.counted_games for tally in tallies if is_mostly_repeats(tally.distinct_games, games)]:
            report.notes.append(
                f"In {len(repeating):,} of the cells, at most {max(repeating):,} of the {games:,} games were distinct."
                " Repeats of one result add no certainty."
            )
        return Outcome(report, lambda: {"cells": self._cell_rows(runner, cells), **played_rows(played, labels)})

    def _cell_rows(self, runner: Runner, cells: Sequence[Cell]) -> Iterator[dict[str, Any]]:
        """Give the rows of the cells table. Each has the id of its cell's child run in MLflow, which is made here."""
        shared = {key: value for key, value in self.parameters().items() if key not in ("grid", "workers")}
        for number, cell in enumerate(cells):
            own = {f"agent.{key}": value for key, value in cell.parameters.items()}
            with runner.journal.child(cell.agent, shared | own) as mlflow_run_id:
                figures = cell.model_dump(include={"mean", "behind", "seconds_per_move", "could_be_best", "faults"})
                figures |= interval_metrics(cell.ci95)
                runner.journal.log(mlflow_run_id, {name: float(value) for name, value in figures.items()})
            identity = self.matches[number].agents[0].identity
            about = {"table_id": number, "identity": identity, "mlflow_run_id": mlflow_run_id, "against": self.against}
            yield cell.model_dump() | about

    def metrics(self, report: SweepReport) -> dict[str, float]:
        return {"best_mean": max(cell.mean for cell in report.cells), "cells": len(report.cells)}

    def charts(self, report: SweepReport) -> dict[str, "Chart"]:
        from ...charts.sweeps import sweep_charts

        charts = sweep_charts(report.cells, report.units)
        return dict(itertools.islice(charts.items(), 2 + len(self.cells[0])))  # the first of the heat maps will do
