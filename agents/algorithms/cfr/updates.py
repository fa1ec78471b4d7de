"""The iterations of CFR on a public tree. The players update in turn.

A player's strategy is added to their average during the opponent's walk, which works out its reach anyway. The average
is kept as the weighted sum divided by t**(power + 1), so that it never grows past 1.
"""

import numpy as np

from ....engine.compiled.lanes import aligned_zeros, as_stored
from .decisions import DOWN, UPDATE, Tables
from .layout import Layout
from .locks import Lock
from .variants import Variant
from .walker import Walker, no_locks

_WOBBLE = 0.02
"""`dithered` changes the average's scale by up to this share."""
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def new_tables(layout: Layout, variant: Variant, stored_type: np.dtype[np.generic], cells: slice) -> Tables:
    """Make empty tables for these cells. The system only provides their memory when it is first used."""
    size = cells.stop - cells.start
    regret = aligned_zeros(size, stored_type)
    played = aligned_zeros(size, stored_type) if variant.prediction else regret
    return Tables(played, regret, aligned_zeros(size, stored_type), no_locks(layout), cells.start)


def apply_locks(layout: Layout, locks: list[Lock], tables: Tables, boards: range) -> None:
    """Hold the locked decisions on these boards to their strategies. Of two locks, that with more cards holds."""
    for lock in sorted(locks, key=lambda lock: len(lock.named_cards)):
        hands = layout.hands[layout.tree.player(lock.place.node)]
        chances = as_stored(lock.chances[:, hands], tables.played.dtype)
        for board in boards:
            if lock.holds_on(layout.runouts.boards[board].cards):
                cells = layout.cell_numbers(board, lock.place.node) - tables.first_cell
                tables.played[cells] = chances
                tables.average[cells] = chances
                tables.locked[board, lock.place.node] = True


def iteration_walks(walker: Walker, variant: Variant, first: int, last: int, board: int = 0) -> np.ndarray:
    """Return the WALK records of iterations `first` + 1 to `last`, as [iteration, player]."""
    t = np.arange(first + 1.0, last + 1.0)[:, None]
    walks = walker.walks(np.tile([0, 1], (len(t), 1)), UPDATE, board)
    walks["positive_kept"] = variant.positive_kept(t)
    walks["negative_kept"] = variant.negative_kept
    walks["prediction"] = variant.prediction
    walks["average_kept"] = ((t - 1) / t) ** (variant.averaging_power + 1)
    walks["average_weight"] = 1 / t
    return walks


def dithered(walks: np.ndarray, first: int) -> np.ndarray:
    """Let the scale of the average wobble a little from one iteration to the next, which changes no strategy.

    Late in a solve an update is smaller than a short float's last bit, and would always be rounded away. With a
    changing scale it is rounded up or down as if at random, and so counts on average.
    """
    t = np.arange(first, first + len(walks) + 1.0)
    scales = 1 + _WOBBLE * (t * t * _GOLDEN_RATIO % 1)  # equal steps would round alike too often
    walks["average_kept"] *= (scales[1:] / scales[:-1])[:, None]
    return walks


def averaging_first(walks: np.ndarray) -> np.ndarray:
    """Average the first player's strategy before its update, as OpenSpiel does, and not after it.

    That takes one more pass down the tree, and only suits a tree of one street.
    """
    longer = walks[:, [1, 0, 1]]  # the second player's walk comes twice, at first only to average on the way down
    longer["halves"][:, 0] = DOWN
    longer["average_weight"][:, 2] = 0
    return longer
