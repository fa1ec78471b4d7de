"""Pictures for walking a hold'em tree: the board with the pot and the stacks, and the deck to turn a card from."""

from collections.abc import Collection
from functools import partial
from xml.etree.ElementTree import Element

from ..engine.card_table import FACE_DOWN, card_row, chip_pile, cloth, name_plate
from ..engine.cards.deck import RANKS, SUITS, card_name, card_names
from ..engine.drawing import GOLD, WIDE, Layout, add, at, picture
from ..engine.formatting import number_text
from ..engine.trees.public_tree import Place, PublicTree

_AMOUNT_DIGITS = 9
_WIDE_HEIGHT = 92
_NARROW_HEIGHT = 160
_HALF_A_LINE = 8
_DECK_COLUMN = 48
_DECK_ROW = 67
_USED_OPACITY = 0.15
_POSITIONS = ("OOP", "IP")
"""The first player is out of position, and the second is in position."""


def board_picture(tree: PublicTree, place: Place, board: int) -> str:
    """Draw the board, the pot and what each player has left. The mask `board` is for a tree without its own."""
    given = map(card_name, tree.board) if tree.board else card_names(board)
    cards = [*given, *map(card_name, place.cards)]
    if tree.is_card_due(place.node):
        cards.append(FACE_DOWN)
    return picture(f"The board {' '.join(cards)}", partial(_paint_board, tree, place.node, cards))


def _amount(chips: float) -> str:
    return number_text(chips, _AMOUNT_DIGITS)


def _paint_board(tree: PublicTree, node: int, cards: list[str], group: Element, layout: Layout) -> float:
    """Draw the board, the pot and both players in one layout, and return its height."""
    spot = tree.spot(node)
    if layout is WIDE:
        height = _WIDE_HEIGHT
        board_at = (145, 46)
        pot_at = (350, 46)
        plates = [(545, 46), (710, 46)]
    else:
        height = _NARROW_HEIGHT
        board_at = (200, 46)
        pot_at = (196, 118)
        plates = [(74, 118), (326, 118)]
    cloth(group, layout.width, height)
    card_row(group, cards, *board_at, scale=1)
    chip_pile(group, f"Pot {_amount(sum(spot.stakes))}", *pot_at)
    for player, stake in enumerate(spot.stakes):
        details = [f"Stack {_amount(tree.pot / 2 + tree.stack - stake)}"]
        x, y = plates[player]
        if spot.bets[player] and not tree.is_card_due(node):
            y -= _HALF_A_LINE
            details.append(f"has bet {_amount(spot.bets[player])}")
        name = f"Player {player + 1} ({_POSITIONS[player]})"
        name_plate(group, layout, name, details, (x, y), lit=spot.kind == player)
    return height


def deck_picture(used: Collection[int], chosen: int | None = None) -> str:
    """Draw the deck by suit, aces first. A click on a card that is not `used` has the card's name as its action."""
    return picture("The deck", partial(_paint_deck, used, chosen))


def _paint_deck(used: Collection[int], chosen: int | None, group: Element, layout: Layout) -> float:
    """Draw the deck in one layout, and return its height."""
    scale = layout.width / len(RANKS) / _DECK_COLUMN
    for row, suit in enumerate(reversed(range(len(SUITS)))):
        for column, rank in enumerate(reversed(range(len(RANKS)))):
            card = len(RANKS) * suit + rank
            is_free = card == chosen or card not in used
            x = scale * _DECK_COLUMN * (column + 0.5)
            y = scale * _DECK_ROW * (row + 0.5)
            drawn = at(group, x, y, scale, action=card_name(card) if is_free else None)
            drawn.set("aria-label", card_name(card))
            card_row(drawn, [card_name(card)], 0, 0, scale=1)
            if card == chosen:
                add(drawn, "rect", x=-22, y=-31, width=44, height=62, rx=5, fill="none", stroke=GOLD, stroke_width=4)
            elif not is_free:
                drawn.set("opacity", str(_USED_OPACITY))
    return scale * _DECK_ROW * len(SUITS)
