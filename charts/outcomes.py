"""Charts of AlphaZero: outcome accuracy, training, and a position."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from ..engine.games.upset_downset.view import UpsetDownsetView
from .findings import search_title
from .learning import lines_with_bands
from .style import BLUE, GREEN, GREY, PALETTE, RED, Chart

TRAINING_METRICS = {
    "accuracy": "Held-out moves predicted, %",
    "commonest_action": "Always the commonest action, %",
    "policy_loss": "Policy loss",
    "validation_loss": "Validation loss",
    "entropy": "Entropy of the policy",
    "value_loss": "Value loss",
    "match_share": "The apprentice's share of the match",
    "promotions": "Promotions",
}
_OUTCOMES = ["next", "previous", "up", "down"]


def _curve_layers(y_title: str | None) -> list[alt.Chart]:
    colour = alt.Color(
        "line:N", title=None, scale=alt.Scale(range=PALETTE), legend=alt.Legend(orient="top", labelLimit=300)
    )
    base = alt.Chart().encode(x=alt.X("step:Q", title="Checkpoint", axis=alt.Axis(tickMinStep=1)), color=colour)
    tooltip = ["line:N", "step:Q", alt.Tooltip("value:Q", format=".3~g")]
    band = base.mark_area(opacity=0.25).encode(y=alt.Y("ci95_low:Q", title=y_title), y2="ci95_high:Q")
    return [band, base.mark_line(point=True).encode(y=alt.Y("value:Q", title=y_title), tooltip=tooltip)]


def accuracy_chart(curves: pd.DataFrame) -> Chart:
    """Errors for each size of search, beside the untrained network's and those of always guessing the commonest."""
    data = lines_with_bands(curves[curves["metric"].str.startswith("errors/")])
    simulations = data["metric"].str.removeprefix("errors/")
    data = data.assign(panel=simulations.astype(int).map(search_title), baseline=None)
    levels = curves.groupby("metric")["value"].mean()
    baselines = [
        {"panel": search_title(int(count)), "baseline": name, "level": levels[metric]}
        for count in set(simulations)
        for name, metric in (("untrained", f"untrained/{count}"), ("the commonest outcome", "commonest"))
    ]
    dashes = alt.StrokeDash(
        "baseline:N", title=None, scale=alt.Scale(range=[[2, 2], [8, 4]]), legend=alt.Legend(orient="top")
    )
    rules = (
        alt.Chart()
        .mark_rule(color=GREY)
        .encode(y="level:Q", strokeDash=dashes)
        .transform_filter("isValid(datum.level)")
    )
    curves_only = [layer.transform_filter("isValid(datum.step)") for layer in _curve_layers("Errors per 100 positions")]
    panel = alt.layer(*curves_only, rules, data=pd.concat([data, pd.DataFrame(baselines)])).properties(
        width=270, height=240
    )
    order = [search_title(count) for count in sorted(map(int, set(simulations)), reverse=True)]
    chart: Chart = panel.facet(
        alt.Facet("panel:N", title=None, sort=order, header=alt.Header(labelFontSize=13)), columns=3
    )
    return chart


def training_chart(curves: pd.DataFrame) -> Chart:
    data = lines_with_bands(curves[curves["metric"].isin(TRAINING_METRICS)])
    data = data.assign(panel=data["metric"].map(TRAINING_METRICS)).astype({"ci95_low": float, "ci95_high": float})
    panel = alt.layer(*_curve_layers(None), data=data).properties(width=200, height=160)
    facet = alt.Facet("panel:N", title=None, sort=list(TRAINING_METRICS.values()), header=alt.Header(labelFontSize=13))
    chart: Chart = panel.facet(facet, columns=4).resolve_scale(y="independent")
    return chart


def confusion_chart(confusions: pd.DataFrame) -> Chart:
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
    chart: Chart = panel.facet(
        alt.Facet("panel:N", title=None, sort=panels, header=alt.Header(labelFontSize=13)), columns=3
    )
    return chart


def hasse_chart(view: UpsetDownsetView) -> Chart:
    """The Hasse diagram of the nodes that are left. Shape tells the colours apart as well."""
    levels, places = view.levels, dict[int, float]()
    for level in sorted(set(levels.values())):
        row = sorted(
            (node for node in levels if levels[node] == level), key=lambda node: _pull(node, view.edges, places)
        )
        places |= {node: (place + 0.5) / len(row) for place, node in enumerate(row)}
    nodes = pd.DataFrame({"node": n, "x": places[n], "y": levels[n], "colour": view.position.colors[n]} for n in levels)
    edges = pd.DataFrame(
        [(places[a], levels[a], places[b], levels[b]) for a, b in view.edges], columns=["x", "y", "x2", "y2"]
    )
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0.6, max(levels.values()) + 0.4], nice=False, zero=False))
    base = alt.Chart(nodes).encode(x=x, y=y)
    return alt.layer(
        alt.Chart(edges).mark_rule(color=GREY).encode(x=x, y=y, x2="x2:Q", y2="y2:Q"),
        base.mark_point(size=750, filled=True, opacity=1).encode(
            color=alt.Color("colour:N", scale=alt.Scale(domain=list("bgr"), range=[BLUE, GREEN, RED]), legend=None),
            shape=alt.Shape(
                "colour:N", scale=alt.Scale(domain=list("bgr"), range=["square", "circle", "diamond"]), legend=None
            ),
        ),
        base.mark_text(color="white", fontWeight="bold").encode(text="node:N"),
    ).properties(width=480, height=90 * max(levels.values()))


def _pull(node: int, edges: Sequence[tuple[int, int]], places: Mapping[int, float]) -> float:
    """Where the nodes beneath it lie, on average, so that few edges cross."""
    beneath = [places[low] for low, high in edges if high == node]
    return sum(beneath) / len(beneath) if beneath else node
