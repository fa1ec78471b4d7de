"""The charts of any mix of learners, chosen by the panels that their metrics declare."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from ..agents.algorithms.alphazero.metrics import OUTCOMES_PANEL
from ..agents.learning.metrics import EXPLOITABILITY_PANEL, RETURNS_PANEL
from ..infra.checkpoints import Checkpoint
from .axes import ITERATIONS, STEPS, TIME, Axis
from .convergence import convergence_chart, with_variant
from .curve_points import measurements_of, points_of
from .finals import finals_table
from .lines import Band, Line
from .metric_text import PANEL_TITLES, panel_title, shown_panels
from .omissions import omissions
from .outcomes import accuracy_chart, confusion_chart, size_chart
from .panels import exploitability_chart, has_lone_seeds, panel_chart, returns_chart
from .play_style import style_chart
from .style import Chart
from .wording import one_line

_CHART_NAMES = {panel: panel for panel in PANEL_TITLES} | {
    RETURNS_PANEL: "learning_curves",
    OUTCOMES_PANEL: "outcome_accuracy",
}
_DRAWERS = {RETURNS_PANEL: returns_chart, EXPLOITABILITY_PANEL: exploitability_chart, OUTCOMES_PANEL: accuracy_chart}
_LONGEST_PANEL_NAME = 40
_EXPLOITABILITY = "exploitability"

_BANDS = "Bands are 95% intervals: over the tests for one agent, and across the seeds for a study's mean."
_NO_BANDS = "These are single measurements, with no interval."
_EXACT = "Exploitability is worked out exactly, so one agent's has no interval."
_EXACT_BANDS = "Bands are 95% intervals across seeds; one that reaches far below its line is cut off."
_RANGES = "A line is the median of its {seeds} seeds, and its band goes from the lowest seed to the highest."
_OWN_BANDS = "One agent's band is the 95% interval of its tests."
_MEANS = "A line is the mean of its {seeds} seeds."
_SHARED_STRETCH = "A line covers the stretch that all of its seeds do."
_INTERPOLATED = "Seeds are interpolated between their checkpoints."
_LONE_SEEDS = "A mean ends where the first of its seeds does, and thin lines follow the others from there."


class PanelChart(NamedTuple):
    """A panel's chart, with what a page needs to introduce it."""

    name: str
    title: str
    chart: Chart


def panel_charts(curves: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> list[PanelChart]:
    """Draw each panel in these rows of the curves table. A caption names whichever agents its chart lacks."""
    return _panel_charts(measurements_of(curves), lines, axis)


def checkpoint_charts(checkpoint: Checkpoint) -> dict[str, Chart]:
    """Draw a checkpoint's rows of the tables other than `curves`."""
    charts = {}
    if checkpoint.rows.get("confusions"):
        charts["confusions"] = confusion_chart(checkpoint)
    if by_size := size_chart(checkpoint):
        charts["errors_by_size"] = by_size
    if checkpoint.rows.get("styles"):
        charts["style"] = style_chart(checkpoint)
    return charts


def learner_charts(curves: pd.DataFrame, lines: Sequence[Line], checkpoint: Checkpoint) -> dict[str, Chart]:
    """Draw every panel against steps, the returns against time, a solver's convergence, and one checkpoint's rows."""
    measurements = measurements_of(curves)
    by_steps = {panel.name: panel.chart for panel in _panel_charts(measurements, lines, STEPS)}
    charts = {}
    for returns in _panel_charts(measurements[measurements["panel"] == RETURNS_PANEL], lines, TIME):
        charts[returns.name] = by_steps[returns.name]
        charts["learning_by_time"] = returns.chart
    return charts | _convergence(measurements, lines) | by_steps | checkpoint_charts(checkpoint)


def _panel_charts(measurements: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> list[PanelChart]:
    charts = []
    for panel, name in _chart_names(measurements["panel"]).items():
        measured = measurements[measurements["panel"] == panel]
        points = points_of(measured, lines, axis)
        if not points.empty:
            chart = _DRAWERS.get(panel, panel_chart)(points, lines, axis)
            charts.append(PanelChart(name, panel_title(panel), _explained(chart, points, measured, lines, axis)))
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


def _convergence(measurements: pd.DataFrame, lines: Sequence[Line]) -> dict[str, Chart]:
    """Draw the exploitability of the learners that count iterations, if there are any."""
    measured = measurements[measurements["metric"] == _EXPLOITABILITY]
    lines = [with_variant(line) for line in lines]
    points = points_of(measured, lines, ITERATIONS)
    if points.empty:
        return {}
    return {"convergence": _explained(convergence_chart(points, lines), points, measured, lines, ITERATIONS)}


def _explained(
    chart: Chart, points: pd.DataFrame, measurements: pd.DataFrame, lines: Sequence[Line], axis: Axis
) -> Chart:
    """Add to a chart's caption what its bands mean and what it leaves out, and attach its table for print."""
    style = lines[0].style
    has_seeds = (points["seeds"] > 1).any()
    sentences = _band_sentences(points, measurements, style.band)
    if has_seeds and axis.name != STEPS.name:
        sentences.append(_INTERPOLATED)
    if has_seeds and style.is_for_print:
        sentences.append(_SHARED_STRETCH)
    if has_lone_seeds(points):
        sentences.append(_LONE_SEEDS.replace("mean", "median") if style.band == Band.RANGE else _LONE_SEEDS)
    if chart.caption:
        sentences.append(chart.caption)
    return replace(
        chart,
        table=_with_ranges_apart(chart.table) if style.band == Band.RANGE else chart.table,
        caption=" ".join([*sentences, *omissions(measurements, lines, axis)]),
        summary=partial(finals_table, measurements, lines),
        is_of_curves=True,
        quantity=_quantity(points),
    )


def _band_sentences(points: pd.DataFrame, measurements: pd.DataFrame, band: Band) -> list[str]:
    """Say what the bands around these points mean, or why there are none."""
    counts = sorted(set(points["seeds"]) - {1})
    is_exact = (measurements["metric"] == _EXPLOITABILITY).all() and measurements["ci95_low"].isna().all()
    if counts and band != Band.INTERVAL:
        seeds = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        template = _RANGES if band == Band.RANGE else _MEANS
        sentences = [template.format(seeds=seeds)]
        if points.loc[points["seeds"] == 1, "ci95_low"].notna().any():
            sentences.append(_OWN_BANDS)
        return sentences
    if is_exact:
        return [_EXACT, _EXACT_BANDS] if counts else [_EXACT]
    return [_BANDS] if points["ci95_low"].notna().any() else [_NO_BANDS]


def _with_ranges_apart(table: pd.DataFrame) -> pd.DataFrame:
    """Move the range of the seeds into columns of its own, since it is no 95% interval."""
    is_range = table["seeds"] > 1
    return table.assign(
        lowest=table["ci95_low"].where(is_range),
        highest=table["ci95_high"].where(is_range),
        ci95_low=table["ci95_low"].mask(is_range),
        ci95_high=table["ci95_high"].mask(is_range),
    )


def _quantity(points: pd.DataFrame) -> str:
    """Name the metric of these points with its unit, if they have only one."""
    if len(points.drop_duplicates(["metric", "title", "unit", "better"])) > 1:
        return ""
    first = points.iloc[0]
    title = one_line(first["title"])
    if first["panel"] == RETURNS_PANEL and title.startswith("against "):
        title = f"Return {title}"
    return f"{title} ({first['unit']})" if first["unit"] else title
