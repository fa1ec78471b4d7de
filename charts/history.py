"""A saved agent's history against its panel."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..infra.history import HistoryPoint
from .findings import history_note, panel_sentence
from .style import BLUE, GREEN, GREY, RED, Chart, number_tooltips
from .wording import minute_text, one_line

_MARKS = {
    "measured": (BLUE, "circle"),
    "became champion": (GREEN, "diamond"),
    "regression": (RED, "triangle-down"),
    "became champion, regression": (RED, "diamond"),
}
_WIDTH = 800
_HEIGHT = 340
_FIGURES = ("mean", "ci95_low", "ci95_high")


def agent_history_chart(points: Sequence[HistoryPoint], panel: Sequence[str], deals: int, unit: Unit) -> Chart:
    """Draw each measured checkpoint's return against the panel, and mark promotions and regressions."""
    rows = [
        {"step": point.step, "trained": minute_text(point.trained), "mark": history_note(point) or "measured"}
        | {name: value * unit.scale for name, value in zip(_FIGURES, (point.mean, *point.ci95), strict=True)}
        for point in points
    ]
    table = pd.DataFrame(rows).assign(unit=unit.shown)
    base = alt.Chart(table).encode(
        x=alt.X(
            "step:Q",
            title="Checkpoint",
            axis=alt.Axis(tickMinStep=1, format="d"),
            scale=alt.Scale(nice=False, zero=False),
        ),
        tooltip=["step:Q", "trained:N", *number_tooltips(*_FIGURES)],
    )
    y = alt.Y("ci95_low:Q", title=f"Return against the panel, in {unit.shown}", scale=alt.Scale(zero=False))
    drawn = [mark for mark in _MARKS if mark in set(table["mark"])]
    colours, shapes = zip(*(_MARKS[mark] for mark in drawn), strict=True)
    legend = alt.Legend(orient="top", labelLimit=0, columns=2)
    marks = base.mark_point(filled=True, size=110, opacity=1).encode(
        y="mean:Q",
        color=alt.Color("mark:N", title=None, scale=alt.Scale(domain=drawn, range=list(colours)), legend=legend),
        shape=alt.Shape("mark:N", title=None, scale=alt.Scale(domain=drawn, range=list(shapes)), legend=legend),
    )
    bars = base.mark_rule(color=GREY).encode(y=y, y2="ci95_high:Q")
    line = base.mark_line(color=GREY, strokeWidth=1).encode(y="mean:Q")
    chart = alt.layer(bars, line, marks).properties(width=_WIDTH, height=_HEIGHT)
    return Chart(chart, table, f"Bars are 95% intervals. {one_line(panel_sentence(panel, deals))}")
