"""A panel of declared metrics as one chart, with a plot for each metric and unit."""

import textwrap
from collections.abc import Sequence
from typing import Any, cast

import altair as alt
import pandas as pd

from .axes import SECONDS_A_MINUTE, Axis
from .curve_points import FIGURES
from .lines import Band, Line
from .style import ANY_WIDTH, GREY, PALETTE, WIDTH, Chart, VegaChart, number_tooltips
from .wording import one_line

RELEASED_COLUMNS = ["line", "metric", "step", "seconds", *FIGURES, "panel"]
TABLE_COLUMNS = [*RELEASED_COLUMNS, "minutes", "unit", "samples", "better", "seeds"]
"""In a download, the column `panel` holds the metric's title."""

_DRAWN_COLUMNS = ["line", "band", "heading", "step", "seconds", *FIGURES]
_PLOTS_A_ROW = 3
_PLOT_WIDTH = 210
_PLOT_HEIGHT = 160
_LONE_PLOT_HEIGHT = 260
_HEADING_LETTERS = 36
_LONGEST_AXIS_TITLE = 28
_LEGEND_COLUMNS = 3
_LEGEND_LABEL_WIDTH = 300
_LEGEND_SYMBOL_SIZE = 110
_MOST_MARKED_POINTS = 14
_PRINTED_MARKS_ACROSS = 9
_PRINTED_MARK_SIZE = 36
_BAND_OPACITY = 0.25
_CROWDED_BAND_OPACITY = 0.08
_SEED_WIDTH = 0.75
_LEAST_LOGARITHMIC_VALUE = 1e-12
_FOOT_SHARE = 0.5
"""A logarithmic axis has no zero, so a band ends at this share of the least value drawn."""


def drawn_rows(points: pd.DataFrame) -> pd.DataFrame:
    """Add the heading of its plot to each row of `points_of`. Rows in different units never get the same one."""
    rows = points.assign(panel=points["title"].map(one_line), minutes=points["seconds"] / SECONDS_A_MINUTE)
    shares_title = rows.groupby("panel")["metric"].transform("nunique") > 1
    rows.loc[shares_title, "panel"] += " (" + rows.loc[shares_title, "metric"].map(one_line) + ")"
    is_unit_on_axis = bool(shared_unit(rows))
    plots = list(zip(rows["panel"], rows["unit"], rows["better"], strict=True))
    headings = {
        (title, shown, better): _heading(title, "" if is_unit_on_axis else shown, better)
        for title, shown, better in set(plots)
    }
    return rows.assign(heading=[headings[plot] for plot in plots])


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


def _channel(rows: pd.DataFrame, lines: Sequence[Line], feature: str) -> dict[str, Any]:
    """Return the arguments of the channel that shows this feature of each line's look."""
    labels = set(rows["band"])
    values = {line.label: getattr(line.look, feature) for line in lines if line.label in labels}
    legend = alt.Legend(
        orient="top",
        columns=_LEGEND_COLUMNS,
        labelLimit=_LEGEND_LABEL_WIDTH,
        rowPadding=2,
        symbolLimit=0,
        symbolOpacity=1,
        symbolSize=_PRINTED_MARK_SIZE if lines[0].style.is_for_print else _LEGEND_SYMBOL_SIZE,
        symbolStrokeWidth=0,
    )
    scale = alt.Scale(domain=list(values), range=list(values.values()))
    return {"shorthand": "band:N", "title": None, "scale": scale, "legend": legend}


def line_colours(rows: pd.DataFrame, lines: Sequence[Line]) -> alt.Color:
    """Return the channel that colours each line, with a legend of those that are in these rows."""
    return alt.Color(**_channel(rows, lines, "colour"))


def curve_layers(rows: pd.DataFrame, lines: Sequence[Line], x: alt.X, is_logarithmic: bool = False) -> list[alt.Chart]:
    """Make the bands, lines and points for `drawn_rows`. A line of one point gets a bar in place of its band.

    Where colours repeat, dashes and shapes tell the lines apart, and even a long line ends in its shape.
    """
    colour = line_colours(rows, lines)
    strokes: dict[str, Any] = {"color": colour}
    points: dict[str, Any] = {"color": colour}
    is_marked = f"datum.points <= {_MOST_MARKED_POINTS}"
    is_crowded = len(lines) > len(PALETTE)
    if is_crowded:
        strokes["strokeDash"] = alt.StrokeDash(**_channel(rows, lines, "dash"))
        points["shape"] = alt.Shape(**_channel(rows, lines, "shape"))
        is_marked += " || datum.step == datum.last_step"
    x_channel = cast(dict[str, Any], x.to_dict())
    is_for_print = lines[0].style.is_for_print
    if is_for_print:
        points["shape"] = alt.Shape(**_channel(rows, lines, "shape"))

    base = (
        alt.Chart()
        .transform_filter("isValid(datum.value)")
        .transform_joinaggregate(points="count()", last_step="max(step)", groupby=["line", "heading"])
        .encode(x=x)
    )
    y = alt.Y("value:Q", title=shared_unit(rows))
    low = "datum.ci95_low"
    if is_logarithmic:
        base = base.transform_joinaggregate(least="min(value)", groupby=["heading"])
        y = y.scale(type="log").axis(format=",~r", tickCount=6)
        low = f"max(datum.ci95_low, {_FOOT_SHARE} * datum.least)"
        if lines[0].style.band == Band.RANGE:
            low = f"datum.ci95_low >= {_LEAST_LOGARITHMIC_VALUE} ? datum.ci95_low : {low}"
    intervals = (
        base.transform_filter("isValid(datum.ci95_low) && datum.line == datum.band")
        .transform_calculate(low=low)
        .encode(y=alt.Y("low:Q", title=shared_unit(rows)), y2="ci95_high:Q", color=colour)
    )
    places = dict.fromkeys(["step", "seconds", x.shorthand.removesuffix(":Q")])
    numbers = number_tooltips(*places, *FIGURES)
    values = base.encode(y=y, tooltip=[alt.Tooltip("line:N"), *numbers])
    means = values.transform_filter("datum.line == datum.band")

    layers = []
    if rows["ci95_low"].notna().any():
        layers.append(intervals.mark_area(opacity=_CROWDED_BAND_OPACITY if is_crowded else _BAND_OPACITY))
        layers.append(intervals.transform_filter("datum.points == 1").mark_rule())
    if has_lone_seeds(rows):
        seeds = values.transform_filter("datum.line != datum.band")
        layers.append(seeds.mark_line(strokeWidth=_SEED_WIDTH).encode(**strokes, detail="line:N"))
    layers.append(means.mark_line().encode(**strokes))
    if is_for_print:
        marks = _evenly_spaced(means, x_channel).mark_point(filled=True, opacity=1, size=_PRINTED_MARK_SIZE)
    else:
        marks = means.transform_filter(is_marked).mark_point(filled=True, opacity=1)
    layers.append(marks.encode(**points))
    return _clipped(layers) if "domain" in x_channel["scale"] else layers


def _evenly_spaced(points: alt.Chart, x_channel: dict[str, Any]) -> alt.Chart:
    """Cut the axis into equal stretches, and keep each line's last point in each."""
    scale = x_channel["scale"]
    place = "log({})" if scale["type"] == "log" else "{}"
    column = x_channel["field"]
    ends = scale.get("domain", ("datum.leftmost", "datum.rightmost"))
    low, high = (place.format(end) for end in ends)
    here = place.format(f"datum.{column}")
    share = f"({here} - ({low})) / (({high}) - ({low}) || 1)"
    return (
        points.transform_joinaggregate(leftmost=f"min({column})", rightmost=f"max({column})", groupby=["heading"])
        .transform_calculate(stretch=f"ceil({_PRINTED_MARKS_ACROSS} * {share})")
        .transform_joinaggregate(last_place=f"max({column})", groupby=["line", "heading", "stretch"])
        .transform_filter(f"datum.{column} == datum.last_place")
    )


def _clipped(layers: list[alt.Chart]) -> list[alt.Chart]:
    """Cut off what lies beyond the limits of the axes."""
    for layer in layers:
        mark = layer.mark if isinstance(layer.mark, alt.MarkDef) else alt.MarkDef(layer.mark)
        mark.clip = True
        layer.mark = mark
    return layers


def has_lone_seeds(points: pd.DataFrame) -> bool:
    """Tell whether any seed goes on beyond the end of its band."""
    return bool((points["line"].notna() & (points["line"] != points["band"])).any())


def in_plots(
    layers: Sequence[alt.Chart],
    rows: pd.DataFrame,
    columns: Sequence[str],
    own_scales: str = "xy",
    height: int = _PLOT_HEIGHT,
) -> VegaChart:
    """Repeat the layers for each heading. They draw from the usual columns and from these.

    `own_scales` names the axes that the plots do not share.
    """
    headings = list(dict.fromkeys(rows["heading"]))
    plot = alt.layer(*layers, data=rows[list(dict.fromkeys([*_DRAWN_COLUMNS, *columns]))])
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


def _chart(layers: Sequence[alt.Chart], rows: pd.DataFrame, axis: Axis) -> Chart:
    table = rows[TABLE_COLUMNS].reset_index(drop=True)
    return Chart(in_plots(layers, rows, [axis.drawn_column(rows)]), table, plot_widths=ANY_WIDTH)


def panel_chart(points: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> Chart:
    """Draw any panel, from its rows of `points_of`."""
    rows = drawn_rows(points)
    return _chart(curve_layers(rows, lines, axis.encoding(rows)), rows, axis)


def returns_chart(points: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> Chart:
    """Draw the returns panel, in which zero is marked."""
    rows = drawn_rows(points).sort_values(["unit", "panel"], kind="stable")
    zero = alt.Chart().transform_aggregate(rows="count()").mark_rule(color=GREY, strokeDash=[4, 4])
    zero = zero.encode(y=alt.datum(0, axis={"grid": True}))
    return _chart([zero, *curve_layers(rows, lines, axis.encoding(rows))], rows, axis)


def exploitability_chart(points: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> Chart:
    """Draw the exploitability panel. It spans orders of magnitude, so it is logarithmic unless a learner is at 0."""
    rows = drawn_rows(points)
    is_logarithmic = bool(rows["value"].min() >= _LEAST_LOGARITHMIC_VALUE)
    if is_logarithmic:
        axis = axis.logarithmic_if_wide(rows)
    return _chart(curve_layers(rows, lines, axis.encoding(rows), is_logarithmic), rows, axis)
