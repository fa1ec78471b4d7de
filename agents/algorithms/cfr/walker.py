"""The memory and the threads of walks over one tree."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....engine.compiled.lanes import aligned_zeros
from .decisions import BRANCHES, DOWN, FOLLOW, UP, WALK, Tables
from .endings import new_sweep
from .hand_lists import BYTES_A_HAND
from .layout import SPARE_ROW, Layout
from .walks import DISMISSED, Scratch, Shared, Tree, take_part


class Threads(NamedTuple):
    """The threads that a walk may use.

    `parallel` must start its items in order, since item 0 leads and the others wait for its work.
    """

    workers: int
    parallel: Callable[[Callable[[int], Any], Sequence[int]], list[Any]]


ONE_THREAD = Threads(1, lambda work, items: list(map(work, items)))


class Outcome(NamedTuple):
    """What comes of both players following a strategy: each one's return, and their values wherever a card is due."""

    returns: np.ndarray
    sums: np.ndarray
    """These are each player's `Shared.sums`, as [player, early board, deal, hand]."""


def no_locks(layout: Layout) -> np.ndarray:
    """Return a `Tables.locked` in which nothing is locked."""
    return np.zeros((len(layout.boards), len(layout.steps)), bool)


def walker_bytes(layout: Layout, threads: int) -> int:
    """Estimate the memory that walks need beside the tables."""
    branches = layout.branches
    early_boards, deals, _ = layout.sums_shape
    rows = min(threads, max(1, branches)) * layout.rows + (3 * early_boards + branches) * deals
    return layout.stride * (rows * layout.number_type.itemsize + 2 * len(layout.boards) * BYTES_A_HAND)


class Walker:
    """The owner of the rows and threads with which a tree is walked. It makes one walk at a time."""

    def __init__(self, layout: Layout, threads: Threads = ONE_THREAD) -> None:
        self.layout = layout
        self.tree = Tree(layout.route, layout.endings, layout.hand_lists)
        holdings = layout.tree.holdings
        shares = holdings.weights * holdings.boards["count"][0] / holdings.deal_weights.sum()
        self._shares = [shares[player, hands] for player, hands in enumerate(layout.hands)]
        """For each player and own hand, this weight turns the values at the root into an expected return."""
        branches = layout.branches
        self._threads = threads
        self._scratches = [self._new_scratch() for _ in range(max(1, min(threads.workers, branches)))]
        self.scratch = self._scratches[0]
        first_deals = int(layout.steps["deal"][: layout.route.blocks["end"][0]].max()) + 1
        self.shared = Shared(
            walk=np.zeros(1, WALK),
            sums=self._zeros(*layout.sums_shape[:2]),
            branch_sums=self._zeros(branches, first_deals),
            unused_sums=self._zeros(1, layout.sums_shape[1])[0],
            leaders_rows=self.scratch.rows,
            counters=np.zeros(DISMISSED + 1, np.int64),
        )

    def _zeros(self, boards: int, deals: int) -> np.ndarray:
        layout = self.layout
        return aligned_zeros(boards * deals * layout.stride, layout.number_type).reshape(boards, deals, layout.stride)

    def _new_scratch(self) -> Scratch:
        """Make one thread's scratch space, whose first two rows hold the players' ranges."""
        layout = self.layout
        rows = aligned_zeros(layout.rows * layout.stride, layout.number_type)
        ranges = rows[: SPARE_ROW * layout.stride].reshape(SPARE_ROW, layout.stride)
        for player, hands in enumerate(layout.hands):
            ranges[player, : len(hands)] = layout.tree.holdings.weights[player, hands]
        return Scratch(rows, new_sweep(layout.hand_lists, layout.number_type))

    def walks(self, players: np.ndarray, mode: int, board: int = 0) -> np.ndarray:
        """Return a WALK record for each of these players, over the whole tree or over one board of the last street."""
        record = self.layout.boards[board]
        walks = np.zeros(players.shape, WALK)
        walks["board"] = board
        walks["first_block"] = record["first_block"]
        walks["end_block"] = record["end_block"]
        walks["halves"] = DOWN | UP | BRANCHES if record["children"] else DOWN | UP
        walks["player"] = players
        walks["mode"] = mode
        return walks

    def run(self, tables: Tables, walks: np.ndarray) -> None:
        """Make these walks in turn. The first thread leads, and the others take branches from it."""
        counters = self.shared.counters
        counters[DISMISSED] = 0

        def work(number: int) -> None:
            try:
                is_helper = number > 0
                take_part(self.tree, tables, self.shared, self._scratches[number], walks.ravel(), is_helper)
            finally:
                counters[DISMISSED] = 1

        if len(self._scratches) == 1:
            work(0)
        else:
            self._threads.parallel(work, range(len(self._scratches)))

    def _mean_return(self, tables: Tables, player: int, mode: int) -> float:
        self.run(tables, self.walks(np.array([player]), mode))
        return float((self._shares[player] * self.values_at(0, player)).sum())

    def returns(self, tables: Tables, mode: int) -> np.ndarray:
        """Walk the whole tree for each player, and return what they make, in chips."""
        return np.array([self._mean_return(tables, player, mode) for player in (0, 1)])

    def outcome(self, tables: Tables) -> Outcome:
        """Find what comes of both players following the tables."""
        outcome = Outcome(np.zeros(2), np.zeros((2, *self.shared.sums.shape), self.layout.number_type))
        for player in (0, 1):
            outcome.returns[player] = self._mean_return(tables, player, FOLLOW)
            outcome.sums[player] = self.shared.sums
        return outcome

    def values_at(self, node: int, player: int) -> np.ndarray:
        """Read the values that the last walk left at a node, in chips and by the player's own hands."""
        row = self.layout.steps["row"][node]
        values: np.ndarray = self.scratch.rows[row : row + len(self.layout.hands[player])]
        return np.asarray(values.astype(float) * self.layout.unit)

    def set_range(self, player: int, weights: np.ndarray) -> None:
        """Give a player other weights for their own hands, from the next walk on."""
        first = player * self.layout.stride
        for scratch in self._scratches:
            scratch.rows[first : first + len(weights)] = weights

    def spread_to(self, tables: Tables, player: int, board: int) -> None:
        """Spread the opponent's reach over the streets before a board's."""
        for earlier in self.layout.runouts.path(board)[:-1]:
            walks = self.walks(np.array([player]), FOLLOW, earlier)
            walks["halves"] = DOWN
            self.run(tables, walks)

    def walk_block(self, tables: Tables, player: int, board: int, block: int, mode: int = FOLLOW) -> None:
        """Find the values of one block after `spread_to`. Those of later streets must be in the shared sums."""
        walks = self.walks(np.array([player]), mode, board)
        walks["first_block"] = block
        walks["end_block"] = block + 1
        walks["halves"] = DOWN | UP
        self.run(tables, walks)
