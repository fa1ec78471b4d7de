"""A Schafkopf table, with Bavarian suits."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ...drawing import GOLD, WIDTH, add, around, at, blank_card, canvas, felt, finished, name_plate, write
from .view import SEATS, SchafkopfView

_SUITS = {
    "E": ("#8a5a1e", "M-7 1C-8-17 8-17 7 1zM-10 2H10C10 9 4 11 1.5 11V15H-1.5V11C-4 11-10 9-10 2z"),
    "G": ("#12793d", "M0-14C16-2 12 10 1.5 8V14H-1.5V8C-12 10-16-2 0-14z"),
    "H": ("#c8102e", "M0 13C-22-3-8-18 0-6C8-18 22-3 0 13z"),
    "S": ("#b87400", "M-12-2C-11-16 11-16 12-2zM-12 1H12C11 14-11 14-12 1zM-3 11H3V15H-3z"),
}


def _card(parent: Element, name: str, x: float, y: float, scale: float, action: str | None = None) -> Element:
    card, (colour, symbol) = at(parent, x, y, scale, action), _SUITS[name[0]]
    blank_card(card)
    add(card, "title").text = name
    write(card, name[1].replace("X", "10"), y=-15, size=21, fill=colour, font_weight=700)
    add(at(card, 0, 12), "path", d=symbol, fill=colour)
    return card


def draw(view: SchafkopfView, names: Sequence[str]) -> str:
    felt(svg := canvas("A Schafkopf table"))
    last, now = view.last_tricks()
    for seat, name in enumerate(names):
        x, y = around(seat - view.seat, SEATS)
        said = dict(view.history).get(seat, "") if view.bidding else f"{view.points[seat]} points"
        detail = said + " · declarer" * (seat == view.declarer and not view.bidding)
        name_plate(svg, name, detail, x, y + 20 * (seat == view.seat), seat == view.seat and bool(view.legal_actions))
    for seat, name in now if view.hand else last:
        x, y = around(seat - view.seat, SEATS, 0.24)
        _card(svg, name, x, y - 42, 1.15)
    if last and view.hand:
        write(svg, "Last trick", 604, 106, 13)
        for place, (_, name) in enumerate(last):
            _card(svg, name, 556 + 32 * place, 140, 0.66)
    write(svg, "Bidding" if view.bidding else view.contract.title(), 200, 125, 20, GOLD, font_weight=700)
    for place, name in enumerate(view.hand):
        playable = name in view.legal_actions
        card = _card(
            svg,
            name,
            WIDTH / 2 + 62 * (place - (len(view.hand) - 1) / 2),
            380 - 10 * playable,
            1.3,
            name if playable else None,
        )
        if view.legal_actions and not view.bidding and not playable:
            add(card, "rect", x=-22, y=-31, width=44, height=62, rx=5, fill="#00000066")
    return finished(svg)
