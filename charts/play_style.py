"""The chart of how an agent plays hands of each strength."""

import altair as alt
import numpy as np
import pandas as pd

from .style import ACTION_COLOURS, WIDTH, VegaChart


def style_chart(styles: pd.DataFrame) -> VegaChart:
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
