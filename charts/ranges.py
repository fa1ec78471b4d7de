"""Range charts: 13 × 13, aces first, suited above the diagonal."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.algorithms.cfr.analysis import Analysis
from .style import NUMBER_FORMAT, Chart, VegaChart, captioned, in_panels

_MOST_LINES = 18
_WIDTH = 13
_UNREACHED = "#d9d9d9"
# Passive moves are cool and bets are warm, and each differs from its neighbours in lightness too.
_PASSIVE = {"fold": "#5b8fc7", "check": "#a6dcd3", "call": "#a6dcd3"}
_BETS = ["#fdd98a", "#f5a623", "#e8743b", "#c9507a", "#a06ab4"]
_STEPS = [0.05, 0.25, 0.5, 0.75, 0.9]
_STEP_COLOURS = ["#f7fbff", "#d3e5f5", "#9ecae1", "#5fa8d6", "#2b7bba", "#08468b"]

Cells = Sequence[Mapping[str, Any]]


def _placed(cells: Cells) -> pd.DataFrame:
    data = pd.DataFrame(cells)
    data["top"], data["left"] = divmod(data["cell"], _WIDTH)
    return data.assign(bottom=data["top"] + 1, right=data["left"] + 1, x=data["left"] + 0.5, y=data["top"] + 0.5)


def _grid(data: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    across = {"axis": None, "scale": alt.Scale(domain=[0, int(data["right"].max())], nice=False)}
    return across, {"axis": None, "scale": alt.Scale(domain=[int(data["bottom"].max()), 0], nice=False)}


def _action_colours(actions: Sequence[str]) -> list[str]:
    bets = [action for action in actions if action not in _PASSIVE]
    shades = ["#f5a623"] if len(bets) == 1 else _BETS * len(bets)
    return [_PASSIVE.get(action) or shades[bets.index(action)] for action in actions]


def decision_chart(cells: Cells, title: str = "") -> VegaChart:
    """Each hand's mix of actions at one decision. Hands that do not get here are grey."""
    data = _placed(cells)
    actions = list(dict.fromkeys(data["action"]))
    data["end"] = data["left"] + data.groupby("cell")["frequency"].cumsum()
    data["start"] = data["end"] - data["frequency"]
    hands = data.drop_duplicates("cell").set_index("cell")
    columns = {action: f"frequency_{number}" for number, action in enumerate(actions)}  # a dot in a name means nesting
    hands = hands.join(
        data[data["reached"]].pivot(index="cell", columns="action", values="frequency").rename(columns=columns)
    )
    across, down = _grid(data)
    rows: dict[str, Any] = {"y": alt.Y("top:Q", **down), "y2": "bottom:Q"}
    tooltip = [
        "hand:N",
        *(alt.Tooltip(f"{column}:Q", title=action, format=".1%") for action, column in columns.items()),
        alt.Tooltip("ev:Q", title="EV", format=NUMBER_FORMAT),
        alt.Tooltip("reach:Q", title="gets here", format=".1%"),
    ]
    colour = alt.Color("action:N", title=None, scale=alt.Scale(domain=actions, range=_action_colours(actions)))
    boxes = alt.Chart(hands).encode(x=alt.X("left:Q", **across), x2="right:Q", **rows)
    mixes = alt.Chart(data[data["reached"] & (data["frequency"] > 0.002)]).mark_rect()
    ink = alt.when(alt.datum.reached).then(alt.value("#111111")).otherwise(alt.value("#8c8c8c"))
    return alt.layer(
        boxes.mark_rect(color=_UNREACHED),
        mixes.encode(x=alt.X("start:Q", **across), x2="end:Q", color=colour, **rows),
        alt.Chart(hands)
        .mark_text(fontSize=12)
        .encode(x=alt.X("x:Q", **across), y=alt.Y("y:Q", **down), text="hand:N", color=ink),
        boxes.mark_rect(fillOpacity=0, stroke="white").encode(tooltip=tooltip),
    ).properties(title=title, width=44 * int(data["right"].max()), height=40 * int(data["bottom"].max()))


def lines_chart(cells: Cells) -> VegaChart:
    """A small chart for each line: how often each hand takes all of the player's moves in it."""
    data = _placed(cells)
    data["panel"] = data["own"].where(data["own"] == data["line"], data["own"] + " (" + data["line"] + ")")
    across, down = _grid(data)
    steps = alt.Scale(type="threshold", domain=_STEPS, range=_STEP_COLOURS)
    shade = alt.Color("frequency:Q", scale=steps, title="Frequency", legend=alt.Legend(format=".0%"))
    boxes = (
        alt.Chart()
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X("left:Q", **across),
            x2="right:Q",
            y=alt.Y("top:Q", **down),
            y2="bottom:Q",
            color=alt.when(alt.datum.in_range).then(shade).otherwise(alt.value(_UNREACHED)),
            tooltip=["hand:N", "line:N", alt.Tooltip("frequency:Q", format=".1%")],
        )
    )
    ink = alt.when(alt.datum.frequency >= 0.75).then(alt.value("white")).otherwise(alt.value("#333333"))
    names = (
        alt.Chart()
        .mark_text(fontSize=8)
        .encode(x=alt.X("x:Q", **across), y=alt.Y("y:Q", **down), text="hand:N", color=ink)
    )
    shown = data[["panel", "line", "hand", "in_range", "frequency", "left", "right", "top", "bottom", "x", "y"]]
    panel = alt.layer(boxes, names, data=shown).properties(
        width=22 * int(data["right"].max()), height=19 * int(data["bottom"].max())
    )
    return in_panels(panel, list(dict.fromkeys(data["panel"])))


def strategy_charts(analysis: Analysis, decisions: int = 6) -> dict[str, Chart]:
    """The first decisions, and both players' lines."""
    tree, charts = analysis.tree, {}
    for node in tree.decisions[:decisions]:
        line = tree.line(node)
        chart = decision_chart(analysis.cells(node), f"Player {tree.player(node) + 1} at: {line}")
        charts[f"decisions/{line.replace(', ', '-').replace(' ', '_')}"] = captioned(
            chart, "Grey hands do not get here."
        )
    lines = "For the shortest lines: how often each hand makes all of its own moves, if the opponent makes theirs."
    return charts | {
        f"lines_of_player_{n + 1}": captioned(lines_chart(analysis.lines(n, _MOST_LINES)), lines) for n in (0, 1)
    }
