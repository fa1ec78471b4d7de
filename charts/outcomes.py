"""Charts of outcome accuracy, and the course of training."""

import altair as alt
import pandas as pd

from .findings import search_title
from .learning import curve_layers, lines_with_bands
from .style import GREY, Chart, in_panels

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
    curves_only = [
        layer.transform_filter("isValid(datum.step)") for layer in curve_layers(data, "Errors per 100 positions")
    ]
    panel = alt.layer(*curves_only, rules, data=pd.concat([data, pd.DataFrame(baselines)])).properties(
        width=270, height=240
    )
    order = [search_title(count) for count in sorted(map(int, set(simulations)), reverse=True)]
    return in_panels(panel, order)


def training_chart(curves: pd.DataFrame) -> Chart:
    data = lines_with_bands(curves[curves["metric"].isin(TRAINING_METRICS)])
    data = data.assign(panel=data["metric"].map(TRAINING_METRICS)).astype({"ci95_low": float, "ci95_high": float})
    panel = alt.layer(*curve_layers(data, None), data=data).properties(width=200, height=160)
    return in_panels(panel, list(TRAINING_METRICS.values()), columns=4, own_scales="y")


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
    return in_panels(panel, panels)
