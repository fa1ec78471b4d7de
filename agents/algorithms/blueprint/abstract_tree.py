"""A betting tree whose players know only the bucket of their hand on the present street.

A *table* has a cell for each player, street, bucket, decision and action, in that order. So all that one deal reads of
a street lies close together. Saved blueprints are such tables, so this order cannot change without a migration.
"""

from collections.abc import Sequence

import numpy as np

from ....engine.compiled.jit import Record, inlined, record_type
from ....engine.trees.nodes import CHANCE

MAX_STREETS = 4

STEP = record_type(
    kind=np.int8,
    street=np.int8,
    children=np.int16,
    first_child=np.int32,
    cell=np.int32,  # where a decision's cells start within a bucket's
    won=np.float32,  # by the first player after a fold, or by the better hand at a showdown
)
SECTION = record_type(first_cell=np.int64, width=np.int64, buckets=np.int64)
"""A section is one player's part of a table for one street. Each of its buckets has `width` cells."""


@inlined
def section_of(player: int, street: int) -> int:
    """Return the number of a player's section for a street."""
    return MAX_STREETS * player + street


@inlined
def first_cell(section: Record, bucket: int) -> int:
    """Return the place in a table at which a bucket's cells start."""
    return int(section.first_cell + bucket * section.width)


class AbstractTree:
    """A betting tree with the layout of its tables.

    Node 0 is the root. A chance node with several children leads to the one that the deal names.
    """

    def __init__(self, steps: np.ndarray, buckets: Sequence[int]) -> None:
        """Lay out the tables, given STEP records whose `cell` is not yet set, and each street's number of buckets."""
        self.steps = steps.copy()
        self.sections = np.zeros(2 * MAX_STREETS, SECTION)
        self.row_lengths: list[np.ndarray] = []
        """For each section, this has the number of actions at each of its decisions."""
        self.cells = 0
        for number in range(len(self.sections)):
            player, street = divmod(number, MAX_STREETS)
            decisions = np.flatnonzero((steps["kind"] == player) & (steps["street"] == street))
            lengths = steps["children"][decisions].astype(np.int64)
            self.steps["cell"][decisions] = np.cumsum(lengths) - lengths
            count = buckets[street] if len(decisions) else 0
            self.sections[number] = self.cells, lengths.sum(), count
            self.row_lengths.append(lengths)
            self.cells += count * int(lengths.sum())

    @property
    def last_street(self) -> int:
        return int(self.steps["street"][self.steps["kind"] < CHANCE].max())

    def part(self, table: np.ndarray, section: int) -> np.ndarray:
        """Return a view of one section of a table, as [bucket, cell]."""
        first, width, buckets = self.sections[section].tolist()
        return table[first : first + buckets * width].reshape(buckets, width)

    def row_sums(self, table: np.ndarray) -> np.ndarray:
        """Return a table in which each cell has the sum over all actions of its decision and bucket."""
        lengths = np.concatenate(list(map(np.tile, self.row_lengths, self.sections["buckets"])))
        return np.repeat(np.add.reduceat(table, np.cumsum(lengths) - lengths), lengths)


def steps_of(nodes: np.ndarray) -> np.ndarray:
    """Copy from a public tree's nodes what an abstract tree needs."""
    steps = np.zeros(len(nodes), STEP)
    for field in ("kind", "street", "children", "first_child", "won"):
        steps[field] = nodes[field]
    return steps
