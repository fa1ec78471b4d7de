"""CFR and best responses on a flat tree, for games that have no public one."""

from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.trees.flat_tree import FlatTree
from .iterations import PlainTables
from .variants import Variant


class Flat(NamedTuple):
    """A flat tree with its scratch space, as kernels take it. A *row* stands for one move at one information set."""

    decisions: np.ndarray
    endings: np.ndarray
    payoffs: np.ndarray
    reach: np.ndarray
    """For each row, this is the chance of the mover's own moves up to and including that one."""
    values: np.ndarray

    @classmethod
    def of(cls, tree: FlatTree, strategy: np.ndarray) -> "Flat":
        """Prepare a tree, with each player's reach under a strategy."""
        flat = cls(tree.decisions, tree.endings, tree.payoffs, np.ones(tree.shape[0]), np.zeros(tree.shape))
        for player in range(tree.players):
            _spread_reach(flat, player, strategy)
        return flat


@kernel
def _spread_reach(flat: Flat, player: int, strategy: np.ndarray) -> None:
    for decision in flat.decisions:
        if decision.kind == player:
            for row in range(decision.first_child, decision.first_child + decision.children):
                flat.reach[row] = flat.reach[decision.parent] * strategy[row, 0]


@inlined
def _ending_values(flat: Flat, player: int) -> None:
    """Set each of the player's rows to the value of the endings that follow it without another move of theirs.

    An ending's payoff is weighted by the reach of all other players.
    """
    flat.values.fill(0)
    for ending in range(len(flat.endings)):
        value = flat.payoffs[ending, player]
        for other in range(flat.endings.shape[1]):
            if other != player:
                value *= flat.reach[flat.endings[ending, other]]
        flat.values[flat.endings[ending, player], 0] += value


@inlined
def _update_regrets(decision: Record, variant: Variant, kept: float, tables: PlainTables, values: np.ndarray) -> float:
    """Add the regrets of one information set, and match its strategy to them. Return its value before that."""
    first = np.uint64(decision.first_child)  # unsigned rows spare each look-up the test for a negative one
    rows = range(first, first + np.uint64(decision.children))
    mixed = 0.0
    for row in rows:
        mixed += tables.strategy[row, 0] * values[row, 0]
    total = 0.0
    for row in rows:
        gain = values[row, 0] - mixed
        summed = tables.regret[row, 0] + gain
        regret = summed * (kept if summed > 0 else variant.negative_kept)
        weight = max(0.0, regret + variant.prediction * gain)
        tables.regret[row, 0] = regret
        tables.strategy[row, 0] = weight
        total += weight
    even = 1 / decision.children
    for row in rows:
        tables.strategy[row, 0] = tables.strategy[row, 0] / total if total > 0 else even
    return mixed


@kernel
def iterate_flat(flat: Flat, variant: Variant, tables: PlainTables, first: int, kept_shares: np.ndarray) -> None:
    """Run the iterations from `first` + 1 on. `kept_shares` has for each the share of a positive regret that lasts."""
    for t, positive_kept in enumerate(kept_shares, first + 1):
        weight = float(t) ** variant.averaging_power
        for player in range(flat.endings.shape[1]):
            _ending_values(flat, player)
            for number in range(len(flat.decisions) - 1, -1, -1):
                decision = flat.decisions[number]
                if decision.kind == player:
                    for row in range(decision.first_child, decision.first_child + decision.children):
                        tables.average[row, 0] += weight * flat.reach[row]
                    mixed = _update_regrets(decision, variant, positive_kept, tables, flat.values)
                    flat.values[decision.parent, 0] += mixed
            _spread_reach(flat, player, tables.strategy)


@kernel
def mark_best_response(flat: Flat, player: int, chosen: np.ndarray) -> float:
    """Mark a best response's moves with a one in `chosen`, and return what it wins."""
    _ending_values(flat, player)
    for number in range(len(flat.decisions) - 1, -1, -1):
        decision = flat.decisions[number]
        if decision.kind == player:
            best = decision.first_child
            for row in range(decision.first_child, decision.first_child + decision.children):
                best = row if flat.values[row, 0] > flat.values[best, 0] else best
            flat.values[decision.parent, 0] += flat.values[best, 0]
            chosen[best, 0] = 1
    return float(flat.values[player, 0])
