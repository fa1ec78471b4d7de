"""Which way each saved agent is going: against its panel if it has one, and otherwise in its own training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..agents.learning.metrics import EXPLOITABILITY_PANEL, Measurement
from ..charts.cells import Number, return_cell
from ..charts.findings import change_words
from ..charts.metric_text import figure_cell, shown_figures, shown_scale, unit_text
from ..charts.wording import one_line
from ..engine.game import Game, Unit
from ..infra.checkpoints import Checkpoint, CheckpointStore
from ..infra.history import HistoryFolder, HistoryPoint

_POINTS = 12


class Trend(NamedTuple):
    """The course of one measure of an agent, with its latest figure and its change in words."""

    measure: str
    values: list[float]
    """These are in the shown unit, and in the order of the checkpoints."""
    latest: Number
    change: str


def trend_of(store: CheckpointStore, latest: Checkpoint, game: Game) -> Trend | None:
    """Find an agent's trend. It is None if none of its metrics says which way is better."""
    folder = HistoryFolder(store)
    scale = folder.scale()
    points = folder.points(scale) if scale else []
    return _against_panel(points, latest.step, game.unit) if len(points) > 1 else _in_training(store, latest, game)


def _against_panel(points: Sequence[HistoryPoint], latest_step: int, unit: Unit) -> Trend:
    last = points[-1]
    change = f"{change_words(last)} since checkpoint {points[-2].step:,}"
    measure = "Against its panel" if last.step == latest_step else f"Against its panel, at checkpoint {last.step:,}"
    values = [point.mean * unit.scale for point in points[-_POINTS:]]
    return Trend(measure, values, return_cell(last.mean, last.ci95, unit), change)


def _in_training(store: CheckpointStore, latest: Checkpoint, game: Game) -> Trend | None:
    """Follow one metric that has a better direction: the exploitability, or else the first that has an interval."""
    figures = {name: figure for name, figure in shown_figures(latest.figures).items() if figure.better}
    if not figures:
        return None
    metric = min(figures, key=lambda name: (figures[name].panel != EXPLOITABILITY_PANEL, not figures[name].ci95))
    steps = np.unique(np.linspace(1, latest.step, _POINTS).round().astype(int)).tolist()
    measured = {each.step: each.figures[metric] for each in store.described(steps) if metric in each.figures}
    last = figures[metric]
    scale = shown_scale(last.unit, game.unit)
    cell = figure_cell(metric, last, game)
    cell.unit = unit_text(last.unit, game.unit)
    first_step = min(measured)
    change = ""
    if first_step < latest.step:
        change = f"{_change(measured[first_step], last)} since checkpoint {first_step:,}"
    return Trend(one_line(last.title), [figure.value * scale for figure in measured.values()], cell, change)


def _change(first: Measurement, last: Measurement) -> str:
    """Say how a metric has changed.

    Two intervals that overlap show no change. A figure without one, unless it is exact, is only higher or lower.
    """
    is_higher = last.value > first.value
    verdict = "better" if is_higher == (last.better == "higher") else "worse"
    if first.ci95 and last.ci95:
        overlap = last.ci95[0] <= first.ci95[1] and first.ci95[0] <= last.ci95[1]
        return "no clear change" if overlap else verdict
    if last.value == first.value:
        return "no change"
    if last.panel == EXPLOITABILITY_PANEL:
        return verdict
    return "higher" if is_higher else "lower"
