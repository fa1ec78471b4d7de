"""A Schafkopf table, with Bavarian suits."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...card_table import WIDE_HEIGHT, Point, blank_card, felt, name_plate
from ...drawing import GOLD, NARROW, WIDE, Layout, add, at, picture, write
from .view import SEATS, SchafkopfView

_SUITS = {
    "E": ("#8a5a1e", "M-7 1C-8-17 8-17 7 1zM-10 2H10C10 9 4 11 1.5 11V15H-1.5V11C-4 11-10 9-10 2z"),
    "G": ("#12793d", "M0-14C16-2 12 10 1.5 8V14H-1.5V8C-12 10-16-2 0-14z"),
    "H": ("#c8102e", "M0 13C-22-3-8-18 0-6C8-18 22-3 0 13z"),
    "S": ("#b87400", "M-12-2C-11-16 11-16 12-2zM-12 1H12C11 14-11 14-12 1zM-3 11H3V15H-3z"),
}
_HAND_PITCH = 47.5
_PLAYABLE_LIFT = 10
_LAST_TRICK_SCALE = 0.67
_LAST_TRICK_PITCH = 31
_TITLE_SIZE = 20
_TOUT_TITLE_SIZE = 17
"""A Tout's longer name must fit between the edge of the narrow table and a name plate."""


class _Plan(NamedTuple):
    """A plan says where things go on the table. The seats are listed clockwise from the viewer's."""

    height: int
    plates: Sequence[Point]
    trick: Sequence[Point]
    trick_scale: float
    contract: Point
    last_trick: Point
    hand_y: int
    hand_scale: float


_PLANS = {
    WIDE: _Plan(
        height=WIDE_HEIGHT,
        plates=[(400, 440), (72, 246), (400, 56), (728, 246)],
        trick=[(400, 256), (322, 212), (400, 168), (478, 212)],
        trick_scale=1.15,
        contract=(200, 125),
        last_trick=(604, 106),
        hand_y=372,
        hand_scale=1.3,
    ),
    NARROW: _Plan(
        height=404,
        plates=[(200, 358), (68, 152), (200, 30), (332, 152)],
        trick=[(200, 200), (156, 160), (200, 120), (244, 160)],
        trick_scale=0.95,
        contract=(68, 36),
        last_trick=(330, 22),
        hand_y=294,
        hand_scale=1.02,
    ),
}


def _card(parent: Element, name: str, x: float, y: float, scale: float, action: str | None = None) -> Element:
    colour, symbol = _SUITS[name[0]]
    card = at(parent, x, y, scale, action)
    blank_card(card)
    add(card, "title").text = name
    write(card, name[1].replace("X", "10"), y=-15, size=21, fill=colour, font_weight=700)
    add(at(card, 0, 12), "path", d=symbol, fill=colour)
    return card


def _details(view: SchafkopfView, seat: int) -> list[str]:
    if view.bidding:
        return [dict(view.history).get(seat, "")]
    roles = {view.declarer: "declarer", view.partner: "partner"}
    return [f"{view.points[seat]} points", roles.get(seat, "")]


def _paint_hand(view: SchafkopfView, group: Element, layout: Layout) -> None:
    plan = _PLANS[layout]
    for place, name in enumerate(view.hand):
        x = layout.width / 2 + _HAND_PITCH * plan.hand_scale * (place - (len(view.hand) - 1) / 2)
        if name in view.legal_actions:
            _card(group, name, x, plan.hand_y - _PLAYABLE_LIFT, plan.hand_scale, action=name)
            continue
        card = _card(group, name, x, plan.hand_y, plan.hand_scale)
        if view.legal_actions and not view.bidding:
            add(card, "rect", x=-22, y=-31, width=44, height=62, rx=5, fill="#00000066")


def _paint(view: SchafkopfView, names: Sequence[str], group: Element, layout: Layout) -> float:
    plan = _PLANS[layout]
    felt(group, layout, plan.height)
    for seat, name in enumerate(names):
        is_to_move = seat == view.seat and bool(view.legal_actions)
        name_plate(group, layout, name, _details(view, seat), plan.plates[(seat - view.seat) % SEATS], is_to_move)
    last, now = view.last_tricks()
    has_ended = not view.hand and not now
    for seat, name in last if has_ended else now:
        _card(group, name, *plan.trick[(seat - view.seat) % SEATS], plan.trick_scale)
    if last and not has_ended:
        x, y = plan.last_trick
        write(group, "Last trick", x, y, layout.small_text)
        for place, (_, name) in enumerate(last):
            _card(group, name, x + _LAST_TRICK_PITCH * (place - (SEATS - 1) / 2), y + 34, _LAST_TRICK_SCALE)
    title = "Bidding" if view.bidding else view.contract.title()
    size = _TOUT_TITLE_SIZE if title.endswith("Tout") else _TITLE_SIZE
    write(group, title, *plan.contract, size, GOLD, font_weight=700)
    _paint_hand(view, group, layout)
    return plan.height


def draw(view: SchafkopfView, names: Sequence[str]) -> str:
    """Draw the table as a seat sees it."""
    return picture("A Schafkopf table", partial(_paint, view, names))
