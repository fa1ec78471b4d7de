"""The charts of any mix of learners, chosen by the panels that their metrics declare."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ..agents.algorithms.alphazero.metrics import OUTCOMES_PANEL
from ..agents.learning.metrics import EXPLOITABILITY_PANEL, RETURNS_PANEL
from ..engine.game import Unit
from .axes import ITERATIONS, STEPS, TIME, Axis
from .convergence import convergence_chart
from .learning import lines_of, measurements_of
from .metric_text import PANEL_TITLES, panel_title, shown_panels
from .omissions import omissions
from .outcomes import accuracy_chart, confusion_chart
from .panels import exploitability_chart, panel_chart, returns_chart
from .play_style import style_chart
from .style import PALETTE, Chart, captioned

Rows = Mapping[str, Sequence[Mapping[str, Any]]]
"""One checkpoint's rows of the tables other than `curves`, by table."""

_CHART_NAMES = {panel: panel for panel in PANEL_TITLES} | {
    RETURNS_PANEL: "learning_curves",
    OUTCOMES_PANEL: "outcome_accuracy",
}
_DRAWERS = {RETURNS_PANEL: returns_chart, EXPLOITABILITY_PANEL: exploitability_chart, OUTCOMES_PANEL: accuracy_chart}
_LONGEST_PANEL_NAME = 40
_EXPLOITABILITY = "exploitability"

_BANDS = "Bands are 95% intervals: over the tests for one agent, and across seeds for several with the same settings."
_NO_BANDS = "These are single measurements, with no interval."
_EXACT = "Exploitability is worked out exactly, so one agent's has no interval."
_EXACT_BANDS = "Bands are 95% intervals across seeds; one that reaches far below its line is cut off."
_INTERPOLATED = "Seeds are interpolated between their checkpoints, as far as all of them got."


class PanelChart(NamedTuple):
    """A panel's chart, with what a page needs to introduce it."""

    name: str
    title: str
    chart: Chart


def panel_charts(curves: pd.DataFrame, unit: Unit, axis: Axis, names: Sequence[str] = ()) -> list[PanelChart]:
    """Draw each panel in these rows of the curves table. A caption names whichever of `names` its chart lacks."""
    return _panel_charts(measurements_of(curves), unit, axis, names or _names_in(curves))


def checkpoint_charts(rows: Rows) -> dict[str, Chart]:
    charts = {}
    if rows.get("confusions"):
        charts["confusions"] = captioned(confusion_chart(pd.DataFrame(rows["confusions"])), "Counts of test positions.")
    if rows.get("styles"):
        charts["style"] = captioned(style_chart(pd.DataFrame(rows["styles"])), "At a table of its own copies.")
    return charts


def learner_charts(curves: pd.DataFrame, rows: Rows, unit: Unit, names: Sequence[str] = ()) -> dict[str, Chart]:
    """Draw every panel against steps, the returns against time, a solver's convergence, and one checkpoint's rows."""
    measurements = measurements_of(curves)
    names = names or _names_in(curves)
    by_steps = {panel.name: panel.chart for panel in _panel_charts(measurements, unit, STEPS, names)}
    charts = {}
    for returns in _panel_charts(measurements[measurements["panel"] == RETURNS_PANEL], unit, TIME, names):
        charts[returns.name] = by_steps[returns.name]
        charts["learning_by_time"] = returns.chart
    return charts | _convergence(measurements, unit, names) | by_steps | checkpoint_charts(rows)


def _names_in(curves: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(curves.get("name", [])))


def _panel_charts(measurements: pd.DataFrame, unit: Unit, axis: Axis, names: Sequence[str]) -> list[PanelChart]:
    all_lines = lines_of(measurements, axis)
    colours = dict(zip(sorted(set(all_lines["line"])), itertools.cycle(PALETTE)))
    charts = []
    for panel, name in _chart_names(measurements["panel"]).items():
        lines = all_lines[all_lines["panel"] == panel]
        if not lines.empty:
            chart = _DRAWERS.get(panel, panel_chart)(lines, unit, axis, colours)
            caption = _caption(lines, measurements[measurements["panel"] == panel], axis, names)
            charts.append(PanelChart(name, panel_title(panel), captioned(chart, caption)))
    return charts


def _chart_names(panels: Iterable[str]) -> dict[str, str]:
    """Name each panel's chart. A user's panel gets a name that is safe for a file, and that no other chart has."""
    names: dict[str, str] = {}
    for panel in shown_panels(panels):
        words = re.findall(r"[a-z0-9]+", panel.lower()[:_LONGEST_PANEL_NAME])
        stem = _CHART_NAMES.get(panel) or "_".join(["panel", *words])
        candidates = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        names[panel] = next(name for name in candidates if name not in names.values())
    return names


def _convergence(measurements: pd.DataFrame, unit: Unit, names: Sequence[str]) -> dict[str, Chart]:
    """Draw the exploitability of the learners that count iterations, if there are any."""
    measured = measurements[measurements["metric"] == _EXPLOITABILITY]
    lines = lines_of(measured, ITERATIONS)
    if lines.empty:
        return {}
    return {"convergence": captioned(convergence_chart(lines, unit), _caption(lines, measured, ITERATIONS, names))}


def _caption(lines: pd.DataFrame, measurements: pd.DataFrame, axis: Axis, names: Sequence[str]) -> str:
    has_seeds = (lines["seeds"] > 1).any()
    if (measurements["metric"] == _EXPLOITABILITY).all() and measurements["ci95_low"].isna().all():
        sentences = [_EXACT, _EXACT_BANDS] if has_seeds else [_EXACT]
    elif lines["ci95_low"].notna().any():
        sentences = [_BANDS]
    else:
        sentences = [_NO_BANDS]
    if has_seeds and axis != STEPS:
        sentences.append(_INTERPOLATED)
    return " ".join([*sentences, *omissions(measurements, names, axis)])
