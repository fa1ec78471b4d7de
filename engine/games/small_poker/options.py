"""A small poker for a policy network. Nothing in it depends on the size of the deck or the tree."""

import numpy as np

from ...betting import FOLD
from ...compiled.jit import Record, inlined, kernel
from ...compiled.options import OptionEncoding
from ...compiled.pointers import spanned, spanned_rows
from ...trees.holdings import HOLDING
from ...trees.nodes import MAX_SIZES, NODE

_BINS, _LINE = 16, 8
_SHARE, _BOARD, _SEAT, _MOVES = _BINS, _BINS + 3, _BINS + 7, _BINS + 11
_FEATURES = 5


@kernel
def _encode(state: Record, memo: np.ndarray, inputs: np.ndarray, features: np.ndarray, options: np.ndarray) -> int:
    nodes, seat = spanned(state.nodes, NODE), state.to_move
    node, pot = nodes[state.node], nodes[state.node].stakes[0] + nodes[state.node].stakes[1]
    held, weights = (
        spanned_rows(state.boards, HOLDING, state.size)[node.board],
        spanned_rows(state.weights, np.float64, state.size),
    )
    beaten, total, own = 0.0, 1e-12, held[state.hands[seat]].strength
    for hand in range(state.size):  # the share of the opponent's range that it beats
        weight = weights[1 - seat, hand] * held[hand].count
        beaten, total = (
            beaten + weight * (0.5 * (own >= held[hand].strength) + 0.5 * (own > held[hand].strength)),
            total + weight,
        )
    share = beaten / total
    inputs[min(_BINS - 1, int(share * _BINS))] = 1
    inputs[_SHARE], inputs[_SHARE + 1], inputs[_SHARE + 2] = (
        4 * share - 2,
        max(0.0, 20 * share - 18),
        state.hands[seat] / state.size,
    )
    inputs[_BOARD + min(3, node.board)], inputs[_SEAT + seat] = 1, 1
    inputs[_SEAT + 2], inputs[_SEAT + 3] = nodes[0].stakes[0] / node.stakes[seat], 2 * node.stakes[1 - seat] / pot - 1
    step = state.node
    for back in range(_LINE):  # the last moves, each as its share of the pot
        if step:
            inputs[_MOVES + 2 * back], inputs[_MOVES + 2 * back + 1] = 1, 3 * max(0.0, nodes[step].move) / pot
            step = nodes[step].parent
    for number in range(node.children):
        child, row = nodes[node.first_child + number], features[number * _FEATURES :]
        added = child.stakes[seat] - node.stakes[seat]
        row[0 if child.move == FOLD else 1 if child.move < 0 else 2], row[3], row[4] = (
            1,
            added / (pot + added),
            np.log1p(added / pot),
        )
        options[number].move = options[number].action = number
    return int(node.children)


@inlined
def _action(state: Record, move: float) -> int:
    return int(move)


OPTIONS = OptionEncoding(1, _MOVES + 2 * _LINE, _FEATURES, MAX_SIZES + 2, MAX_SIZES + 2, _encode, _action)
