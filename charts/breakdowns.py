"""Charts of a range that is broken down: into combinations, by kind of hand, or by the card turned."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from ..agents.algorithms.cfr.breakdown import Group
from ..engine.cards.deck import RANKS, SUITS
from ..engine.game import Unit
from .card_text import card_symbols
from .cells import Number, Rows, share_cell, table_of
from .ranges import DECISION_WIDTH, action_colours, ev_caption, mix_grid
from .style import FIT_WIDTH, INK, Chart, hidden_axis

_POT_DIGITS = 4
"""An EV has as many decimals as the pot needs for this many digits."""
_HEADER_HEIGHT = 24
_ROW_HEIGHT = 34
_PLAIN_ROW_HEIGHT = 26
_CARD_HEIGHT = 62
_NAMES_SHARE = 0.25
_CARDS_SHARE = 0.16
"""The first column takes one of these shares of a drawn table's width."""
_EMPTY_BAR = "#e9e9e9"
_BAR_WIDTH = 0.96
"""A bar takes this share of its column, which leaves a gap before the next."""
_NOTE_OFFSET = 7
"""A cell's text moves up by this many pixels if it has a note, and the note is as far down."""
_SHARE_BAR = "#c5c9d3"
_SUIT_COLOURS = {"s": "currentColor", "h": "#e0384a", "d": "#2f7de1", "c": "#1f9d55"}
"""These can be read on a light page and on a dark one."""
_CARD_PITCH = 24
_EQUITY = "Equity is against the opponent's range here, if nobody bets again."


class EvStyle(NamedTuple):
    """How a game's EVs are counted and written."""

    unit: Unit
    pot: float
    fold_is_zero: bool

    def cell(self, ev: float | None) -> Number | None:
        """Write an EV in the shown unit, with as many decimals as every other EV of this pot."""
        if ev is None:
            return None
        decimals = max(0, _POT_DIGITS - 1 - math.floor(math.log10(self.pot * self.unit.scale)))
        shown = ev * self.unit.scale
        return Number(f"{shown:z,.{decimals}f}", shown, unit=self.unit.shown)


def _share(share: float | None) -> Number | None:
    return None if share is None else share_cell(share, decimals=1)


def group_rows(header: str, groups: Sequence[Group], style: EvStyle) -> Rows:
    """Lay groups out as a table. One that does not get here has no frequencies."""
    rows = []
    for group in groups:
        row: dict[str, object] = {
            header: group.name,
            "Combinations": Number(f"{group.combinations:,.2f}", group.combinations),
            "Share": _share(group.share),
        }
        row |= {action: _share(share) if group.is_reached else None for action, share in group.frequencies.items()}
        row |= {f"{action} EV": style.cell(ev) for action, ev in group.action_evs.items()}
        rows.append(row | {"EV": style.cell(group.ev), "Equity": _share(group.equity)})
    return rows


class _Box(NamedTuple):
    """A cell of the drawn table. One with a colour is filled from the left, as far as `filled` says."""

    text: str
    note: str = ""
    colour: str | None = None
    filled: float = 0.0


def _boxes(group: Group, style: EvStyle, most_share: float | None) -> dict[str, _Box]:
    """Return a group's cells by their headers. Shares are drawn against the largest, or are left out without one."""
    boxes = {}
    if most_share:
        boxes["Share"] = _Box(f"{group.share:.1%}", colour=_SHARE_BAR, filled=min(1, group.share / most_share))
    else:
        boxes["Weight"] = _Box(f"{group.combinations:.2f}", colour=_SHARE_BAR, filled=group.combinations)
    actions = list(group.frequencies)
    for action, colour in zip(actions, action_colours(actions), strict=True):
        frequency = group.frequencies[action] if group.is_reached else None
        text = "" if frequency is None else f"{frequency:.0%}"
        ev = style.cell(group.action_evs[action])
        boxes[action] = _Box(text, note=ev or "", colour=colour, filled=frequency or 0.0)
    boxes["EV"] = _Box(style.cell(group.ev) or "")
    if group.equity is not None:
        boxes["Equity"] = _Box(f"{group.equity:.1%}")
    return boxes


def _drawn_table(groups: Sequence[Group], rows: Sequence[dict[str, _Box]], *, are_cards: bool) -> alt.LayerChart:
    """Draw a row for each group. Across, a unit is a column; down, it is a pixel."""
    headers = max((list(row) for row in rows), key=len)
    row_height = _ROW_HEIGHT if groups[0].frequencies else _PLAIN_ROW_HEIGHT
    height = _HEADER_HEIGHT + row_height * len(rows)
    columns = len(headers) / (1 - (_CARDS_SHARE if are_cards else _NAMES_SHARE))
    start = columns - len(headers)
    cells = pd.DataFrame(
        row[header]._asdict() | {"left": start + column, "top": _HEADER_HEIGHT + row_height * number}
        for number, row in enumerate(rows)
        for column, header in enumerate(headers)
        if header in row
    )
    cells = cells.assign(
        x=cells["left"] + 0.5,
        y=cells["top"] + row_height / 2,
        right=cells["left"] + _BAR_WIDTH,
        end=cells["left"] + _BAR_WIDTH * cells["filled"],
        bottom=cells["top"] + row_height - 2,
        ink=cells["colour"].notna().map({True: INK, False: "currentColor"}),
    )
    middle = cells["y"] - 1
    cells["text_y"] = middle.where(cells["note"] == "", middle - _NOTE_OFFSET)
    across = hidden_axis(0, columns)
    down = hidden_axis(height, 0)

    def font(largest: float, letters: float) -> alt.ExprRef:
        """Size a font so that a column is at least this many times as wide."""
        return alt.ExprRef(f"min({largest}, width / {columns} / {letters})")

    bars = alt.Chart(cells[cells["colour"].notna()]).encode(
        x=alt.X("left:Q", **across), y=alt.Y("top:Q", **down), y2="bottom:Q"
    )
    texts = alt.Chart(cells).encode(x=alt.X("x:Q", **across), color=alt.Color("ink:N", scale=None))
    titles = pd.DataFrame({"text": headers, "x": [start + column + 0.5 for column in range(len(headers))]})
    return alt.LayerChart(
        layer=[
            bars.mark_rect(color=_EMPTY_BAR).encode(x2="right:Q"),
            bars.mark_rect().encode(x2="end:Q", fill=alt.Fill("colour:N", scale=None)),
            texts.mark_text(fontSize=font(13, 3.2)).encode(y=alt.Y("text_y:Q", **down), text="text:N"),
            texts.mark_text(fontSize=font(11, 3.6), dy=_NOTE_OFFSET, opacity=0.75).encode(
                y=alt.Y("y:Q", **down), text="note:N"
            ),
            alt.Chart(titles)
            .mark_text(fontSize=font(12, 4.4), fontWeight="bold", y=_HEADER_HEIGHT / 2, color="currentColor")
            .encode(x=alt.X("x:Q", **across), text="text:N"),
            *_names(groups, row_height, down, are_cards=are_cards),
        ],
        width=DECISION_WIDTH,
        height=height,
        autosize=FIT_WIDTH,
    )


def _names(groups: Sequence[Group], row_height: int, down: dict[str, Any], *, are_cards: bool) -> list[alt.Chart]:
    """Write each row's name. Two cards are written one by one, each in its suit's colour."""
    names = pd.DataFrame({"name": [group.name for group in groups]})
    names["y"] = _HEADER_HEIGHT + row_height * (names.index + 0.5) - 1
    y = alt.Y("y:Q", **down)
    if not are_cards:
        return [
            alt.Chart(names).mark_text(fontSize=13, align="left", x=0, color="currentColor").encode(y=y, text="name:N")
        ]
    layers = []
    for number in (0, 1):
        card = names["name"].str[2 * number : 2 * number + 2]
        marks = alt.Chart(names.assign(card=card.map(card_symbols), ink=card.str[1].map(_SUIT_COLOURS)))
        layer = marks.mark_text(fontSize=15, fontWeight="bold", align="left", x=_CARD_PITCH * number)
        layers.append(layer.encode(y=y, text="card:N", color=alt.Color("ink:N", scale=None)))
    return layers


def _caption(groups: Sequence[Group], style: EvStyle) -> str:
    sentences = ["Each action has its frequency, and its EV beneath."] if groups[0].frequencies else []
    sentences.append(ev_caption(fold_is_zero=style.fold_is_zero))
    if any(group.equity is not None for group in groups):
        sentences.append(_EQUITY)
    return " ".join(sentences)


def combinations_chart(groups: Sequence[Group], style: EvStyle) -> Chart:
    """Draw the combinations of one cell, each with its weight here, its actions, its EV and its equity."""
    drawn = _drawn_table(groups, [_boxes(group, style, most_share=None) for group in groups], are_cards=True)
    return Chart(drawn, table_of(group_rows("Hand", groups, style)), _caption(groups, style))


def kinds_chart(kinds: Sequence[Group], whole: Group, style: EvStyle) -> Chart:
    """Draw a range by kind of hand, beneath a row for the whole of it."""
    groups = [whole, *kinds]
    most_share = max(group.share for group in kinds)
    drawn = _drawn_table(groups, [_boxes(group, style, most_share) for group in groups], are_cards=False)
    return Chart(drawn, table_of(group_rows("Kind", groups, style)), _caption(groups, style))


def cards_chart(groups: Sequence[Group], style: EvStyle, chosen: str = "") -> Chart:
    """Draw the whole range's mix of actions on each card, in a row for each suit. The `chosen` card is outlined."""
    by_card = {group.name: group for group in groups}
    rows = group_rows("Card", groups, style)
    actions = list(groups[0].frequencies)
    cells = []
    for cell, name in enumerate(rank + suit for suit in SUITS[::-1] for rank in RANKS[::-1]):
        about = {"cell": cell, "hand": name, "label": card_symbols(name), "note": "", "reached": False}
        frequencies = {}
        if group := by_card.get(name):
            about |= {"note": style.cell(group.ev) or "", "reached": bool(group.is_reached)}
            frequencies = dict(group.frequencies)
        cells += [about | {"action": action, "frequency": frequencies.get(action) or 0.0} for action in actions]
    titles = [*actions, "EV", "Equity"]
    tooltips = {str(row["Card"]): {title: str(row[title] or "") for title in titles} for row in rows}
    grid = mix_grid(pd.DataFrame(cells), tooltips, titles, chosen=chosen, row_height=_CARD_HEIGHT, name_title="card")
    caption = f"The whole range's actions on each card, with its EV. {ev_caption(fold_is_zero=style.fold_is_zero)}"
    return Chart(grid, table_of(rows), caption)
