"""Charts of learning."""

import altair as alt
import numpy as np
import pandas as pd
from scipy import stats

from ..engine.game import Unit
from .findings import metric_title
from .style import ACTION_COLOURS, NUMBER_FORMAT, PALETTE, WIDTH, Chart, in_panels

_FIGURES = ["value", "ci95_low", "ci95_high"]


def lines_with_bands(curves: pd.DataFrame) -> pd.DataFrame:
    """One line for each setting. Where it was trained from several seeds, its band is across the seeds."""
    lines = []
    for _, setting in curves.groupby(["game", "method"], sort=False):
        names = list(dict.fromkeys(setting["name"]))
        if len(names) == 1:
            lines.append(setting.assign(line=f"@{names[0]}"))
            continue
        by_step = setting.groupby(["metric", "step"])
        points = by_step[[*_FIGURES, "seconds", "is_return"]].mean().astype(float)
        points = points.assign(error=by_step["value"].sem(), count=by_step.size())
        points = points[points["count"] == len(names)].reset_index()
        margin = stats.t.ppf(0.975, len(names) - 1) * points["error"]
        label = f"@{names[0]} and {len(names) - 1} more"
        shared = points.where(points["is_return"] == 0)  # seeds do not average away the luck of a test that they share
        low = np.fmin(points["value"] - margin, shared["ci95_low"])
        high = np.fmax(points["value"] + margin, shared["ci95_high"])
        lines.append(points.assign(ci95_low=low, ci95_high=high, line=label))
    return pd.concat(lines)[["line", "metric", "step", "seconds", *_FIGURES]]


def curve_layers(lines: pd.DataFrame, y_title: str | None, by_time: bool = False) -> tuple[alt.Chart, alt.Chart]:
    """The bands and the lines, for rows of `lines_with_bands`."""
    field, title, least = ("minutes:Q", "Minutes", 0) if by_time else ("step:Q", "Checkpoint", 1)
    x = alt.X(field, title=title, axis=alt.Axis(tickMinStep=least, tickCount=5))
    legend = alt.Legend(orient="top", labelLimit=300, symbolOpacity=1)
    colour = alt.Color("line:N", title=None, scale=alt.Scale(range=PALETTE), legend=legend)
    base = alt.Chart().encode(x=x, color=colour)
    tooltip = ["line:N", "step:Q", *(alt.Tooltip(f"{name}:Q", format=NUMBER_FORMAT) for name in _FIGURES)]
    return (
        base.mark_area(opacity=0.25).encode(y=alt.Y("ci95_low:Q", title=y_title), y2="ci95_high:Q"),
        base.mark_line(point=bool(lines["step"].nunique() < 15)).encode(
            y=alt.Y("value:Q", title=y_title), tooltip=tooltip
        ),
    )


def curves_chart(curves: pd.DataFrame, unit: Unit, by_time: bool = False) -> Chart:
    """A panel for each opponent, from rows of the curves table."""
    data = lines_with_bands(curves[curves["is_return"]])
    data[_FIGURES] = data[_FIGURES].astype(float) * unit.scale
    data = data.assign(panel=data["metric"].map(metric_title), minutes=data["seconds"] / 60, unit=unit.shown)
    band, line = curve_layers(data, unit.shown, by_time)
    zero = alt.Chart().mark_rule(color="#8c8c8c", strokeDash=[4, 4]).encode(y=alt.datum(0))
    panels = alt.layer(band, zero, line, data=data).properties(width=250, height=150)
    return in_panels(panels, sorted(set(data["panel"])), own_scales="xy")


def style_chart(styles: pd.DataFrame) -> Chart:
    """The share of each kind of move by equity, from one checkpoint's rows of the styles table."""
    half = float(np.diff(np.unique(styles["equity"])).min(initial=0.05)) / 2
    data = styles.assign(order=styles["action"].map(list(ACTION_COLOURS).index)).sort_values(["equity", "order"])
    data["share"] = data["moves"] / data.groupby("equity")["moves"].transform("sum")
    data["top"] = data.groupby("equity")["share"].cumsum()
    data = data.assign(bottom=data["top"] - data["share"], left=data["equity"] - half, right=data["equity"] + half)
    colours = alt.Scale(domain=list(ACTION_COLOURS), range=list(ACTION_COLOURS.values()))
    percent = alt.Axis(format="%")
    chart: alt.Chart = (
        alt.Chart(data, width=WIDTH, height=260)
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X(
                "left:Q", title="Equity against the players still in", axis=percent, scale=alt.Scale(domain=[0, 1])
            ),
            x2="right:Q",
            y=alt.Y("bottom:Q", title="Share of moves", axis=percent, scale=alt.Scale(domain=[0, 1])),
            y2="top:Q",
            color=alt.Color("action:N", scale=colours, title=None),
            tooltip=["action:N", alt.Tooltip("share:Q", format=".0%"), "moves:Q"],
        )
    )
    return chart
