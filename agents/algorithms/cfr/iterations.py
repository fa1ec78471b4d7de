"""The iterations of CFR and its variants. Players update in turn."""

from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.compiled.pointers import scratch
from ....engine.compiled.streams import CARDS_LANE, STREAM, open_stream
from ....engine.trees.nodes import CHANCE, first_players_return
from ....engine.trees.public_tree import Arrays, draw_board, draw_hands
from .values import mixed_values, passive_values, spread_reach


class Variant(NamedTuple):
    negative_kept: float
    """The share of a negative regret that outlasts an iteration."""
    discounts: bool
    """Whether a positive one shrinks by t**1.5 / (t**1.5 + 1) after iteration t."""
    prediction: float
    """How much the last iteration's regret counts again, as a guess at the next."""
    averaging_power: int
    """Iteration t counts t**power in the average."""


VARIANTS = {
    "cfr": Variant(1.0, False, 0.0, 0),
    "cfr+": Variant(0.0, False, 0.0, 1),
    "dcfr": Variant(0.5, True, 0.0, 2),
    "pcfr+": Variant(0.0, False, 1.0, 2),
}


class Tables(NamedTuple):
    """By node and hand. A row belongs to the move that leads to its node."""

    regret: np.ndarray
    strategy: np.ndarray
    average: np.ndarray
    """The sum of the strategies, each weighted by the player's own reach."""


@inlined
def weights_at(variant: Variant, t: int) -> tuple[float, float]:
    """The share of a positive regret that outlasts iteration t, and its weight in the average."""
    growth = t * np.sqrt(t)
    return growth / (growth + 1) if variant.discounts else 1.0, float(t) ** variant.averaging_power


@inlined
def update_regrets(
    node: Record,
    variant: Variant,
    positive_kept: float,
    tables: Tables,
    values: np.ndarray,
    mixed: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add the regrets of one node, and match its strategy to them."""
    children = range(node.first_child, node.first_child + node.children)
    for hand in range(len(totals)):
        totals[hand] = 0.0
    for child in children:
        regret, chances, below = tables.regret[child], tables.strategy[child], values[child]
        for hand in range(len(totals)):
            gain = below[hand] - mixed[hand]
            summed = regret[hand] + gain
            regret[hand] = summed = summed * (positive_kept if summed > 0 else variant.negative_kept)
            chances[hand] = max(0.0, summed + variant.prediction * gain)
            totals[hand] += chances[hand]
    for child in children:
        chances = tables.strategy[child]
        for hand in range(len(totals)):
            chances[hand] = chances[hand] / totals[hand] if totals[hand] > 0 else 1 / node.children


@kernel
def iterate(
    tree: Arrays, variant: Variant, locked: np.ndarray, tables: Tables, first: int, last: int,
    reach: np.ndarray, values: np.ndarray, blocked: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Iterations first + 1 to last. `reach` must match the strategy, and is kept so."""
    for t in range(first + 1, last + 1):
        positive_kept, weight = weights_at(variant, t)
        for player in range(2):
            for number in range(len(tree.nodes) - 1, -1, -1):
                node = tree.nodes[number]
                if node.kind != player:
                    passive_values(tree, number, player, reach, blocked, values)
                    continue
                mixed_values(node, tables.strategy, values, values[number])
                for child in range(node.first_child, node.first_child + node.children):
                    average, reached = tables.average[child], reach[child]
                    for hand in range(len(totals)):
                        average[hand] += weight * reached[hand]
                if not locked[number]:
                    update_regrets(node, variant, positive_kept, tables, values, values[number], totals)
            spread_reach(tree.nodes, player, tables.strategy, reach)


@kernel
def iterate_sampled(
    tree: Arrays,
    seed: int,
    locked: np.ndarray,
    tables: Tables,
    first: int,
    last: int,
    reach: np.ndarray,
    values: np.ndarray,
) -> None:
    """One deal an iteration, drawn with its true chance, so that it needs no weight. Scratch has a number a node."""
    nodes, stream, hands = tree.nodes, scratch(1, STREAM)[0], scratch(2, np.int64)
    reach[len(nodes)] = reach[len(nodes) + 1] = 1.0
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
def _update_hand(node: Record, hand: int, weight: float, locked: bool, tables: Tables, values: np.ndarray) -> float:
    children, mixed, total = range(node.first_child, node.first_child + node.children), 0.0, 0.0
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
