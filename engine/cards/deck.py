"""Cards. A card is 13 × suit + rank, and a set of cards is a bit mask."""

import re
from functools import lru_cache

import numpy as np

from ..compiled.bits import nth_bit
from ..compiled.jit import Record, inlined
from ..compiled.streams import random_word
from ..errors import InputError
from ..masks import bits_of

RANKS = "23456789TJQKA"
SUITS = "cdhs"
DECK = (1 << 52) - 1
_FRACTION = (1 << 56) - 1
_CACHED_NAMES = 2**15
"""This many sets of cards are enough for every hand, flop and single card."""


def card_name(card: int) -> str:
    return RANKS[card % 13] + SUITS[card // 13]


@lru_cache(maxsize=_CACHED_NAMES)
def card_names(mask: int) -> tuple[str, ...]:
    """Highest rank first."""
    return tuple(card_name(card) for card in sorted(bits_of(mask), key=lambda card: (-(card % 13), -card)))


def read_cards(text: str) -> list[int]:
    """Cards such as `AsKd` or `as, 10h`, in order."""
    packed = re.sub(r"[\s,]+", "", text).replace("10", "T")
    cards: list[int] = []
    for start in range(0, len(packed), 2):
        name = packed[start : start + 2]
        if len(name) < 2 or name[0].upper() not in RANKS or name[1].lower() not in SUITS:
            raise InputError(f"{name!r} in {text!r} is not a card; write a rank (2-9 T J Q K A) and a suit (c d h s)")
        card = 13 * SUITS.index(name[1].lower()) + RANKS.index(name[0].upper())
        if card in cards:
            raise InputError(f"{card_name(card)} is repeated in {text!r}")
        cards.append(card)
    return cards


def mask_of(text: str) -> int:
    return sum(1 << card for card in read_cards(text))


@inlined
def random_fraction(stream: Record) -> int:
    """Enough randomness for `draw_card` to draw seven cards."""
    return int(np.int64(random_word(stream))) & _FRACTION


@inlined
def draw_card(fraction: int, deck: int, size: int) -> tuple[int, int]:
    """One of the deck's `size` cards, and what is left of the fraction.

    Times the size, the whole part picks the card and the rest is a new fraction, so one random word serves many draws.
    """
    scaled = fraction * size
    return nth_bit(deck, scaled >> 56), scaled & _FRACTION
