"""Kernels that draw cards from a deck."""

import numpy as np

from ..compiled.bits import nth_bit
from ..compiled.jit import Record, inlined
from ..compiled.streams import random_word

_FRACTION_BITS = 56
_FRACTION = (1 << _FRACTION_BITS) - 1


@inlined
def random_fraction(stream: Record) -> int:
    """Draw a fixed-point fraction, with enough randomness for `draw_card` to draw seven cards."""
    return int(np.int64(random_word(stream))) & _FRACTION


@inlined
def draw_card(fraction: int, deck: int, size: int) -> tuple[int, int]:
    """Return one of the deck's `size` cards, and what is left of the fraction.

    Times the size, the whole part picks the card and the rest is a new fraction, so one random word serves many draws.
    """
    scaled = fraction * size
    return nth_bit(deck, scaled >> _FRACTION_BITS), scaled & _FRACTION
