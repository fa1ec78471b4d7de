"""The chart of how an agent plays hands of each strength."""

import altair as alt
import numpy as np
import pandas as pd

from ..infra.checkpoints import Checkpoint
from .style import ACTION_COLOURS, WIDTH, Chart

_WIDEST_BIN = 0.05
_HEIGHT = 320


def style_chart(checkpoint: Checkpoint) -> Chart:
    """Draw the share of each kind of move by equity, from a checkpoint's rows of the styles table."""
    rows = pd.DataFrame(checkpoint.rows["styles"])
    rows = rows.assign(order=rows["action"].map(list(ACTION_COLOURS).index)).sort_values(["equity", "order"])
    rows = rows[["equity", "action", "moves"]].reset_index(drop=True)
    rows["share"] = rows["moves"] / rows.groupby("equity")["moves"].transform("sum")
    gaps = np.diff(np.unique(rows["equity"]))
    half = float(gaps.min(initial=_WIDEST_BIN)) / 2
    top = rows.groupby("equity")["share"].cumsum()
    bars = rows.assign(top=top, bottom=top - rows["share"], left=rows["equity"] - half, right=rows["equity"] + half)

    colours = alt.Scale(domain=list(ACTION_COLOURS), range=list(ACTION_COLOURS.values()))
    percent = alt.Axis(format="%")
    whole = alt.Scale(domain=[0, 1])
    vega = (
        alt.Chart(bars, width=WIDTH, height=_HEIGHT)
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X("left:Q", title="Equity against the players still in", axis=percent, scale=whole),
            x2="right:Q",
            y=alt.Y("bottom:Q", title="Share of moves", axis=percent, scale=whole),
            y2="top:Q",
            color=alt.Color("action:N", scale=colours, title=None, legend=alt.Legend(orient="top")),
            tooltip=["action:N", alt.Tooltip("share:Q", format=".0%"), "moves:Q"],
        )
    )
    table = rows.assign(equity_percent=(100 * rows["equity"]).round(6), share_percent=100 * rows["share"])
    caption = f"@{checkpoint.name} at checkpoint {checkpoint.step:,}, at a table of its own copies."
    return Chart(vega, table, caption)
