"""A panel of declared metrics as one chart, with a plot for each metric."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.learning.metrics import RETURN
from ..engine.game import Unit
from .axes import SECONDS_A_MINUTE, Axis
from .learning import FIGURES
from .metric_text import one_line, unit_text
from .style import GREY, NUMBER_FORMAT, WIDTH, VegaChart

_DRAWN_COLUMNS = ["line", "metric", "step", "seconds", *FIGURES, "panel", "minutes", "unit", "samples", "better"]
_PLOTS_A_ROW = 3
_PLOT_WIDTH = 210
_PLOT_HEIGHT = 160
_LONE_PLOT_HEIGHT = 260
_HEADING_LETTERS = 36
_LONGEST_AXIS_TITLE = 28
_LEGEND_COLUMNS = 3
_MOST_MARKED_POINTS = 14
_BAND_OPACITY = 0.25
_LEAST_LOGARITHMIC_VALUE = 1e-12
_FOOT_SHARE = 0.5
"""A logarithmic axis has no zero, so a band ends at this share of the least value drawn."""


def drawn_rows(lines: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Put rows of `lines_with_bands` into their shown units, and give each the heading of its plot.

    This is the chart's data as it is exported, in which the column `panel` holds the metric's title.
    """
    rows = lines.assign(
        panel=lines["title"].map(one_line),
        minutes=lines["seconds"] / SECONDS_A_MINUTE,
        unit=[unit_text(declared, unit) for declared in lines["unit"]],
    )
    rows.loc[lines["unit"] == RETURN, FIGURES] *= unit.scale
    shares_title = rows.groupby("panel")["metric"].transform("nunique") > 1
    rows.loc[shares_title, "panel"] += " (" + rows.loc[shares_title, "metric"].map(one_line) + ")"
    is_unit_on_axis = bool(shared_unit(rows))
    plots = list(zip(rows["panel"], rows["unit"], rows["better"], strict=True))
    headings = {
        (title, shown, better): _heading(title, "" if is_unit_on_axis else shown, better)
        for title, shown, better in set(plots)
    }
    return rows[_DRAWN_COLUMNS].assign(heading=[headings[plot] for plot in plots])


def _heading(title: str, unit: str, better: str) -> str:
    notes = [unit] if unit else []
    if better:
        notes.append(f"{better} is better")
    return "\n".join([*textwrap.wrap(title, _HEADING_LETTERS), *textwrap.wrap(", ".join(notes), _HEADING_LETTERS)])


def shared_unit(rows: pd.DataFrame) -> str | None:
    """Find the unit of all these rows, if they have the same one and it fits beside an axis."""
    units = set(rows["unit"])
    unit = units.pop() if len(units) == 1 else ""
    return unit if 0 < len(unit) <= _LONGEST_AXIS_TITLE else None


def value_axis(rows: pd.DataFrame) -> alt.Y:
    return alt.Y("value:Q", title=shared_unit(rows))


def logarithmic_axis(field: str, title: str | None) -> alt.Y:
    return alt.Y(f"{field}:Q", title=title, scale=alt.Scale(type="log"), axis=alt.Axis(format=",~r", tickCount=6))


def band_foot(values: pd.Series) -> float:
    """Give the height at which bands are cut off on a logarithmic axis."""
    return float(_FOOT_SHARE * values.min())


def line_colours(field: str, labels: pd.Series, colours: Mapping[str, str]) -> alt.Color:
    drawn = sorted(set(labels))
    scale = alt.Scale(domain=drawn, range=[colours[label] for label in drawn])
    legend = alt.Legend(orient="top", labelLimit=260, symbolOpacity=1, columns=_LEGEND_COLUMNS)
    return alt.Color(f"{field}:N", title=None, scale=scale, legend=legend)


def curve_layers(
    rows: pd.DataFrame, x: alt.X, y: alt.Y, colours: Mapping[str, str], foot: float | None = None
) -> list[alt.Chart]:
    """Make the bands, lines and points for `drawn_rows`. A line of one point gets a bar in place of its band."""
    base = (
        alt.Chart()
        .transform_filter("isValid(datum.value)")
        .transform_joinaggregate(points="count()", groupby=["line", "heading"])
        .encode(x=x, color=line_colours("line", rows["line"], colours))
    )
    low = "datum.ci95_low" if foot is None else f"max(datum.ci95_low, {foot!r})"
    intervals = (
        base.transform_filter("isValid(datum.ci95_low)")
        .transform_calculate(low=low)
        .encode(y=alt.Y("low:Q", title=shared_unit(rows)), y2="ci95_high:Q")
    )
    numbers = [alt.Tooltip(f"{name}:Q", format=NUMBER_FORMAT) for name in ("step", "seconds", *FIGURES)]
    values = base.encode(y=y, tooltip=[alt.Tooltip("line:N"), *numbers])
    return [
        intervals.mark_area(opacity=_BAND_OPACITY),
        intervals.transform_filter("datum.points == 1").mark_rule(),
        values.mark_line(),
        values.transform_filter(f"datum.points <= {_MOST_MARKED_POINTS}").mark_circle(opacity=1),
    ]


def in_plots(layers: Sequence[alt.Chart], rows: pd.DataFrame, own_scales: str, height: int = _PLOT_HEIGHT) -> VegaChart:
    """Repeat the layers for each heading. `own_scales` names the axes that the plots do not share."""
    headings = list(dict.fromkeys(rows["heading"]))
    plot = alt.layer(*layers, data=rows)
    if len(headings) == 1:
        plot = plot.properties(width=WIDTH, height=_LONE_PLOT_HEIGHT)
    else:
        plot = plot.properties(width=_PLOT_WIDTH, height=height)
    header = alt.Header(labelFontSize=13, labelExpr=r"split(datum.value, '\n')")
    facet = alt.Facet("heading:N", title=None, sort=headings, header=header)
    plots = plot.facet(facet, columns=min(_PLOTS_A_ROW, len(headings)))
    independent: dict[str, Any] = dict.fromkeys(own_scales, "independent")
    chart: VegaChart = plots.resolve_scale(**independent)
    return chart


def panel_chart(lines: pd.DataFrame, unit: Unit, axis: Axis, colours: Mapping[str, str]) -> VegaChart:
    """Draw any panel, from its rows of `lines_with_bands`."""
    rows = drawn_rows(lines, unit)
    return in_plots(curve_layers(rows, axis.encoding(rows), value_axis(rows), colours), rows, own_scales="xy")


def returns_chart(lines: pd.DataFrame, unit: Unit, axis: Axis, colours: Mapping[str, str]) -> VegaChart:
    """Draw the returns panel, in which zero is marked."""
    rows = drawn_rows(lines, unit).sort_values("panel", kind="stable")
    zero = alt.Chart().mark_rule(color=GREY, strokeDash=[4, 4]).encode(y=alt.datum(0))
    layers = curve_layers(rows, axis.encoding(rows), value_axis(rows), colours)
    return in_plots([zero, *layers], rows, own_scales="xy")


def exploitability_chart(lines: pd.DataFrame, unit: Unit, axis: Axis, colours: Mapping[str, str]) -> VegaChart:
    """Draw the exploitability panel. It spans orders of magnitude, so it is logarithmic unless a learner is at 0."""
    rows = drawn_rows(lines, unit)
    if rows["value"].min() < _LEAST_LOGARITHMIC_VALUE:
        return panel_chart(lines, unit, axis, colours)
    x = axis.encoding(rows, may_be_logarithmic=True)
    y = logarithmic_axis("value", shared_unit(rows))
    return in_plots(curve_layers(rows, x, y, colours, band_foot(rows["value"])), rows, own_scales="xy")
