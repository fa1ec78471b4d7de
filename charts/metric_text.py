"""Declared metrics in words. The terminal, pages and charts say the same."""

import math
from collections.abc import Iterable, Mapping

from ..agents.algorithms.alphazero.metrics import ERRORS_UNIT, OUTCOMES_PANEL
from ..agents.algorithms.cfr.metrics import SOLUTION_PANEL
from ..agents.algorithms.evolution.metrics import PROGRESS_PANEL
from ..agents.algorithms.ppo.metrics import PREDICTION_PANEL
from ..agents.learning.metrics import (
    COUNTERS_PANEL,
    EXPLOITABILITY_PANEL,
    RETURN,
    RETURNS_PANEL,
    TRAINING_PANEL,
    Measurement,
)
from ..engine.formatting import MAX_DECIMALS, errors_text, number_text, with_margin
from ..engine.game import Game, Unit
from .cells import Number
from .wording import one_line

PANEL_TITLES = {
    RETURNS_PANEL: "Returns",
    PROGRESS_PANEL: "Progress",
    EXPLOITABILITY_PANEL: "Exploitability",
    OUTCOMES_PANEL: "Outcome accuracy",
    TRAINING_PANEL: "Training",
    PREDICTION_PANEL: "Prediction",
    SOLUTION_PANEL: "Solution",
}
"""These are the panels of the built-in learners, in the order that they are shown. Any other comes after them."""

_PANELS_OF_RATES = (OUTCOMES_PANEL, PREDICTION_PANEL)
_CUT_DIGITS = 3
_UNBOUNDED = (-math.inf, math.inf)
_SHARES = ("match_share", "clipped_share", "bet_frequency")
_NEVER_NEGATIVE = (
    "exploitability",
    "unlocked_exploitability",
    "value_loss",
    "validation_loss",
    "entropy",
    "promotions",
)
_LOPSIDED_SHARE = 0.01
"""An interval is lopsided if its middle is further from the value than this share of its width."""


def shown_panels(panels: Iterable[str]) -> list[str]:
    """Put these panels in order, each once, and without the counters."""
    present = set(panels) - {COUNTERS_PANEL}
    return [*(panel for panel in PANEL_TITLES if panel in present), *sorted(present - set(PANEL_TITLES))]


def panel_title(panel: str) -> str:
    return PANEL_TITLES.get(panel) or one_line(panel) or "Other metrics"


def shown_scale(declared: str, unit: Unit) -> float:
    """Return the factor from a metric's stored values to its shown ones. Only returns have one."""
    return unit.scale if declared == RETURN else 1.0


def shown_figures(figures: Mapping[str, Measurement]) -> dict[str, Measurement]:
    """Order a checkpoint's figures by their panels, and leave out the counters."""
    panels = shown_panels(figure.panel for figure in figures.values())
    return {name: figure for panel in panels for name, figure in figures.items() if figure.panel == panel}


def unit_text(declared: str, unit: Unit) -> str:
    """Write a metric's declared unit. That of a return is the game's shown unit."""
    return unit.shown if declared == RETURN else one_line(declared)


def bounds_of(metric: str, declared_unit: str, game: Game) -> tuple[float, float]:
    """Return the least and the most that a metric can be, as far as that is known."""
    if metric in _NEVER_NEGATIVE:
        return 0.0, math.inf
    if metric in _SHARES:
        return 0.0, 1.0
    if declared_unit in ("%", ERRORS_UNIT):
        return 0.0, 100.0
    is_test = metric.startswith(("bot/", "champion/")) or metric == "value"
    return (-1.0, 1.0) if is_test and declared_unit == RETURN and game.win_lose else _UNBOUNDED


def figure_cell(metric: str, figure: Measurement, game: Game) -> Number:
    """Write a figure for a table or a sentence. Its interval ends at what is possible."""
    scale = shown_scale(figure.unit, game.unit)
    text = figure_text(figure, game.unit)
    ends = figure.ci95
    least, most = bounds_of(metric, figure.unit, game)
    if ends and least <= figure.value <= most and (ends[0] < least or ends[1] > most):
        ends = max(ends[0], least), min(ends[1], most)
        value, low, high = (
            number_text(number * scale, _CUT_DIGITS, signed=figure.is_return) for number in (figure.value, *ends)
        )
        text = f"{value} ({low} to {high})"
    shown_ends = [end * scale for end in ends] if ends else None
    return Number(text, figure.value * scale, shown_ends)


def figure_text(figure: Measurement, unit: Unit) -> str:
    """Write a figure in its shown unit, with its interval if it has one."""
    scale = shown_scale(figure.unit, unit)
    value = number_text(figure.value * scale, signed=figure.is_return)
    if not figure.ci95 or not all(map(math.isfinite, figure.ci95)):
        return value
    if figure.is_return:
        return with_margin(figure.value, figure.ci95, scale)
    if figure.panel in _PANELS_OF_RATES and _is_out_of_100(figure):
        return errors_text(figure.value, figure.ci95)
    low, high = figure.ci95
    if high - low < 10**-MAX_DECIMALS:
        return f"{value} ± 0"
    if abs((low + high) / 2 - figure.value) > _LOPSIDED_SHARE * (high - low):
        return f"{value} ({number_text(low * scale)} to {number_text(high * scale)})"
    return with_margin(figure.value, figure.ci95, scale).removeprefix("+")


def _is_out_of_100(figure: Measurement) -> bool:
    return figure.value >= 0 and (figure.unit == "%" or "per 100" in figure.unit)


def figure_phrase(figure: Measurement, unit: Unit, text: str = "") -> str:
    """Write a figure for a sentence: `"Exploitability" is 0.25 chips a hand (lower is better)`.

    `text` takes the place of the usual `figure_text`.
    """
    text = text or figure_text(figure, unit)
    phrase = f'"{one_line(figure.title)}" is {text} {unit_text(figure.unit, unit)}'.rstrip()
    return f"{phrase} ({figure.better} is better)" if figure.better else phrase
