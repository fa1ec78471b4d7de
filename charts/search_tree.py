"""A picture of a search tree."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from ..agents.algorithms.search.inspection import Branch
from ..engine.game import Unit
from .style import BLUE, FIT_WIDTH, GREY, NUMBER_FORMAT, RED, WIDTH, Chart, hidden_axis

_ROW_HEIGHT = 34
_LEAST_HEIGHT = 240
_LARGEST_NODE = 260
"""This is an area in pixels. Such a node leaves room for a label between two rows."""
_LABEL_OFFSET = -15
_LETTER_WIDTH = 7
_LEAST_LETTERS = 5
"""A label is cut to the width of its branch, and is left out if fewer letters than this would remain."""
_COLOURED_SHARE = 0.01
"""The means of branches with fewer of the visits are too noisy to set the ends of the colour scale."""
_CAPTION = "A branch is as wide as its share of the visits, and is named where there is room."


def _centres(tree: Sequence[Branch]) -> dict[int, float]:
    """Place each branch in the middle of a stretch of its parent's that is as long as its own visits."""
    centres = {}
    free_from: dict[int | None, int] = {None: 0}
    for branch in tree:  # parents come first
        start = free_from[branch.parent]
        free_from[branch.parent] += branch.visits
        free_from[branch.id] = start
        centres[branch.id] = start + branch.visits / 2
    return centres


def search_tree_chart(tree: Sequence[Branch], unit: Unit, depth: int) -> Chart:
    """Draw the branches of `search_tree` on an axis that goes down to this depth."""
    table = pd.DataFrame(branch.model_dump() for branch in tree).astype({"parent": "Int64", "seat": "Int64"})
    table = table.assign(mean=table["mean"] * unit.scale, unit=unit.shown)
    centres = _centres(tree)
    visits = tree[0].visits
    marks = table.drop(columns=["id", "parent", "unit"]).assign(
        x=table["id"].map(centres), parent_x=table["parent"].map(centres), share=table["visits"] / visits
    )
    base = alt.Chart(marks).encode(
        x=alt.X("x:Q", **hidden_axis(0, visits)),
        y=alt.Y(
            "depth:Q",
            title="Moves ahead",
            scale=alt.Scale(domain=[depth + 0.5, -0.75], nice=False),
            axis=alt.Axis(values=list(range(depth + 1)), format="d"),
        ),
    )
    moves = base.transform_filter(alt.datum.depth > 0)

    thickness = alt.StrokeWidth("share:Q", scale=alt.Scale(type="sqrt", domain=[0, 1], range=[0.1, 6]), legend=None)
    edges = (
        moves.transform_calculate(parent_depth="datum.depth - 1")
        .mark_rule(color=GREY, opacity=0.4)
        .encode(x2="parent_x:Q", y2="parent_depth:Q", strokeWidth=thickness)
    )
    reliable_means = marks.loc[marks["share"] >= _COLOURED_SHARE, "mean"]
    extreme = float(reliable_means.abs().fillna(0).max()) or 1.0
    shades = alt.Scale(domain=[-extreme, 0, extreme], range=[RED, "#cccccc", BLUE], clamp=True)
    title = f"The mover's mean in {unit.shown}"
    nodes = moves.mark_circle(opacity=1).encode(
        size=alt.Size("share:Q", scale=alt.Scale(domain=[0, 1], range=[8, _LARGEST_NODE]), legend=None),
        color=alt.Color("mean:Q", scale=shades, title=title, legend=alt.Legend(orient="bottom", titleLimit=300)),
        tooltip=["move:N", "seat:N", "visits:Q", alt.Tooltip("mean:Q", title=title, format=NUMBER_FORMAT)],
    )
    # The branches of one depth never overlap, so neither do labels that keep within them at any width of the chart.
    room = "datum.share * width"
    labels = (
        base.transform_filter(f"{room} >= {_LETTER_WIDTH} * min(length(datum.move) + 0.5, {_LEAST_LETTERS})")
        .mark_text(fontSize=11, dy=_LABEL_OFFSET, color="currentColor", limit=alt.expr(f"{room} - 2"))
        .encode(text="move:N")
    )
    height = max(_LEAST_HEIGHT, _ROW_HEIGHT * (depth + 1))
    vega = alt.layer(edges, nodes, labels).properties(width=WIDTH, height=height, autosize=FIT_WIDTH)
    return Chart(vega, table, _CAPTION)
