"""Cards. A card is 13 × suit + rank, and a set of cards is a bit mask."""

import re
from functools import lru_cache

from ..errors import InputError
from ..masks import bits_of

RANKS = "23456789TJQKA"
SUITS = "cdhs"
RANK_COUNT = len(RANKS)
SUIT_COUNT = len(SUITS)
DECK_SIZE = RANK_COUNT * SUIT_COUNT
DECK = (1 << DECK_SIZE) - 1
HOLE_SIZE = 2
FLOP_SIZE = 3
FULL_BOARD = 5
STARTING_HANDS = RANK_COUNT * RANK_COUNT
"""There are this many kinds of hand before the flop, such as AKs, and a range chart has a cell for each."""
_CACHED_NAMES = 2**15
"""This many sets of cards are enough for every hand, flop and single card."""


def card_name(card: int) -> str:
    return RANKS[card % RANK_COUNT] + SUITS[card // RANK_COUNT]


@lru_cache(maxsize=_CACHED_NAMES)
def card_names(mask: int) -> tuple[str, ...]:
    """Name the cards of a mask, the highest rank first."""
    cards = sorted(bits_of(mask), key=lambda card: (card % RANK_COUNT, card), reverse=True)
    return tuple(map(card_name, cards))


def read_cards(text: str) -> list[int]:
    """Read cards such as `AsKd` or `as, 10h`, in order."""
    packed = re.sub(r"[\s,]+", "", text).replace("10", "T")
    cards: list[int] = []
    for start in range(0, len(packed), 2):
        name = packed[start : start + 2]
        if len(name) < 2 or name[0].upper() not in RANKS or name[1].lower() not in SUITS:
            raise InputError(f"{name!r} in {text!r} is not a card; write a rank (2-9 T J Q K A) and a suit (c d h s)")
        card = RANK_COUNT * SUITS.index(name[1].lower()) + RANKS.index(name[0].upper())
        if card in cards:
            raise InputError(f"{card_name(card)} is repeated in {text!r}")
        cards.append(card)
    return cards


def mask_of(text: str) -> int:
    """Read cards as a bit mask."""
    return sum(1 << card for card in read_cards(text))
