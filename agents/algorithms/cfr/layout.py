"""Where each number of a public tree's strategy is kept, and in which order the tree is walked.

A *table* has a cell for each board, decision, action and hand of the player to move. The boards follow each other. On
a board the first player's decisions come first, and within a decision the hands go in groups of eight, with all
actions of a group together. So a walk reads a table from front to back. Saved solutions and checkpoints are such
tables, so this order cannot change without a migration.

A walk keeps one *row* of numbers by hand for each node. The last street is cut into *blocks* of whole betting rounds,
which take turns in the same rows, so that those stay in the processor's cache.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import record_type
from ....engine.compiled.lanes import LANES
from ....engine.trees.nodes import CHANCE
from ....engine.trees.public_tree import PublicTree
from ....engine.trees.runouts import NO_SYMMETRY, Runouts
from .endings import Endings, batched_endings
from .hand_lists import HandLists, hand_lists

DEAL = -1
"""This is the kind of a step at which the next street's card is turned."""
SPARE_ROW = 2
"""The rows before this one hold the two ranges, and those after it belong to nodes."""
_ENDINGS_A_BLOCK = 64
"""A block of the last street ends at the first betting round that starts after it has this many endings."""
_MARGIN_TO_SUBNORMAL = 1e14
"""`Route.tiny` is this many times the smallest normal float."""

STEP = record_type(
    kind=np.int64,  # a node's, or DEAL
    children=np.int64,
    row=np.int64,  # where its row starts; the rows of siblings follow each other
    child_row=np.int64,
    reach=(np.int64, 2),  # by player: the row of their last move
    cell=np.int64,  # where a decision's cells start, on any board
    deal=np.int64,  # a deal's number within its street, or -1
    after_deal=np.int64,  # that of the deal which leads here, or -1
)
BLOCK = record_type(first=np.int64, end=np.int64, first_batch=np.int64, end_batch=np.int64)
BOARD = record_type(
    first_block=np.int64,
    end_block=np.int64,
    first_child=np.int64,
    children=np.int64,
    cell=np.int64,
    chance=np.float64,
)


class Route(NamedTuple):
    """A tree as the kernels that walk it take it. Its arrays are STEP, BLOCK and BOARD records."""

    steps: np.ndarray
    blocks: np.ndarray
    boards: np.ndarray
    widths: tuple[int, int]
    """These are the numbers of the players' hands, rounded up to whole lanes."""
    stride: int
    """This is the length of a row."""
    tiny: float
    """Regrets and averages smaller than this become zero, since some processors are very slow with subnormal floats."""


class Layout:
    """The places of all of a tree's numbers, in a table and in a walk's rows.

    A tree without a board (a small poker) has cells for every hand of both players, and works in float64. A post-flop
    spot has cells only for the hands in each range, and works in float32.
    """

    def __init__(self, tree: PublicTree, symmetries: np.ndarray = NO_SYMMETRY) -> None:
        self.tree = tree
        self.runouts = Runouts(tree, symmetries)
        weights = tree.holdings.weights
        self.number_type: np.dtype[np.floating] = np.dtype(np.float32) if tree.board else np.dtype(np.float64)
        self.hands = [np.flatnonzero(row) if tree.board else np.arange(len(row)) for row in weights]
        """By player, these are the hands that have cells."""
        self.unit = float(tree.nodes["stakes"].max() * weights.sum(axis=1).max()) if tree.board else 1.0
        """A walk counts values in units of this many chips, which keeps regrets within the range of 16-bit floats."""
        first, second = (LANES * math.ceil(len(hands) / LANES) for hands in self.hands)
        self.widths = first, second
        self.stride = max(self.widths)
        self.block_starts = _block_starts(tree)
        self.steps = self._steps()
        self.boards, self.cells = self._boards()

    @cached_property
    def has_rake(self) -> bool:
        return bool(self.tree.nodes["rake"].any())

    @property
    def rows(self) -> int:
        """Count the rows that a walk needs."""
        return int(self.steps["row"].max()) // self.stride + 1

    @property
    def branches(self) -> int:
        """Count the boards that follow the given one."""
        return int(self.boards["children"][0])

    @property
    def early_boards(self) -> int:
        """Count the boards before the last street. They come first."""
        return len(self.runouts.steps)

    @property
    def early_cells(self) -> int:
        """Count the cells of the boards before the last street."""
        return int(self.boards["cell"][self.early_boards])

    @property
    def sums_shape(self) -> tuple[int, int, int]:
        """Return the shape of one player's values wherever a card is due: by early board, deal and hand."""
        return self.early_boards, int(self.steps["deal"].max()) + 1, self.stride

    @cached_property
    def information_sets(self) -> int:
        """Count the pairs of a decision on a board and a hand that have cells."""
        hands = np.array([len(own) for own in self.hands])
        by_street = [hands[self.steps["kind"][self.decisions_on(street)]].sum() for street in range(self.tree.streets)]
        return int(sum(by_street[len(board.cards)] for board in self.runouts.boards))

    def cells_of(self, board: int) -> slice:
        """Return a board's part of a table."""
        end = self.boards["cell"][board + 1] if board + 1 < len(self.boards) else self.cells
        return slice(int(self.boards["cell"][board]), int(end))

    def block_of(self, node: int) -> int:
        """Return the number of the block that a node is in."""
        return int(np.searchsorted(self.block_starts, node, side="right")) - 1

    def _steps(self) -> np.ndarray:
        """Make the STEP record of each node."""
        nodes = self.tree.nodes
        streets = nodes["street"]
        steps = np.zeros(len(nodes), STEP)
        is_deal = (nodes["kind"] == CHANCE) & (streets + 1 < self.tree.streets)
        steps["kind"] = np.where(is_deal, DEAL, nodes["kind"])
        steps["children"] = np.where(is_deal, 0, nodes["children"])

        # Each node has a row. The blocks of the last street all start again at the same one.
        numbers = np.arange(len(nodes))
        last_street = np.searchsorted(streets, self.tree.streets - 1)
        own_block = self.block_starts[np.searchsorted(self.block_starts, numbers, side="right") - 1]
        rows = SPARE_ROW + 1 + numbers - np.maximum(0, own_block - last_street)
        # For a player who has not moved yet, a node's `last` points past the nodes, and so to their range's row.
        starts = np.append(rows, [0, 1]) * self.stride
        steps["row"] = starts[numbers]
        steps["child_row"] = starts[np.where(steps["children"], nodes["first_child"], 0)]
        steps["reach"] = starts[nodes["last"]]

        # Deals and cells are numbered within each street.
        steps["deal"] = -1
        steps["after_deal"] = -1
        for street in range(self.tree.streets):
            deals = np.flatnonzero(is_deal & (streets == street))
            steps["deal"][deals] = np.arange(len(deals))
            steps["after_deal"][nodes["first_child"][deals]] = np.arange(len(deals))
            decisions = self.decisions_on(street)
            sizes = self._cells_at(decisions)
            steps["cell"][decisions] = np.cumsum(sizes) - sizes
        return steps

    def decisions_on(self, street: int) -> np.ndarray:
        """List a street's decisions in the order of their cells, which has the first player's first."""
        nodes = self.tree.nodes
        return np.concatenate([np.flatnonzero((nodes["street"] == street) & (nodes["kind"] == p)) for p in (0, 1)])

    def _cells_at(self, decisions: np.ndarray) -> np.ndarray:
        """Return how many cells each of these decisions has on one board."""
        nodes = self.tree.nodes[decisions]
        return np.asarray(nodes["children"] * np.array(self.widths)[nodes["kind"]])

    def _boards(self) -> tuple[np.ndarray, int]:
        """Make the BOARD record of each board, and count the cells of all of them."""
        listed = self.runouts.boards
        streets = np.array([len(board.cards) for board in listed])
        boards = np.zeros(len(listed), BOARD)
        streets_of_blocks = self.tree.nodes["street"][self.block_starts]
        boards["first_block"] = np.searchsorted(streets_of_blocks, streets)
        boards["end_block"] = np.searchsorted(streets_of_blocks, streets, side="right")
        parents = np.array([board.parent for board in listed[1:]], np.int64)
        boards["children"] = np.bincount(parents, minlength=len(listed))
        boards["first_child"] = 1 + np.cumsum(boards["children"]) - boards["children"]
        boards["chance"] = [board.chance for board in listed]
        by_street = [self._cells_at(self.decisions_on(street)).sum() for street in range(self.tree.streets)]
        sizes = np.array(by_street)[streets]
        boards["cell"] = np.cumsum(sizes) - sizes
        return boards, int(sizes.sum())

    @cached_property
    def _batched(self) -> tuple[Endings, np.ndarray]:
        spare = SPARE_ROW * self.stride
        return batched_endings(self.tree.nodes, self.steps, self.block_starts, spare, self.unit, self.number_type)

    @property
    def endings(self) -> Endings:
        return self._batched[0]

    @cached_property
    def hand_lists(self) -> HandLists:
        return hand_lists(self.tree, self.runouts, self.hands, self.stride, self.number_type)

    @cached_property
    def route(self) -> Route:
        batch_starts = self._batched[1]
        blocks = np.zeros(len(self.block_starts), BLOCK)
        blocks["first"] = self.block_starts
        blocks["end"] = [*self.block_starts[1:], len(self.steps)]
        blocks["first_batch"] = batch_starts[:-1]
        blocks["end_batch"] = batch_starts[1:]
        tiny = _MARGIN_TO_SUBNORMAL * float(np.finfo(self.number_type).smallest_normal)
        return Route(self.steps, blocks, self.boards, self.widths, self.stride, tiny)

    def cell_numbers(self, board: int, node: int) -> np.ndarray:
        """Return the places in a table of a decision's cells, as [action, the mover's own hand]."""
        step = self.steps[node]
        groups, lanes = np.divmod(np.arange(len(self.hands[step["kind"]])), LANES)
        actions = np.arange(step["children"])[:, None]
        first = self.boards["cell"][board] + step["cell"]
        return np.asarray(first + (groups * step["children"] + actions) * LANES + lanes)

    @cached_property
    def dense_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """For a tree without a board, list the nodes that a player's move leads to, and their cells as [node, hand]."""
        nodes = self.tree.nodes
        moves = 1 + np.flatnonzero(nodes["kind"][nodes["parent"][1:]] < CHANCE)
        parents = nodes["parent"][moves]
        groups, lanes = np.divmod(np.arange(len(self.hands[0])), LANES)
        firsts = self.steps["cell"][parents] + (moves - nodes["first_child"][parents]) * LANES
        return moves, firsts[:, None] + nodes["children"][parents, None] * groups * LANES + lanes

    def table_from(self, by_node: np.ndarray) -> np.ndarray:
        """Make a table from an array [node, hand], in which a row belongs to the move that leads to its node."""
        moves, cells = self.dense_cells
        table = np.zeros(self.cells)
        table[cells] = by_node[moves]
        return table

    def by_node(self, table: np.ndarray) -> np.ndarray:
        """Turn a table back into an array [node, hand]."""
        moves, cells = self.dense_cells
        by_node = np.zeros(self.tree.shape)
        by_node[moves] = table[cells]
        return by_node


def _block_starts(tree: PublicTree) -> np.ndarray:
    """Return each block's first node. A street before the last is one block."""
    nodes = tree.nodes
    streets = nodes["street"]
    rounds = 1 + np.flatnonzero(streets[1:] != streets[nodes["parent"][1:]])
    endings_before = np.append(0, np.cumsum(nodes["kind"] > CHANCE))
    starts = [0]
    for root in rounds.tolist():
        is_full = endings_before[root] - endings_before[starts[-1]] >= _ENDINGS_A_BLOCK
        is_new_street = streets[root] != streets[starts[-1]]
        is_last_street = streets[root] == tree.streets - 1
        if is_new_street or (is_full and is_last_street):
            starts.append(root)
    return np.array(starts)
