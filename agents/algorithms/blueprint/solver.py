"""Sampled CFR with linear discounting (Brown and Sandholm, 2019), on any number of threads."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ....engine.compiled.jit import Record, new_record
from ....engine.trees.nodes import CHANCE
from ...learning.interface import Tensors
from ..cfr.walker import Threads
from .abstract_tree import MAX_STREETS, AbstractTree
from .sampling import BATCH, CERTAIN, DEAL, VISIT, Tables, Walk, add_averages, add_regrets, iterate

Dealer = Callable[[int, int, np.ndarray], None]
"""A dealer takes (seed, first, deals), and fills in the DEAL records of the iterations from `first` on.

`first` is always a multiple of GROUP.
"""

GROUP = 16
"""This many iterations in a row stay on one thread, so that a dealer may share work among them."""
_PIECE = 256 * GROUP
"""A thread deals this many iterations at a time."""
_LEAST_BATCH = 16 * GROUP
_MOST_BATCH = 2**17
_CELLS_AN_ITERATION = (500, 100)
"""A batch has an iteration for this many of the table's cells: for the first number early on, and the second later.

Taking a batch in costs a pass over the table, so a large table needs large batches.
"""
_BATCH_GROWTH = 1 / 200
"""Between those bounds, a batch has this share of the iterations so far."""
_TOP_VALUE = 2**30 // _MOST_BATCH - 1
"""The largest win counts this many units, so that a batch's changes fit 32 bits."""
_HOPELESS_WINS = 40
"""A move is hopeless once its regret is below that of missing the largest win this often, at the present weight."""
_TREMBLE = 0.2
"""The opponent's share of random moves is this, divided by the square root of the number of batches.

Those moves teach the player replies to odd play.
"""
_WEIGHT_AN_ITERATION = 1e-9


def table_bytes(cells: int, threads: int) -> tuple[int, int]:
    """Return the bytes of the solver's state, and those of all its tables."""
    state = cells * (4 + 4 + 2)  # regrets and averages are float32, and the current strategy is int16
    changes = 4 * cells * threads
    return state, state + changes


def _without_idle_chance(steps: np.ndarray) -> np.ndarray:
    """Replace each chance node that has one child by that child, which spares a walk one wait for memory."""
    is_idle = (steps["kind"] == CHANCE) & (steps["children"] == 1)
    return np.asarray(steps[np.where(is_idle, steps["first_child"], np.arange(len(steps)))])


class SampledCfr:
    """A solver that samples in batches of iterations.

    The players take turns, with a batch each. A batch's weight is in proportion to the iterations so far.
    """

    def __init__(self, tree: AbstractTree, seed: int, threads: Threads) -> None:
        self.tree = tree
        self.iterations = 0
        self._batches = 0
        self._seed = seed
        self._threads = threads
        self._scale = _TOP_VALUE / float(np.abs(tree.steps["won"]).max())
        self._last_street = tree.last_street
        current = np.zeros(tree.cells, np.int16)
        for section, lengths in enumerate(tree.row_lengths):
            tree.part(current, section)[:] = np.repeat(CERTAIN // lengths, lengths)
        self._tables = Tables(
            regrets=np.zeros(tree.cells, np.float32),
            averages=np.zeros(tree.cells, np.float32),
            current=current,
            changes=np.zeros((threads.workers, tree.cells), np.int32),
        )
        steps = _without_idle_chance(tree.steps)
        self._walks = [
            Walk(steps, tree.sections, current, changes, np.zeros(len(steps), VISIT), np.zeros(len(steps), np.uint32))
            for changes in self._tables.changes
        ]
        self._deals = np.zeros((threads.workers, _PIECE), DEAL)

    def _batch_size(self) -> int:
        least, most = (self.tree.cells / cells for cells in _CELLS_AN_ITERATION)
        size = min(max(least, _BATCH_GROWTH * self.iterations), most, _MOST_BATCH)
        return max(_LEAST_BATCH, int(size) // GROUP * GROUP)

    def _next_batch(self, size: int) -> Record:
        """Return the BATCH record for the next `size` iterations."""
        weight = _WEIGHT_AN_ITERATION * (self.iterations + size)
        return new_record(
            BATCH,
            seed=self._seed,
            player=self._batches % 2,
            scale=self._scale,
            tremble=_TREMBLE / math.sqrt(1 + self._batches),
            weight=weight,
            hopeless_regret=-_HOPELESS_WINS * _TOP_VALUE * weight,
        )

    def _sample(self, dealer: Dealer, batch: Record, size: int, thread: int) -> int:
        """Run one thread's share of a batch, and return how many moves it considered."""
        groups = size // GROUP
        first, end = (self.iterations + GROUP * (groups * n // self._threads.workers) for n in (thread, thread + 1))
        moves = 0
        for start in range(first, end, _PIECE):
            deals = self._deals[thread, : min(_PIECE, end - start)]
            dealer(self._seed, start, deals)
            moves += iterate(self._walks[thread], batch, start, deals)
        return moves

    def _take_in(self, batch: Record, thread: int) -> None:
        """Add a batch's changes to the tables, for one thread's share of each section's buckets."""
        for section, (start, width, buckets) in enumerate(self.tree.sections.tolist()):
            player, street = divmod(section, MAX_STREETS)
            first, end = (start + width * (buckets * n // self._threads.workers) for n in (thread, thread + 1))
            lengths = self.tree.row_lengths[section]
            if player == batch["player"]:
                add_regrets(
                    self._tables, batch, lengths, first, end, street < self._last_street
                )  # no pruning on the last
            else:
                add_averages(self._tables, batch, lengths, first, end)

    def run_batch(self, dealer: Dealer) -> int:
        """Run the next batch, and return how many moves it considered."""
        size = self._batch_size()
        batch = self._next_batch(size)
        threads = range(self._threads.workers)
        moves = sum(self._threads.parallel(partial(self._sample, dealer, batch, size), threads))
        self._threads.parallel(partial(self._take_in, batch), threads)
        self.iterations += size
        self._batches += 1
        return int(moves)

    def warm_up(self, dealer: Dealer) -> None:
        """Compile the kernels, by a batch whose changes are not taken in. The solver is of no use afterwards."""
        batch = self._next_batch(GROUP)
        self._take_in(batch, 0)
        self._sample(dealer, batch, GROUP, self._threads.workers - 1)

    def weights(self) -> np.ndarray:
        """Return a table in proportion to the average strategy. Where that is empty, the current one decides."""
        return np.asarray(self._tables.averages + np.float32(_WEIGHT_AN_ITERATION) * self._tables.current.clip(0))

    def state(self) -> Tensors:
        """Return the solver's own arrays, and not copies of them."""
        tables = self._tables
        counts = np.array([self.iterations, self._batches])
        return {"regrets": tables.regrets, "averages": tables.averages, "current": tables.current, "counts": counts}

    def load(self, state: Tensors) -> None:
        for name in ("regrets", "averages", "current"):
            getattr(self._tables, name)[:] = state[name]
        self.iterations, self._batches = state["counts"].tolist()
