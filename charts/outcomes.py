"""Charts of outcome accuracy."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.algorithms.alphazero.metrics import ERRORS_UNIT, TESTED_SIMULATIONS, by_size, search_title
from ..infra.checkpoints import Checkpoint
from .axes import Axis
from .lines import Line
from .panels import RELEASED_COLUMNS, TABLE_COLUMNS, curve_layers, drawn_rows, in_plots, line_colours, shared_unit
from .style import ANY_WIDTH, FIT_WIDTH, GREY, INK, PALETTE, WIDTH, Chart, in_panels, number_tooltips

UNTRAINED = {f"errors/{count}": f"untrained/{count}" for count in TESTED_SIMULATIONS}
"""This names the untrained network's metric for each error rate. The largest search comes first."""

_COMMONEST = "commonest"
_OUTCOMES = ["next", "previous", "up", "down"]
_ACCURACY_COLUMNS = list(dict.fromkeys([*RELEASED_COLUMNS, "baseline", "level", *TABLE_COLUMNS]))
_BASELINES = (
    "Each line's baselines are in its colour: dotted for its untrained network, and dashed for always guessing the"
    " commonest outcome. One that all lines share is grey."
)
_UNTRAINED_LABEL = "untrained"
_COMMONEST_LABEL = "the commonest outcome"
_DASHES = {_UNTRAINED_LABEL: [2, 2], _COMMONEST_LABEL: [8, 4]}
_LABEL_PLACES: dict[str, dict[str, Any]] = {
    _UNTRAINED_LABEL: {"x": "width", "align": "right"},
    _COMMONEST_LABEL: {"x": 4, "align": "left"},
}
_PLOT_HEIGHT = 240
_BAND_OPACITY = 0.2
_SIZE_COLUMNS = ["nodes", "simulations", "errors", "ci95_low", "ci95_high"]
_MATRIX_WIDTH = 210
_MATRIX_ROW_HEIGHT = 36
_RIGHT_COLOUR = "#bcdcf0"
_WRONG_COLOUR = "#f6c9a8"


def accuracy_chart(points: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> Chart:
    """Draw the outcomes panel. An error rate's baselines are level rules in its plot, not plots of their own."""
    baselines = _baselines(points)
    curves = drawn_rows(points[~points["metric"].isin(baselines["source"])])
    largest_first = {metric: place for place, metric in enumerate(UNTRAINED)}
    curves = curves.sort_values("metric", key=lambda metrics: metrics.map(largest_first), kind="stable")
    plots = curves[["band", "metric", "panel", "heading", "unit"]].drop_duplicates()
    baselines = baselines.merge(plots, on=["band", "metric"])
    baselines = baselines.assign(line=baselines["band"], metric=baselines["source"])
    rows = pd.concat([curves, baselines], ignore_index=True)

    layers = curve_layers(curves, lines, axis.encoding(curves))
    for label in dict.fromkeys(baselines["baseline"]):
        layers += _baseline_layers(label, line_colours(curves, lines))
    own_scales = "" if shared_unit(curves) else "y"
    columns = [axis.drawn_column(curves), "baseline", "level"]
    vega = in_plots(layers, rows, columns, own_scales=own_scales, height=_PLOT_HEIGHT)
    caption = _BASELINES if baselines["line"].nunique() > 1 else ""
    return Chart(vega, rows[_ACCURACY_COLUMNS], caption, plot_widths=ANY_WIDTH)


def _baselines(points: pd.DataFrame) -> pd.DataFrame:
    """List each line's own baselines for each error rate. `source` is the metric that a level comes from."""
    levels = points[points["line"] == points["band"]].groupby(["band", "metric"])["value"].last()
    rows = [
        (band, metric, label, source, levels[band, source])
        for band in dict.fromkeys(points["band"])
        for metric, untrained in UNTRAINED.items()
        for label, source in ((_UNTRAINED_LABEL, untrained), (_COMMONEST_LABEL, _COMMONEST))
        if (band, metric) in levels and (band, source) in levels
    ]
    return pd.DataFrame(rows, columns=["band", "metric", "baseline", "source", "level"]).astype({"level": float})


def _baseline_layers(label: str, colour: alt.Color) -> list[alt.Chart]:
    """Draw one kind of baseline: a rule for each line, or one for all if they agree, and a label on the highest."""
    dash = _DASHES[label]
    levels = alt.Chart().transform_filter(alt.datum.baseline == label)
    levels = levels.transform_joinaggregate(lowest="min(level)", highest="max(level)", groupby=["heading"])
    own = levels.transform_filter("datum.lowest < datum.highest").mark_rule(strokeDash=dash)
    highest = levels.transform_aggregate(level="max(level)", lowest="min(level)", groupby=["heading"])
    shared = highest.transform_filter("datum.lowest == datum.level").mark_rule(color=GREY, strokeDash=dash)
    text = highest.mark_text(text=label, baseline="bottom", dy=-2, color=GREY, fontSize=11, **_LABEL_PLACES[label])
    return [own.encode(y="level:Q", color=colour), shared.encode(y="level:Q"), text.encode(y="level:Q")]


def size_chart(checkpoint: Checkpoint) -> Chart | None:
    """Draw a checkpoint's errors against the size of the position, if it was tested at several."""
    families = {by_size(count): count for count in TESTED_SIMULATIONS}
    rows = []
    for name, figure in checkpoint.figures.items():
        family, _, nodes = name.partition("/")
        if family in families and nodes.isdecimal() and figure.ci95:
            rows.append((int(nodes), families[family], figure.value, *figure.ci95))
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=_SIZE_COLUMNS)
    searches = alt.Scale(domain=[search_title(count) for count in TESTED_SIMULATIONS], range=PALETTE)
    legend = alt.Legend(orient="bottom", symbolOpacity=1)
    base = alt.Chart().encode(
        x=alt.X("nodes:O", title="Nodes in the position", axis=alt.Axis(labelAngle=0)),
        color=alt.Color("search:N", title=None, scale=searches, legend=legend),
    )
    title = ERRORS_UNIT.capitalize()
    tooltip = number_tooltips(*_SIZE_COLUMNS)
    bands = base.mark_area(opacity=_BAND_OPACITY).encode(y=alt.Y("ci95_low:Q", title=title, stack=None), y2="ci95_high")
    lines = base.mark_line().encode(y=alt.Y("errors:Q", title=title))
    points = base.mark_circle(opacity=1, size=50).encode(y=alt.Y("errors:Q", title=title), tooltip=tooltip)
    data = table.assign(search=table["simulations"].map(search_title))
    vega = alt.layer(bands, lines, points, data=data).properties(width=WIDTH, height=_PLOT_HEIGHT, autosize=FIT_WIDTH)
    caption = (
        f"Errors by the size of the position, for @{checkpoint.name} at checkpoint {checkpoint.step:,}."
        " Bands are 95% intervals over the test positions."
    )
    return Chart(vega, table.assign(agent=f"@{checkpoint.name}", checkpoint=checkpoint.step), caption)


def confusion_chart(checkpoint: Checkpoint) -> Chart:
    """Draw a checkpoint's predictions against the truth, with a matrix for each number of simulations."""
    counts = pd.DataFrame(checkpoint.rows["confusions"])[["simulations", "truth", "prediction", "positions"]]
    data = counts.assign(panel=counts["simulations"].map(search_title), right=counts["truth"] == counts["prediction"])
    outcomes = {*counts["truth"], *counts["prediction"]}
    order = alt.Scale(domain=_OUTCOMES if outcomes <= set(_OUTCOMES) else sorted(outcomes))
    base = alt.Chart().encode(
        x=alt.X("prediction:N", title="Predicted", scale=order, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("truth:N", title="True", scale=order),
    )
    shade = alt.when(alt.datum.right).then(alt.value(_RIGHT_COLOUR)).otherwise(alt.value(_WRONG_COLOUR))
    cells = base.mark_rect(stroke="white").encode(color=shade)
    numbers = base.mark_text(color=INK).encode(text="positions:Q")
    matrix = alt.layer(cells, numbers, data=data).properties(width=_MATRIX_WIDTH, height=alt.Step(_MATRIX_ROW_HEIGHT))
    titles = [search_title(count) for count in sorted(set(counts["simulations"]), reverse=True)]
    table = counts.assign(agent=f"@{checkpoint.name}", checkpoint=checkpoint.step)
    caption = f"Counts of test positions, for @{checkpoint.name} at checkpoint {checkpoint.step:,}."
    return Chart(in_panels(matrix, titles), table, caption, plot_widths=ANY_WIDTH)
