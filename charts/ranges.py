"""Charts of a strategy by hand.

Two-card hands make a 13 × 13 chart, aces first and suited above the diagonal. One-card hands are listed, best first.
"""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, cast

import altair as alt
import numpy as np
import pandas as pd

from ..agents.algorithms.cfr.analysis import Analysis, decisions_before_any_card
from ..agents.algorithms.cfr.breakdown import cell_weights
from ..engine.formatting import number_text
from ..engine.game import Unit
from .style import FIT_WIDTH, INK, Chart, VegaChart, hidden_axis, in_panels

Cells = Sequence[Mapping[str, Any]]

CLICKED = "clicked"
"""This is the name of a grid's selection, whose one field is `hand`."""
_MOST_LINES = 18
_COLUMNS = 13
_CELL_WIDTH = 44
DECISION_WIDTH = _COLUMNS * _CELL_WIDTH
_CELL_HEIGHT = 36
_PANEL_CELL_WIDTH = 21.5
_PANEL_CELL_HEIGHT = 19
_PANEL_WIDTHS = (_PANEL_CELL_WIDTH * _COLUMNS, 28 * _COLUMNS)
_LINE_LETTERS = 26
"""A line's name wraps after this many letters."""
_LEAST_DRAWN_FREQUENCY = 0.002
_LEAST_LABELLED_WIDTH = 34
_LEAST_FILLED = 0.06
"""However little of a cell gets here, this much of its height is filled, so that its actions can be seen."""

_UNREACHED = "#d9d9d9"
_FAINT_INK = "#767676"
# Passive moves are cool and bets are warm, and each differs from its neighbours in lightness too.
_PASSIVE = {"fold": "#5b8fc7", "check": "#a6dcd3", "call": "#a6dcd3"}
_BETS = ["#fdd98a", "#f5a623", "#e8743b", "#c9507a", "#a06ab4", "#d9b8e6", "#b08968", "#f2b5c4"]
_ONLY_BET = "#f5a623"
_SHADE_STEPS = [0.05, 0.25, 0.5, 0.75, 0.9]
_SHADES = ["#f7fbff", "#d3e5f5", "#9ecae1", "#5fa8d6", "#2b7bba", "#08468b"]
_DARK_FROM = 0.75
"""From this frequency on, a cell's colour needs white text."""


def _is_one_row(cells: pd.DataFrame) -> bool:
    """Tell whether these are one-card hands, which are few enough for one row."""
    return bool(cells["cell"].max() < _COLUMNS)


def _placed(cells: pd.DataFrame, columns: int) -> pd.DataFrame:
    """Add the edges and the middle of each cell, in a grid of this many columns."""
    top, left = divmod(cells["cell"], columns)
    return cells.assign(top=top, bottom=top + 1, left=left, right=left + 1, x=left + 0.5, y=top + 0.5)


def _grid(cells: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the settings of the horizontal and the vertical position for cells that are placed."""
    return hidden_axis(0, int(cells["right"].max())), hidden_axis(int(cells["bottom"].max()), 0)


def action_colours(actions: Sequence[str]) -> list[str]:
    """Return the colour of each of a decision's actions."""
    bets = [action for action in actions if action not in _PASSIVE]
    shades = [_ONLY_BET] if len(bets) == 1 else _BETS
    return [_PASSIVE.get(action) or shades[bets.index(action) % len(shades)] for action in actions]


def _decision_table(cells: pd.DataFrame, unit: Unit | None) -> pd.DataFrame:
    """List each action of each hand in the range. A hand that does not get here has no frequencies."""
    cells = cells[cells["in_range"]].sort_values("cell", kind="stable", ignore_index=True)
    table = cells[["hand", "action"]].assign(
        frequency_percent=(100 * cells["frequency"]).round(5).where(cells["reached"]),
        reach_percent=(100 * cells["reach"]).round(5),
    )
    if unit is None:
        return table
    evs = cells[["action_ev", "ev"]].astype(float) * unit.scale
    return table.assign(action_ev=evs["action_ev"], hand_ev=evs["ev"], unit=unit.shown)


def _tooltips(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Write the rows of a decision's table as a tooltip for each hand."""
    tooltips: dict[str, dict[str, str]] = {}
    for row in table.to_dict("records"):
        parts = []
        if pd.notna(row["frequency_percent"]):
            parts.append(f"{row['frequency_percent']:.1f}%")
        tooltip = tooltips.setdefault(row["hand"], {"gets here": f"{row['reach_percent']:.1f}%"})
        if pd.notna(row.get("action_ev")):
            parts.append(f"EV {number_text(row['action_ev'], signed=True)} {row['unit']}")
            tooltip["the hand's EV"] = f"{number_text(row['hand_ev'], signed=True)} {row['unit']}"
        tooltip[row["action"]] = ", ".join(parts)
    return tooltips


def _with_tooltips(
    hands: pd.DataFrame, tooltips: Mapping[str, Mapping[str, str]], titles: Sequence[str]
) -> tuple[pd.DataFrame, list[alt.Tooltip]]:
    """Add a column of text for each line of the tooltip. They are numbered, since a dot in a name means nesting."""
    columns = {
        f"tip_{number}": [tooltips.get(hand, {}).get(title) or "none" for hand in hands["hand"]]
        for number, title in enumerate(titles)
    }
    lines = [alt.Tooltip(f"{column}:N", title=title) for column, title in zip(columns, titles, strict=True)]
    return hands.assign(**columns), lines


def ev_caption(*, fold_is_zero: bool) -> str:
    """Say what an EV counts."""
    if fold_is_zero:
        return "An EV counts from here on, so a fold is 0."
    return "An EV counts the whole hand, with the ante or half of the starting pot as put in."


def decision_chart(
    cells: Cells,
    unit: Unit | None,
    title: str = "",
    *,
    fold_is_zero: bool = False,
    weights: np.ndarray | None = None,
    chosen: str = "",
) -> Chart:
    """Draw each hand's mix of actions at one decision, from `Analysis.cells`. Without a unit, EVs are left out.

    With `weights` by cell, each is filled as high as its weight is to the largest. The `chosen` cell is outlined.
    """
    rows = pd.DataFrame(cells)
    table = _decision_table(rows, unit)
    actions = list(dict.fromkeys(rows["action"]))
    titles = [*actions, "the hand's EV", "gets here"] if unit else [*actions, "gets here"]
    sentences = ["Grey hands do not get here."]
    if weights is not None and weights.any():
        rows["filled"] = (weights / weights.max()).clip(min=_LEAST_FILLED)[rows["cell"]]
        sentences.append("The more of a hand gets here, the higher its cell is filled.")
    if unit:
        sentences.append(ev_caption(fold_is_zero=fold_is_zero))
    chart = mix_grid(rows, _tooltips(table), titles, chosen=chosen)
    if title:
        chart = chart.properties(title=title)
    return Chart(chart, table, " ".join(sentences))


def mix_grid(
    rows: pd.DataFrame,
    tooltips: Mapping[str, Mapping[str, str]],
    titles: Sequence[str],
    *,
    chosen: str = "",
    row_height: int = _CELL_HEIGHT,
    name_title: str = "hand",
) -> alt.LayerChart:
    """Draw cells that are split by the frequencies of their actions. `titles` are those of the tooltips' lines.

    There is a row for each `cell` and `action`, with `hand`, `reached` and `frequency`. Rows may also say how high the
    cell is `filled`, and give a `label` in place of the hand, with a `note` beneath it.
    """
    actions = list(dict.fromkeys(rows["action"]))
    is_list = _is_one_row(rows)
    rows = _placed(rows, 1 if is_list else _COLUMNS)
    rows["end"] = rows["left"] + rows.groupby("cell")["frequency"].cumsum()
    rows["start"] = rows["end"] - rows["frequency"]
    across, down = _grid(rows)
    heights: dict[str, Any] = {"y": alt.Y("top:Q", **down), "y2": "bottom:Q"}

    shown = ["hand", "label", "note", "reached", "left", "right", "top", "bottom", "x", "y"]
    hands, lines = _with_tooltips(rows.drop_duplicates("cell").filter(shown), tooltips, titles)
    boxes = alt.Chart(hands).encode(x=alt.X("left:Q", **across), x2="right:Q", **heights)

    taken = rows[rows["reached"] & (rows["frequency"] > _LEAST_DRAWN_FREQUENCY)]
    taken = taken.assign(top=taken["bottom"] - taken.get("filled", 1))
    mixes = alt.Chart(taken[["action", "frequency", "start", "end", "top", "bottom", "y"]])
    colours = alt.Scale(domain=actions, range=action_colours(actions))
    colour = alt.Color("action:N", title=None, scale=colours, legend=alt.Legend(orient="bottom", columns=4))
    bars = mixes.mark_rect().encode(x=alt.X("start:Q", **across), x2="end:Q", color=colour, **heights)

    names = alt.Chart(hands).encode(y=alt.Y("y:Q", **down), text="hand:N")
    if is_list:
        labels = [
            names.mark_text(fontSize=14, fontWeight="bold", x=-8, align="right", color="currentColor"),
            _frequency_labels(mixes, across, down),
        ]
    else:
        ink = alt.when(alt.datum.reached).then(alt.value(INK)).otherwise(alt.value(_FAINT_INK))
        labels = _cell_labels(names.encode(x=alt.X("x:Q", **across), color=ink), has_notes="note" in hands)
    outlines = boxes.mark_rect(fillOpacity=0, stroke="white")
    outlines = outlines.encode(tooltip=[alt.Tooltip("hand:N", title=name_title), *lines])
    outlines = outlines.add_params(alt.selection_point(CLICKED, fields=["hand"], toggle=False))
    layers = [boxes.mark_rect(color=_UNREACHED), bars, *labels, outlines]
    if chosen in set(hands["hand"]):
        frame = boxes.mark_rect(filled=False, stroke=INK, strokeWidth=2.5)
        layers.append(frame.transform_filter(alt.FieldEqualPredicate(field="hand", equal=chosen)))
    height = row_height * int(rows["bottom"].max())
    return cast(alt.LayerChart, alt.layer(*layers).properties(width=DECISION_WIDTH, height=height, autosize=FIT_WIDTH))


def _cell_labels(names: alt.Chart, *, has_notes: bool) -> list[alt.Chart]:
    """Write in each cell of a grid, in letters that shrink with it."""

    def size(largest: int, letters: float) -> Any:
        return alt.expr(f"min({largest}, width / {_COLUMNS} / {letters})")

    if not has_notes:
        return [names.mark_text(fontSize=size(12, 2.4))]
    return [
        names.mark_text(fontSize=size(17, 1.9), fontWeight="bold", dy=-9).encode(text="label:N"),
        names.mark_text(fontSize=size(12, 3), dy=11).encode(text="note:N"),
    ]


def _frequency_labels(mixes: alt.Chart, across: dict[str, Any], down: dict[str, Any]) -> alt.Chart:
    """Write its frequency on each part of a bar that is wide enough."""
    labels: alt.Chart = (
        mixes.transform_filter(f"datum.frequency * width >= {_LEAST_LABELLED_WIDTH}")
        .transform_calculate(x="(datum.start + datum.end) / 2")
        .mark_text(fontSize=12, color=INK)
        .encode(x=alt.X("x:Q", **across), y=alt.Y("y:Q", **down), text=alt.Text("frequency:Q", format=".0%"))
    )
    return labels


def lines_chart(analysis: Analysis, player: int) -> Chart:
    """Draw how often each hand takes all of the player's moves in each of their shortest lines."""
    rows = pd.DataFrame(analysis.lines(player, _MOST_LINES))
    held = rows[rows["in_range"]].reset_index(drop=True)
    table = held[["line", "hand"]].assign(frequency_percent=(100 * held["frequency"]).round(5))
    chart = _lines_by_hand(rows) if _is_one_row(rows) else _line_panels(rows)
    chart = chart.configure(numberFormat=".0%", legend={"orient": "bottom", "gradientLength": 200, "labelFontSize": 10})
    caption = "For the shortest lines: how often each hand makes all of its own moves, if the opponent makes theirs."
    return Chart(chart, table, caption, plot_widths=None if _is_one_row(rows) else _PANEL_WIDTHS)


def _shaded(cells: alt.Chart) -> alt.Chart:
    """Draw boxes whose colour is their frequency."""
    steps = alt.Scale(type="threshold", domain=_SHADE_STEPS, range=_SHADES)
    shade = alt.Color("frequency:Q", scale=steps, title="Frequency")
    boxes: alt.Chart = cells.mark_rect(stroke="white", strokeWidth=0.5).encode(
        color=alt.when(alt.datum.in_range).then(shade).otherwise(alt.value(_UNREACHED)),
        tooltip=["hand:N", "line:N", alt.Tooltip("frequency:Q", format=".1%")],
    )
    return boxes


def _ink_on_shade() -> Any:
    return alt.when(alt.datum.frequency >= _DARK_FROM).then(alt.value("white")).otherwise(alt.value(INK))


def _wrapped(line: str) -> str:
    """Put a bar where the name of a line should break, which is never within a move."""
    moves = [move.replace(" ", "\N{NO-BREAK SPACE}") for move in line.split(", ")]
    return "|".join(textwrap.wrap(", ".join(moves), _LINE_LETTERS))


def _lines_by_hand(rows: pd.DataFrame) -> VegaChart:
    """Draw a row for each line and a column for each hand."""
    marks = rows[["line", "hand", "in_range", "frequency"]]
    marks = marks.assign(name=marks["line"].map(_wrapped))
    names = alt.Axis(
        labelExpr="split(datum.value, '|')",
        labelOffset=alt.expr("-6 * (length(split(datum.value, '|')) - 1)"),
        labelLineHeight=12,
        labelLimit=200,
    )
    cells = alt.Chart(marks).encode(
        x=alt.X("hand:N", sort=None, title=None, axis=alt.Axis(orient="top", labelAngle=0, labelFontWeight="bold")),
        y=alt.Y("name:N", sort=None, title=None, axis=names),
    )
    size = alt.expr(f"min(12, width / {marks['hand'].nunique()} / 2.7)")
    figures = cells.mark_text(fontSize=size).encode(text=alt.Text("frequency:Q", format=".0%"), color=_ink_on_shade())
    chart: VegaChart = (_shaded(cells) + figures).properties(
        width=DECISION_WIDTH, height=alt.Step(_CELL_HEIGHT), autosize=FIT_WIDTH
    )
    return chart


def _line_panels(rows: pd.DataFrame) -> VegaChart:
    """Draw a small range chart for each line."""
    rows = _placed(rows, _COLUMNS)
    rows["panel"] = rows["own"].where(rows["own"] == rows["line"], rows["own"] + " (" + rows["line"] + ")")
    across, down = _grid(rows)
    boxes = _shaded(alt.Chart()).encode(
        x=alt.X("left:Q", **across), x2="right:Q", y=alt.Y("top:Q", **down), y2="bottom:Q"
    )
    names = (
        alt.Chart()
        .mark_text(fontSize=9)
        .encode(x=alt.X("x:Q", **across), y=alt.Y("y:Q", **down), text="hand:N", color=_ink_on_shade())
    )
    marks = rows[["panel", "line", "hand", "in_range", "frequency", "left", "right", "top", "bottom", "x", "y"]]
    panel = alt.layer(boxes, names, data=marks).properties(
        width=_PANEL_CELL_WIDTH * _COLUMNS, height=_PANEL_CELL_HEIGHT * int(rows["bottom"].max())
    )
    return in_panels(panel, list(dict.fromkeys(rows["panel"])))


def line_file_name(line: str) -> str:
    """Write a line of moves without its commas and spaces, as in `check-bet_5`."""
    return line.replace(", ", "-").replace(" ", "_")


def strategy_charts(analysis: Analysis, unit: Unit, decisions: int = 6) -> dict[str, Chart]:
    """Draw the first decisions, and both players' lines. Those after a turn or river card are left out."""
    tree = analysis.tree
    charts = {}
    for place in decisions_before_any_card(tree)[:decisions]:
        line = tree.line(*place)
        title = f"Player {tree.player(place.node) + 1} at: {line}"
        weights = cell_weights(analysis, place) if tree.board else None
        chart = decision_chart(analysis.cells(place), unit, title, weights=weights)
        charts[f"decisions/{line_file_name(line)}"] = chart
    return charts | {f"lines_of_player_{player + 1}": lines_chart(analysis, player) for player in (0, 1)}
