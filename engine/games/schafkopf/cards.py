"""Schafkopf's cards. A card is its position in CARDS, and a set of cards is a bit mask."""

import numpy as np

from ...errors import IllegalActionError
from ...masks import bits_of

_PLAIN = ("7", "8", "9", "K", "X", "A")
_VALUES = {"A": 11, "X": 10, "K": 4, "O": 3, "U": 2}
SUIT_NAMES = {"S": "Schellen", "G": "Gras", "E": "Eichel", "H": "Herz"}

# Weakest first, so that the highest bit among the led suit and the trumps wins a trick.
CARDS = (
    *(suit + rank for suit in "SGEH" for rank in _PLAIN),
    *(suit + rank for rank in "UO" for suit in "SHGE"),
)
DECK = (1 << 32) - 1
TRUMPS = DECK >> 18 << 18
POINTS = np.array([_VALUES.get(name[1], 0) for name in CARDS], np.int64)
SUIT = np.array([TRUMPS if TRUMPS >> card & 1 else 0b111111 << card // 6 * 6 for card in range(32)], np.int64)
"""For each card, the cards that follow it. Trump is a suit of its own."""

_NUMBERS = {name: card for card, name in enumerate(CARDS)}


def read_card(name: object) -> int:
    card = _NUMBERS.get(name.strip().upper().replace("10", "X")) if isinstance(name, str) else None
    if card is None:
        raise IllegalActionError(f"{name!r} is not a card; a card is a suit (E G H S) and a rank (A X K O U 9 8 7)")
    return card


def card_names(mask: int) -> tuple[str, ...]:
    """Strongest first."""
    return tuple(CARDS[card] for card in bits_of(mask))[::-1]
