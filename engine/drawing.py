"""What games draw themselves with: SVG, in which a click on a part can be an action. All text is escaped."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from .formatting import number_text

WIDTH, HEIGHT = 800, 480
INK, PAPER, FELT, GOLD, PLATE = "#1d2330", "#fdfcf8", "#1f6b4f", "#f2c14e", "#252c3b"
_SUITS = {"s": ("♠", INK), "h": ("♥", "#c8102e"), "d": ("♦", "#1560bd"), "c": ("♣", "#12793d")}
FACE_DOWN = "?"


def add(parent: Element, tag: str, **attributes: object) -> Element:
    """An attribute of None is left out."""
    spelt = {key.replace("_", "-"): value for key, value in attributes.items() if value is not None}
    return SubElement(parent, tag, {k: f"{v:.1f}" if isinstance(v, float) else str(v) for k, v in spelt.items()})


def canvas(about: str, height: float = HEIGHT) -> Element:
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {WIDTH} {height:.0f}"})
    svg.attrib |= {"font-family": "'Source Sans', 'DejaVu Sans', sans-serif", "role": "group", "aria-label": about}
    return svg


def finished(svg: Element) -> str:
    return tostring(svg, encoding="unicode")


def at(parent: Element, x: float, y: float, scale: float = 1, action: object = None) -> Element:
    """A group with its own origin. With an action it can be clicked."""
    return add(parent, "g", transform=f"translate({x:.1f} {y:.1f}) scale({scale})", data_action=action)


def write(
    parent: Element, text: str, x: float = 0, y: float = 0, size: float = 15, fill: str = PAPER, **more: object
) -> None:
    add(
        parent, "text", x=x, y=y + 0.35 * size, font_size=size, fill=fill, **{"text_anchor": "middle"} | more
    ).text = text


def blank_card(parent: Element, face_up: bool = True) -> None:
    """44 by 62, about the origin."""
    add(parent, "rect", x=-22, y=-31, width=44, height=62, rx=5, fill=PAPER, stroke="#00000055")
    if not face_up:
        add(parent, "rect", x=-18, y=-27, width=36, height=54, rx=3, fill="#34508c")
        add(parent, "path", d="M0-16 11 0 0 16-11 0z", fill="none", stroke="#ffffff88")


def cards(parent: Element, names: Sequence[str], x: float, y: float, scale: float = 1) -> None:
    """In a row. A name such as `As` has a suit, and anything else is only written."""
    for place, name in enumerate(names):
        card = at(parent, x + 47 * scale * (place - (len(names) - 1) / 2), y, scale)
        blank_card(card, name != FACE_DOWN)
        if len(name) == 2 and name[1] in _SUITS:
            write(card, name[0].replace("T", "10"), y=-13, size=24, fill=_SUITS[name[1]][1], font_weight=700)
            write(card, _SUITS[name[1]][0], y=13, size=26, fill=_SUITS[name[1]][1])
        elif name != FACE_DOWN:
            write(card, name, size=min(28, 72 / len(name)), fill=INK, font_weight=700)


def chips(parent: Element, amount: float, x: float, y: float, title: str = "") -> None:
    text = title + number_text(amount)
    pile = at(parent, x - 4 * len(text), y)
    for level in range(3):
        add(pile, "ellipse", cy=4 - 4 * level, rx=10, ry=5, fill="#d55e00", stroke=PAPER, stroke_dasharray="4 3")
    write(pile, text, x=15, text_anchor="start", font_weight=600)


def felt(svg: Element) -> None:
    add(svg, "rect", x=62, y=58, width=676, height=356, rx=178, fill=FELT, stroke="#5a3b22", stroke_width=12)


def around(place: int, seats: int, reach: float = 1) -> tuple[float, float]:
    """Clockwise from the bottom. A reach of one is the table's edge."""
    angle = 2 * math.pi * place / seats
    across, down = (math.copysign(abs(part) ** 0.8, part) for part in (-math.sin(angle), math.cos(angle)))
    return WIDTH / 2 + 328 * reach * across, 246 + 190 * reach * down


def name_plate(parent: Element, name: str, detail: str, x: float, y: float, lit: bool = False) -> None:
    plate = at(parent, x, y)
    add(
        plate,
        "rect",
        x=-68,
        y=-21,
        width=136,
        height=42,
        rx=9,
        fill=PLATE,
        stroke=GOLD if lit else "#59627a",
        stroke_width=2,
    )
    add(plate, "title").text = name
    write(plate, name if len(name) < 18 else name[:16] + "…", y=-9 if detail else 0, size=14, font_weight=600)
    write(plate, detail, y=10, size=13, fill=GOLD)


class Gambler(NamedTuple):
    name: str
    cards: Sequence[str]
    detail: str = ""
    bet: float = 0
    has_button: bool = False
    is_to_move: bool = False


def poker_table(players: Sequence[Gambler | None], viewer: int, board: Sequence[str], pot: float | None) -> str:
    """By seat; None for an empty one. The viewer sits at the bottom."""
    felt(svg := canvas("A poker table"))
    cards(svg, board, WIDTH / 2, 226, 1.1)
    if pot is not None:
        chips(svg, pot, WIDTH / 2, 282 if board else 236, "Pot ")
    for seat, player in enumerate(players):
        if player:
            x, y = around(seat - viewer, len(players))
            y += 20 * (y < 200)
            cards(svg, player.cards, x, y - (54 if seat == viewer else 46), 1.05 if seat == viewer else 0.85)
            name_plate(svg, player.name, player.detail, x, y, player.is_to_move)
            if player.bet:
                bet_x, bet_y = around(seat - viewer, len(players), 0.62)
                chips(svg, player.bet, bet_x + 88 * (seat == viewer), bet_y - 10 * (y > 300) + 14 * (seat == viewer))
            if player.has_button:
                add(button := at(svg, x + 62, y - 24), "circle", r=11, fill=PAPER, stroke=INK)
                write(button, "D", size=13, fill=INK, font_weight=700)
    return finished(svg)


def text_picture(text: str) -> str:
    lines = text.expandtabs().splitlines() or [""]
    size = min(18.0, 1300 / max(1, *map(len, lines)))
    svg = canvas("The game, as text", 1.3 * size * (len(lines) + 1))
    for number, line in enumerate(lines, start=1):
        write(
            svg,
            line,
            4,
            1.3 * size * number,
            size,
            "currentColor",
            text_anchor="start",
            style="white-space: pre; font-family: monospace",
        )
    return finished(svg)
