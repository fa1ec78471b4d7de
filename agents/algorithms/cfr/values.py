"""Counterfactual values, for all of a player's hands at once.

`reach` has a row for each move: the mover's weight for each hand, times the chance of their own moves up to there.
Two more rows hold the ranges. A value is a hand's return, summed over the opponent's combinations by their reach.
"""

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.trees.nodes import CHANCE, FOLDED
from ....engine.trees.public_tree import Arrays, PublicTree


def new_reach(tree: PublicTree) -> np.ndarray:
    return np.vstack([np.zeros(tree.shape), tree.holdings.weights])


def new_blocked(tree: PublicTree) -> np.ndarray:
    """Scratch space: for each slot, the opponent's reach that holds one of its cards."""
    return np.zeros(int(tree.holdings.boards["slots"].max()) + 1)


@kernel
def spread_reach(nodes: np.ndarray, player: int, strategy: np.ndarray, reach: np.ndarray) -> None:
    for node in nodes:
        if node.kind == player:
            before = reach[node.last[player]]
            for child in range(node.first_child, node.first_child + node.children):
                after, chances = reach[child], strategy[child]
                for hand in range(len(before)):
                    after[hand] = before[hand] * chances[hand]


@inlined
def _add(holding: Record, reach: float, blocked: np.ndarray) -> float:
    blocked[holding.slots[0]] += holding.share * reach
    blocked[holding.slots[1]] += holding.share * reach
    return float(holding.count * reach)


@inlined
def _left(holding: Record, total: float, blocked: np.ndarray) -> float:
    return float(total - blocked[holding.slots[0]] - blocked[holding.slots[1]])


@inlined
def fold_values(held: np.ndarray, reach: np.ndarray, won: float, blocked: np.ndarray, values: np.ndarray) -> None:
    """Winning `won` from every combination that each hand does not block."""
    total = 0.0
    for slot in range(len(blocked)):
        blocked[slot] = 0.0
    for hand in range(len(held)):
        total += _add(held[hand], reach[hand], blocked)
    for hand in range(len(held)):
        values[hand] = won * held[hand].scale * (_left(held[hand], total, blocked) + reach[hand])


@inlined
def _showdown_values(
    held: np.ndarray, order: np.ndarray, reach: np.ndarray, stake: float, blocked: np.ndarray, values: np.ndarray
) -> None:
    """In one sweep from the weakest hand: weaker - stronger = weaker + (weaker or equal) - all."""
    total, start = 0.0, 0
    for slot in range(len(blocked)):
        blocked[slot] = 0.0
    while start < len(order):
        end, strength = start, held[order[start]].strength
        while end < len(order) and held[order[end]].strength == strength:
            values[order[end]] = _left(held[order[end]], total, blocked)
            end += 1
        for place in range(start, end):
            total += _add(held[order[place]], reach[order[place]], blocked)
        for place in range(start, end):
            values[order[place]] += _left(held[order[place]], total, blocked)
        start = end
    for hand in range(len(held)):
        values[hand] = stake * held[hand].scale * (values[hand] - _left(held[hand], total, blocked))


@inlined
def passive_values(
    tree: Arrays, number: int, player: int, reach: np.ndarray, blocked: np.ndarray, values: np.ndarray
) -> None:
    """At a node where `player` is not to move, given its children's."""
    node, result = tree.nodes[number], values[number]
    if node.kind <= CHANCE:
        for hand in range(len(result)):
            result[hand] = 0.0
        for child in range(node.first_child, node.first_child + node.children):
            below = values[child]
            for hand in range(len(result)):
                result[hand] += below[hand]
    elif node.kind == FOLDED:
        fold_values(tree.boards[node.board], reach[node.last[1 - player]], node.won * (1 - 2 * player), blocked, result)
    else:
        _showdown_values(
            tree.boards[node.board], tree.orders[node.board], reach[node.last[1 - player]], node.won, blocked, result
        )


@inlined
def mixed_values(node: Record, strategy: np.ndarray, values: np.ndarray, result: np.ndarray) -> None:
    for hand in range(len(result)):
        result[hand] = 0.0
    for child in range(node.first_child, node.first_child + node.children):
        chances, below = strategy[child], values[child]
        for hand in range(len(result)):
            result[hand] += chances[hand] * below[hand]


@kernel
def back_up(
    tree: Arrays,
    player: int,
    strategy: np.ndarray,
    fixed: np.ndarray,
    reach: np.ndarray,
    blocked: np.ndarray,
    values: np.ndarray,
) -> None:
    """Every node's values. The player follows `strategy` at fixed nodes, and takes the best move elsewhere."""
    for number in range(len(tree.nodes) - 1, -1, -1):
        node, result = tree.nodes[number], values[number]
        if node.kind != player:
            passive_values(tree, number, player, reach, blocked, values)
        elif fixed[number]:
            mixed_values(node, strategy, values, result)
        else:
            for hand in range(len(result)):
                result[hand] = -np.inf
            for child in range(node.first_child, node.first_child + node.children):
                below = values[child]
                for hand in range(len(result)):
                    result[hand] = max(result[hand], below[hand])


class Evaluation:
    """Exact returns for and against one strategy."""

    def __init__(self, tree: PublicTree, strategy: np.ndarray) -> None:
        self.tree, self.strategy = tree, strategy
        self.reach, self.values, self._blocked = new_reach(tree), np.zeros(tree.shape), new_blocked(tree)
        for player in (0, 1):
            spread_reach(tree.nodes, player, strategy, self.reach)

    def _returns(self, player: int, fixed: np.ndarray) -> float:
        holdings = self.tree.holdings
        back_up(self.tree.arrays, player, self.strategy, fixed, self.reach, self._blocked, self.values)
        return float(
            (holdings.weights[player] * holdings.boards["count"][0] * self.values[0]).sum()
            / holdings.deal_weights.sum()
        )

    def value(self, player: int = 0) -> float:
        """Afterwards `values` are this player's."""
        return self._returns(player, np.ones(len(self.tree.nodes), bool))

    def best_reply(self, player: int, locked: np.ndarray | None = None) -> float:
        return self._returns(player, np.zeros(len(self.tree.nodes), bool) if locked is None else locked)

    def exploitability(self, locked: np.ndarray | None = None) -> float:
        """The best reply's return, averaged over the seats."""
        return max(0.0, (self.best_reply(0, locked) + self.best_reply(1, locked)) / 2)

    def best_response(self) -> np.ndarray:
        """A pure strategy for both seats."""
        chosen = np.zeros(self.tree.shape)
        for player in (0, 1):
            self.best_reply(player)
            for node in (node for node in self.tree.decisions if self.tree.player(node) == player):
                children = self.tree.children(node)
                chosen[children.start + self.values[children].argmax(axis=0), np.arange(chosen.shape[1])] = 1
        return chosen

    def opponent_mass(self, node: int) -> np.ndarray:
        """What divides the values of the player to move into returns."""
        at, mass = self.tree.nodes[node], np.zeros(self.tree.shape[1])
        fold_values(
            self.tree.holdings.boards[at["board"]], self.reach[at["last"][1 - at["kind"]]], 1.0, self._blocked, mass
        )
        return mass
