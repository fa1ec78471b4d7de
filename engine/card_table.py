"""The parts of a card table's picture, and the table that all poker games share."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from .drawing import GOLD, INK, NARROW, PAPER, WIDE, Layout, add, at, picture, write

FACE_DOWN = "?"
WIDE_HEIGHT = 480
SUIT_STYLES = {"s": ("♠", INK), "h": ("♥", "#c8102e"), "d": ("♦", "#1560bd"), "c": ("♣", "#12793d")}
"""This has each suit's symbol and colour."""

Point = tuple[float, float]

_FELT = "#1f6b4f"
_RIM = "#5a3b22"
_PLATE = "#252c3b"
_PLATE_EDGE = "#59627a"
_CARD_PITCH = 47
_PLATE_WIDTHS = {WIDE: 140, NARROW: 122}
_PLATE_LINE = 17
_LETTER_WIDTH = 0.5
"""This is about the mean width of a letter, as a share of the font's size."""

_NARROW_COLUMNS = (68, 200, 332)
_NARROW_TOP_PAIR = (125, 275)
_NARROW_SEATS = 9
"""A table with more seats than this has three in its top row."""
_NARROW_ROW = 118
"""This is the height of a row of seats."""
_NARROW_BOARD = 116
"""This is the height of the band for the board and the pot."""


def blank_card(parent: Element, face_up: bool = True) -> None:
    """Draw a card of 44 by 62 about the origin."""
    add(parent, "rect", x=-22, y=-31, width=44, height=62, rx=5, fill=PAPER, stroke="#00000055")
    if not face_up:
        add(parent, "rect", x=-18, y=-27, width=36, height=54, rx=3, fill="#34508c")
        add(parent, "path", d="M0-16 11 0 0 16-11 0z", fill="none", stroke="#ffffff88")


def card_row(parent: Element, names: Sequence[str], x: float, y: float, scale: float) -> None:
    """Draw cards in a row. A name such as `As` has a suit, and anything else is only written."""
    for place, name in enumerate(names):
        card = at(parent, x + _CARD_PITCH * scale * (place - (len(names) - 1) / 2), y, scale)
        blank_card(card, name != FACE_DOWN)
        if len(name) == 2 and name[1] in SUIT_STYLES:
            symbol, colour = SUIT_STYLES[name[1]]
            write(card, name[0].replace("T", "10"), y=-13, size=24, fill=colour, font_weight=700)
            write(card, symbol, y=13, size=26, fill=colour)
        elif name != FACE_DOWN:
            write(card, name, size=min(28, 76 / len(name)), fill=INK, font_weight=700)


def chip_pile(parent: Element, text: str, x: float, y: float) -> None:
    """Draw a pile of chips with its amount beside it."""
    pile = at(parent, x - 4 * len(text), y)
    for level in range(3):
        add(pile, "ellipse", cy=4 - 4 * level, rx=10, ry=5, fill="#d55e00", stroke=PAPER, stroke_dasharray="4 3")
    write(pile, text, x=15, text_anchor="start", font_weight=600)


def felt(parent: Element, layout: Layout, height: float) -> None:
    """Draw the table: an oval that the players sit around, or in the narrow layout a cloth beneath them all."""
    if layout is WIDE:
        add(parent, "rect", x=62, y=58, width=676, height=356, rx=178, fill=_FELT, stroke=_RIM, stroke_width=12)
    else:
        cloth(parent, layout.width, height)


def cloth(parent: Element, width: float, height: float) -> None:
    """Cover the whole picture with felt."""
    add(parent, "rect", x=2, y=2, width=width - 4, height=height - 4, rx=24, fill=_FELT, stroke=_RIM, stroke_width=4)


def around(place: int, seats: int, reach: float = 1) -> Point:
    """Find a place at the oval table, clockwise from the bottom. A reach of one is the table's edge."""
    angle = 2 * math.pi * place / seats
    across, down = (math.copysign(abs(part) ** 0.8, part) for part in (-math.sin(angle), math.cos(angle)))
    return WIDE.width / 2 + 328 * reach * across, 246 + 190 * reach * down


def name_plate(parent: Element, layout: Layout, name: str, details: Sequence[str], place: Point, lit: bool) -> None:
    """Draw a name with its details beneath it. The plate grows downwards if they need a second line."""
    width = _PLATE_WIDTHS[layout]
    letters = int((width - 6) / (_LETTER_WIDTH * layout.small_text))
    lines = _packed(details, letters)
    plate = at(parent, *place)
    height = 25 + _PLATE_LINE * max(1, len(lines))
    edge = GOLD if lit else _PLATE_EDGE
    add(plate, "rect", x=-width / 2, y=-21, width=width, height=height, rx=9, fill=_PLATE, stroke=edge, stroke_width=2)
    add(plate, "title").text = name
    write(plate, _shortened(name, letters - 1), y=-9 if lines else 0, size=layout.small_text, font_weight=600)
    for number, line in enumerate(lines):
        write(plate, line, y=9 + _PLATE_LINE * number, size=layout.small_text, fill=GOLD)


def _shortened(name: str, letters: int) -> str:
    """Leave out the middle, since the names of checkpoints and settings differ at their ends."""
    if len(name) <= letters:
        return name
    tail = letters // 3
    return f"{name[: letters - tail - 2]}…{name[-tail:]}"


def _packed(details: Sequence[str], letters: int) -> list[str]:
    """Put as many details on each line as fit."""
    lines: list[str] = []
    for detail in filter(None, details):
        if lines and len(f"{lines[-1]} · {detail}") <= letters:
            lines[-1] += f" · {detail}"
        else:
            lines.append(detail)
    return lines


class PokerSeat(NamedTuple):
    """This is what the picture shows of one player."""

    name: str
    cards: Sequence[str]
    details: Sequence[str] = ()
    bet: str = ""
    has_button: bool = False
    is_to_move: bool = False


class _Plan(NamedTuple):
    """Where things go on a poker table. The seats are listed clockwise from the viewer's."""

    height: float
    board_y: float
    plates: list[Point]
    bets: list[Point]


def _wide_plan(seats: int) -> _Plan:
    """Seat the players around the oval, with each bet nearer to the middle and clear of the cards."""
    plates = []
    bets = []
    for place in range(seats):
        x, y = around(place, seats)
        bet_x, bet_y = around(place, seats, 0.6)
        if place == 0:
            bet_x += 100
            bet_y += 20
        elif y > 300:
            bet_y -= 14
        elif y < 200:
            y += 32 if seats == 2 else 20
            bet_y += 8
        plates.append((x, y))
        bets.append((bet_x, bet_y))
    return _Plan(WIDE_HEIGHT, 214, plates, bets)


def _narrow_plan(seats: int) -> _Plan:
    """Seat the players in rows, with the board across the middle and each bet beneath its plate."""
    left, middle, right = _NARROW_COLUMNS
    top_xs: Sequence[int] = (middle,) if seats % 2 == 0 else _NARROW_TOP_PAIR
    if seats > _NARROW_SEATS:
        top_xs = _NARROW_COLUMNS
    per_side = (seats - 1 - len(top_xs)) // 2
    top = 96 if seats == 2 else 80
    upper_rows = [top + _NARROW_ROW] if per_side >= 2 else []
    board_y = max([top, *upper_rows]) + 80
    first_lower = max([top, *upper_rows]) + _NARROW_BOARD + _NARROW_ROW
    lower_rows = [first_lower, first_lower + _NARROW_ROW] if per_side == 3 else [first_lower]
    side_rows = [*upper_rows, *lower_rows] if per_side else []
    plates: list[Point] = [(middle, lower_rows[-1])]
    plates += [(left, y) for y in reversed(side_rows)]
    plates += [(x, top) for x in top_xs]
    plates += [(right, y) for y in side_rows]
    return _Plan(lower_rows[-1] + 60, board_y, plates, [(x, y + 34) for x, y in plates])


def _paint_poker_table(
    players: Sequence[PokerSeat | None], board: Sequence[str], pot: str, group: Element, layout: Layout
) -> float:
    plan = _wide_plan(len(players)) if layout is WIDE else _narrow_plan(len(players))
    felt(group, layout, plan.height)
    card_row(group, board, layout.width / 2, plan.board_y, 1.1 if layout is WIDE else 1)
    chip_pile(group, pot, layout.width / 2, plan.board_y + (50 if board else 18))
    for place, player in enumerate(players):
        if player is None:
            continue
        x, y = plan.plates[place]
        if place == 0 or len(players) == 2:
            card_row(group, player.cards, x, y - 54, 1.05 if layout is WIDE else 1)
        else:
            card_row(group, player.cards, x, y - 46, 0.8)
        name_plate(group, layout, player.name, player.details, (x, y), player.is_to_move)
        if player.bet:
            chip_pile(group, player.bet, *plan.bets[place])
        if player.has_button:
            button = at(group, x + _PLATE_WIDTHS[layout] / 2 - 8, y - 28)
            add(button, "circle", r=11, fill=PAPER, stroke=INK)
            write(button, "D", size=layout.small_text, fill=INK, font_weight=700)
    return plan.height


def poker_table(players: Sequence[PokerSeat | None], viewer: int, board: Sequence[str], pot: str) -> str:
    """Draw the players, who are listed by seat with None for an empty one. The viewer sits at the bottom."""
    from_viewer = [*players[viewer:], *players[:viewer]]
    return picture("A poker table", partial(_paint_poker_table, from_viewer, board, f"Pot {pot}"))
