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
CARD_COUNT = len(CARDS)
TRICKS = 8
"""A game has this many tricks, so each hand starts with as many cards."""
DECK = (1 << CARD_COUNT) - 1
_SUIT_LENGTH = len(_PLAIN)
_FIRST_TRUMP = CARDS.index("H7")
TRUMPS = DECK >> _FIRST_TRUMP << _FIRST_TRUMP
"""These are the trumps of a Ramsch: the hearts, the Unters and the Obers."""
POINTS = np.array([_VALUES.get(name[1], 0) for name in CARDS], np.int64)


def _cards_that_follow(card: int) -> int:
    if card >= _FIRST_TRUMP:
        return TRUMPS
    lowest_of_suit = card - card % _SUIT_LENGTH
    return (1 << _SUIT_LENGTH) - 1 << lowest_of_suit


SUIT = np.array([_cards_that_follow(card) for card in range(CARD_COUNT)], np.int64)
"""For each card, these are the cards that follow it in a Ramsch. Trump is a suit of its own."""

_NUMBERS = {name: card for card, name in enumerate(CARDS)}


def read_card(name: object) -> int:
    """Read a card's name, such as `EO` or `h10`, or raise IllegalActionError."""
    card = _NUMBERS.get(name.strip().upper().replace("10", "X")) if isinstance(name, str) else None
    if card is None:
        raise IllegalActionError(f"{name!r} is not a card; a card is a suit (E G H S) and a rank (A X K O U 9 8 7)")
    return card


def card_names(mask: int) -> tuple[str, ...]:
    """Name the cards of a mask, the strongest first."""
    return tuple(CARDS[card] for card in bits_of(mask))[::-1]
