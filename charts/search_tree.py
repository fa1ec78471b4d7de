"""A picture of a search tree."""

import altair as alt
import pandas as pd

from .style import BLUE, GREY, NUMBER_FORMAT, RED, WIDTH, Chart, captioned

_LABELLED_SHARE = 0.04


def search_tree_chart(branches: pd.DataFrame, depth: int) -> Chart:
    """From the rows of `search_tree`, down to a common depth. A branch is as wide as its share of the visits."""
    left, used = {0: 0}, {0: 0}
    for branch in branches.iloc[1:].itertuples():  # parents come first, so each child takes the next free stretch
        left[branch.id], used[branch.id] = left[branch.parent] + used[branch.parent], 0
        used[branch.parent] += branch.visits
    data = branches.assign(
        x=branches["id"].map(left) + branches["visits"] / 2, share=branches["visits"] / branches["visits"][0]
    )
    data = data.assign(parent_x=data["parent"].map(data.set_index("id")["x"]), parent_depth=data["depth"] - 1)
    reach = float(data.loc[data["share"] >= 0.01, "mean"].abs().max()) or 1.0
    base = alt.Chart(data).encode(
        x=alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, int(data["visits"][0])], nice=False)),
        y=alt.Y(
            "depth:Q",
            title="Moves ahead",
            scale=alt.Scale(domain=[depth + 0.5, -0.5], nice=False),
            axis=alt.Axis(tickMinStep=1),
        ),
    )
    thickness = alt.StrokeWidth("share:Q", scale=alt.Scale(type="sqrt", domain=[0, 1], range=[0.1, 6]), legend=None)
    edges = base.mark_rule(color=GREY, opacity=0.6).encode(x2="parent_x:Q", y2="parent_depth:Q", strokeWidth=thickness)
    shades = alt.Scale(domain=[-reach, 0, reach], range=[RED, "#cccccc", BLUE], clamp=True)
    nodes = base.mark_circle(opacity=1).encode(
        size=alt.Size("share:Q", scale=alt.Scale(domain=[0, 1], range=[8, 500]), legend=None),
        color=alt.Color("mean:Q", scale=shades, title="Mover's mean", legend=alt.Legend(orient="bottom")),
        tooltip=["move:N", "seat:N", "visits:Q", alt.Tooltip("mean:Q", format=NUMBER_FORMAT)],
    )
    names = base.mark_text(align="left", dx=9, color=GREY, fontWeight="bold").encode(text="move:N")
    chart = alt.layer(
        edges.transform_filter(alt.datum.depth > 0),
        nodes.transform_filter(alt.datum.depth > 0),
        names.transform_filter(alt.datum.share >= _LABELLED_SHARE),
    ).properties(width=WIDTH, height=520)
    return captioned(chart, "A branch is as wide as its share of the visits.")
