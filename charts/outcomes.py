"""Charts of outcome accuracy."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from ..agents.algorithms.alphazero.metrics import TESTED_SIMULATIONS, search_title
from ..engine.game import Unit
from .axes import Axis
from .panels import curve_layers, drawn_rows, in_plots, shared_unit, value_axis
from .style import GREY, VegaChart, in_panels

UNTRAINED = {f"errors/{count}": f"untrained/{count}" for count in TESTED_SIMULATIONS}
"""For each error rate, the metric that holds the untrained network's. The largest search comes first."""

_COMMONEST = "commonest"
_OUTCOMES = ["next", "previous", "up", "down"]
_ACCURACY_COLUMNS = [
    "line",
    "metric",
    "step",
    "seconds",
    "value",
    "ci95_low",
    "ci95_high",
    "panel",
    "baseline",
    "level",
]
_PLOT_HEIGHT = 240


def accuracy_chart(lines: pd.DataFrame, unit: Unit, axis: Axis, colours: Mapping[str, str]) -> VegaChart:
    """Draw the outcomes panel. An error rate's baselines are level rules in its plot, not plots of their own."""
    levels = lines.groupby("metric")["value"].mean()
    baselines = [
        {"metric": metric, "baseline": label, "source": source, "level": levels[source]}
        for metric, untrained in UNTRAINED.items()
        for label, source in (("untrained", untrained), ("the commonest outcome", _COMMONEST))
        if metric in levels and source in levels
    ]
    rules = pd.DataFrame(baselines, columns=["metric", "baseline", "source", "level"])
    curves = drawn_rows(lines[~lines["metric"].isin(rules["source"])], unit)
    largest_first = {metric: place for place, metric in enumerate(UNTRAINED)}
    curves = curves.sort_values("metric", key=lambda metrics: metrics.map(largest_first), kind="stable")
    rules = rules.merge(curves[["metric", "panel", "heading"]].drop_duplicates()).drop(columns=["metric", "source"])
    data = pd.concat([curves, rules], ignore_index=True)
    data = data[list(dict.fromkeys([*_ACCURACY_COLUMNS, *data.columns]))]

    layers = curve_layers(curves, axis.encoding(curves), value_axis(curves), colours)
    dashes = alt.StrokeDash(
        "baseline:N", title=None, scale=alt.Scale(range=[[2, 2], [8, 4]]), legend=alt.Legend(orient="top")
    )
    rule = alt.Chart().mark_rule(color=GREY).encode(y="level:Q", strokeDash=dashes)
    layers.append(rule.transform_filter("isValid(datum.level)"))
    return in_plots(layers, data, own_scales="" if shared_unit(curves) else "y", height=_PLOT_HEIGHT)


def confusion_chart(confusions: pd.DataFrame) -> VegaChart:
    """From one checkpoint's rows of the confusions table."""
    data = confusions.assign(
        panel=confusions["simulations"].map(search_title), right=confusions["truth"] == confusions["prediction"]
    )
    order = alt.Scale(domain=_OUTCOMES)
    base = alt.Chart().encode(
        x=alt.X("prediction:N", title="Predicted", scale=order, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("truth:N", title="True", scale=order),
    )
    shade = alt.when(alt.datum.right).then(alt.value("#bcdcf0")).otherwise(alt.value("#f6c9a8"))
    cells = (
        base.mark_rect(stroke="white").encode(color=shade),
        base.mark_text(color="#111111").encode(text="positions:Q"),
    )
    panel = alt.layer(*cells, data=data).properties(width=alt.Step(58), height=alt.Step(36))
    panels = [search_title(count) for count in sorted(set(data["simulations"]), reverse=True)]
    return in_panels(panel, panels)
