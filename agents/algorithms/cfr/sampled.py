"""Chance-sampled CFR on a small poker's public tree: one deal an iteration."""

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.compiled.pointers import scratch
from ....engine.compiled.streams import CARDS_LANE, STREAM, open_stream
from ....engine.trees.nodes import CHANCE, first_players_return
from ....engine.trees.public_tree import Arrays, draw_board, draw_hands
from ...learning.interface import Tensors
from .decisions import RESPOND, Tables
from .game_tree import exploitability_of
from .iterations import Iterations, Options, PlainTables
from .layout import Layout
from .locks import read_locks
from .public_iterations import average_figures
from .strategy import strategy_weights
from .walker import Walker, no_locks

_COST_A_NODE = 10
"""Visiting one node takes about as long as this many cells of a full walk."""


@kernel
def _iterate(
    tree: Arrays,
    seed: int,
    locked: np.ndarray,
    tables: PlainTables,
    first: int,
    last: int,
    reach: np.ndarray,
    values: np.ndarray,
) -> None:
    """Run iterations `first` + 1 to `last`. Each draws one deal with its true chance, so it needs no weight.

    `reach` and `values` are scratch space, with a number for each node.
    """
    nodes = tree.nodes
    stream = scratch(1, STREAM)[0]
    hands = scratch(2, np.int64)
    reach[len(nodes)] = 1.0  # `last` points to these two places for a player who has not moved yet
    reach[len(nodes) + 1] = 1.0
    for t in range(first, last):
        open_stream(stream, seed, t, CARDS_LANE)
        hands[0], hands[1] = draw_hands(tree.boards[0], tree.weights, tree.dealing, stream)
        board = draw_board(tree.boards, hands[0], hands[1], stream)
        for node in nodes:
            if node.kind < CHANCE and (node.board == 0 or node.board == board):
                for child in range(node.first_child, node.first_child + node.children):
                    reach[child] = reach[node.last[node.kind]] * tables.strategy[child, hands[node.kind]]
                    tables.average[child, hands[node.kind]] += reach[child]
        for number in range(len(nodes) - 1, -1, -1):  # values are the first player's
            node = nodes[number]
            if node.kind > CHANCE:
                values[number] = first_players_return(node, tree.boards[node.board], hands[0], hands[1])
            elif node.kind == CHANCE:
                values[number] = values[node.first_child + board - 1]
            elif node.board == 0 or node.board == board:
                weight = reach[node.last[1 - node.kind]] * (1 - 2 * node.kind)
                values[number] = _update_hand(node, hands[node.kind], weight, locked[number], tables, values)


@inlined
def _update_hand(
    node: Record, hand: int, weight: float, locked: bool, tables: PlainTables, values: np.ndarray
) -> float:
    """Update one hand's regrets and strategy at a decision, and return the decision's value before that.

    `weight` is the opponent's reach, and is negative for the second player, since values are the first player's.
    """
    children = range(node.first_child, node.first_child + node.children)
    mixed = 0.0
    total = 0.0
    for child in children:
        mixed += tables.strategy[child, hand] * values[child]
    if not locked:
        for child in children:
            tables.regret[child, hand] += weight * (values[child] - mixed)
            total += max(0.0, tables.regret[child, hand])
        for child in children:
            tables.strategy[child, hand] = (
                max(0.0, tables.regret[child, hand]) / total if total > 0 else 1 / node.children
            )
    return mixed


class SampledIterations(Iterations):
    """The iterations of the algorithm `sampled`. Their average is judged by the usual walk."""

    def __init__(self, layout: Layout, options: Options, seed: int) -> None:
        tree = layout.tree
        nodes, hands = tree.shape
        self._layout = layout
        self._seed = seed
        self._locks = read_locks(tree, options.locks)
        self._locked = no_locks(layout)
        self._locked[0, [lock.place.node for lock in self._locks]] = True
        self._walker = Walker(layout)
        self._tables = PlainTables.empty(tree.shape, self._strategy_from)
        self._scratch = np.zeros(nodes + 2), np.zeros(nodes)
        self.cost = _COST_A_NODE * nodes
        self.samples = int(np.count_nonzero(tree.nodes["board"][tree.decisions] <= 1))  # one board is turned
        self.least_stride *= hands

    def _strategy_from(self, weights: np.ndarray) -> np.ndarray:
        """Return the strategy in proportion to weights [node, hand], with the locks applied."""
        tree = self._layout.tree
        strategy = tree.normalised(weights)
        for lock in self._locks:
            strategy[tree.children(lock.place.node)] = lock.chances
        return strategy

    def _average(self) -> Tables:
        table = self._layout.table_from(self._strategy_from(self._tables.average))
        return Tables(table, table, table, self._locked)

    def run(self, first: int, last: int) -> None:
        _iterate(self._layout.tree.arrays, self._seed, self._locked[0], self._tables, first, last, *self._scratch)

    def exploitability(self) -> float:
        return exploitability_of(self._walker.returns(self._average(), RESPOND))

    def figures(self) -> dict[str, float]:
        average = self._average()
        return average_figures(self._walker, average, self._walker.outcome(average))

    def weights(self) -> Tensors:
        return strategy_weights(self._strategy_from(self._tables.average))

    def state(self) -> Tensors:
        return self._tables._asdict()

    def load(self, state: Tensors, iterations: int) -> None:
        self._tables = PlainTables.of(state)
