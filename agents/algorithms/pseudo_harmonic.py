"""Ganzfried and Sandholm's pseudo-harmonic mapping (2013), for a bet that lies between two known sizes.

Rounding to the nearest size would let an opponent buy a large bet's folds for less.
"""

from ...engine.compiled.jit import inlined


@inlined
def lower_share(low: float, amount: float, high: float, pot: float) -> float:
    """Return the probability with which an amount counts as the lower size."""
    return (high - amount) * (pot + low) / ((high - low) * (pot + amount))
