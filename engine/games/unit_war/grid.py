"""Unit War on a grid, as a small poker. A bet of the ante is its check, and its sizes count beyond the ante."""

from functools import lru_cache

import numpy as np

from ...trees.holdings import one_card
from ...trees.nodes import MAX_SIZES, Betting
from ...trees.public_tree import PublicTree

STRENGTHS = 130  # ten rows of a range chart
_LEAST_STEP = 1e-4


@lru_cache(maxsize=8)
def grid_tree(ante: float) -> PublicTree:
    """Build the tree for an ante. Sizes grow by a constant factor, since what matters is their ratio to the pot."""
    totals = np.geomspace(max(ante, _LEAST_STEP), 1, MAX_SIZES + 1)[1:-1]
    sizes = sorted({float(f"{total - ante:.3g}") for total in totals} | {1 - ante})
    sizes = [size for size in sizes if 0 < size <= 1 - ante]
    strengths = [f"{(cell + 0.5) / STRENGTHS:.3f}" for cell in range(STRENGTHS)]
    betting = Betting(ante=ante, rounds=([sizes, sizes],), check_raises=False)
    return PublicTree(betting, one_card(strengths, blocks=False))
