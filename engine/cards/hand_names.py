"""Poker hands in words."""

from ..masks import bits_of
from .score_tables import CATEGORIES, CATEGORY_SHIFT

_RANKS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king", "ace")
_RANK_BITS = len(_RANKS)
_STRAIGHT_SPAN = 3
"""A straight's score marks the rank this far below its top card."""


def _plural(rank: int) -> str:
    return "sixes" if _RANKS[rank] == "six" else f"{_RANKS[rank]}s"


def hand_name(score: int) -> str:
    """Name the hand that has this score, as in `two pair, kings and nines`. Kickers are left out."""
    making, kickers = divmod(score % (1 << CATEGORY_SHIFT), 1 << _RANK_BITS)
    top = making.bit_length() - 1
    match CATEGORIES[score >> CATEGORY_SHIFT]:
        case "high_card":
            return f"{_RANKS[top]} high"
        case "pair":
            return f"a pair of {_plural(top)}"
        case "two_pair":
            return f"two pair, {_plural(top)} and {_plural(min(bits_of(making)))}"
        case "trips":
            return f"three {_plural(top)}"
        case "straight":
            return f"a straight, {_RANKS[top + _STRAIGHT_SPAN]} high"
        case "flush":
            return f"a flush, {_RANKS[top]} high"
        case "full_house":
            return f"a full house, {_plural(top)} full of {_plural(kickers.bit_length() - 1)}"
        case "quads":
            return f"four {_plural(top)}"
        case _:
            return f"a straight flush, {_RANKS[top + _STRAIGHT_SPAN]} high"
