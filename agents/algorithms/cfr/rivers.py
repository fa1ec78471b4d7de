"""Solving again the rivers that a saved solution has left out.

Each river is solved by itself, from the ranges that the saved strategy brings there. Those may differ from what an
opponent really holds, so the result is somewhat more exploitable than the rivers that were left out.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .decisions import Tables
from .layout import DEAL, Layout
from .locks import read_locks
from .updates import apply_locks, iteration_walks, new_tables
from .variants import POSTFLOP_VARIANT, VARIANTS
from .walker import Walker

RIVER_ITERATIONS = 100
_STRAY_SHARE = 0.01
"""Every hand of the range counts at least this much beside a line's likeliest hand, so that each gets a strategy."""
_KEPT_RIVERS = 64


class RiverSolver:
    """A solver of single rivers, from the ranges that the `earlier` streets' strategy brings there."""

    def __init__(self, layout: Layout, earlier: Tables, locks: Sequence[str]) -> None:
        self._layout = layout
        self._earlier = earlier
        self._locks = read_locks(layout.tree, locks)
        self._walker = Walker(layout)
        self.solved = lru_cache(maxsize=_KEPT_RIVERS)(self._solve)
        """Given a board, this returns its part of the table. The latest results are kept."""

    def _take_ranges(self, board: int) -> None:
        """Leave each player's range at the start of each river in the walker's rows."""
        layout = self._layout
        rows = self._walker.scratch.rows
        is_last_deal = (layout.steps["kind"] == DEAL) & (layout.tree.nodes["street"] == layout.tree.streets - 2)
        for player, hands in enumerate(layout.hands):
            self._walker.spread_to(self._earlier, 1 - player, board)
            strays = _STRAY_SHARE * layout.tree.holdings.weights[player, hands]
            for start in np.unique(layout.steps["reach"][is_last_deal, player]):
                reach = rows[start : start + len(hands)]
                reach[:] = np.maximum(reach / (reach.max() or 1), strays)

    def _solve(self, board: int) -> np.ndarray:
        layout = self._layout
        walker = self._walker
        variant = VARIANTS[POSTFLOP_VARIANT]
        tables = new_tables(layout, variant, self._earlier.played.dtype, layout.cells_of(board))
        apply_locks(layout, self._locks, tables, range(board, board + 1))
        self._take_ranges(board)
        walker.run(tables, iteration_walks(walker, variant, 0, RIVER_ITERATIONS, board))
        return tables.average
