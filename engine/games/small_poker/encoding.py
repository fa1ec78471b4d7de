"""A small poker as numbers, in two versions.

The first has the hand's strength and the last moves, and does not depend on the size of the deck or the tree.
The second is the whole information state.
"""

import numpy as np

from ...betting import FOLD
from ...compiled.jit import Record, inlined, kernel
from ...compiled.pointers import spanned, spanned_rows
from ...env.compiled_encoding import CompiledEncoding, EncodingKernels
from ...env.encoding import ACTION_TABLE, Features, starts_of
from ...trees.holdings import HOLDING
from ...trees.nodes import CHANCE, MAX_SIZES, NODE
from ...trees.public_tree import PublicTree
from .rules import legal_moves

_STRENGTH_BINS = 16
_STRENGTH_FEATURES: Features = {"strength_bin": (_STRENGTH_BINS,), "strength": (), "high_strength": ()}
_STRENGTH = starts_of(_STRENGTH_FEATURES)


@inlined
def _encode_strength(state: Record, features: np.ndarray) -> None:
    """A hand's strength is the share of the opponent's range that it beats, with a tie as a half."""
    held = spanned_rows(state.boards, HOLDING, state.size)[spanned(state.nodes, NODE)[state.node].board]
    weights = spanned_rows(state.weights, np.float64, state.size)[1 - state.to_move]
    own = held[state.hands[state.to_move]].strength
    beaten = 0.0
    total = 1e-12
    for hand in range(state.size):
        weight = weights[hand] * held[hand].count
        beaten += weight * (0.5 * (own >= held[hand].strength) + 0.5 * (own > held[hand].strength))
        total += weight
    share = beaten / total
    features[_STRENGTH.strength_bin + min(_STRENGTH_BINS - 1, int(share * _STRENGTH_BINS))] = 1
    features[_STRENGTH.strength] = 4 * share - 2
    features[_STRENGTH.high_strength] = max(0.0, 20 * share - 18)


_LAST_MOVES = 8
_MOST_MOVES = MAX_SIZES + 2
_COLUMN = starts_of({"fold": (), "call": (), "bet": (), "share_of_pot": (), "log_of_pots": ()})
_ROW = len(_COLUMN)
_FEATURES: Features = {
    **_STRENGTH_FEATURES,
    "hand_number": (),
    "board": (4,),
    "seat": (2,),
    "ante_share": (),
    "opponents_share": (),
    "last_moves": (_LAST_MOVES, 2),  # the latest first: whether there was one, and its size against the pot
    ACTION_TABLE: (_MOST_MOVES, _ROW),
}
_AT = starts_of(_FEATURES)


@kernel
def _encode_by_strength(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node]
    seat = state.to_move
    pot = node.stakes[0] + node.stakes[1]
    _encode_strength(state, observation)
    observation[_AT.hand_number] = state.hands[seat] / state.size
    observation[_AT.board + min(3, node.board)] = 1
    observation[_AT.seat + seat] = 1
    observation[_AT.ante_share] = nodes[0].stakes[0] / node.stakes[seat]
    observation[_AT.opponents_share] = 2 * node.stakes[1 - seat] / pot - 1
    step = state.node
    for back in range(_LAST_MOVES):
        if step:
            observation[_AT.last_moves + 2 * back] = 1
            observation[_AT.last_moves + 2 * back + 1] = 3 * max(0.0, nodes[step].move) / pot
            step = nodes[step].parent
    for number in range(node.children):
        child = nodes[node.first_child + number]
        added = child.stakes[seat] - node.stakes[seat]
        row = observation[_AT.legal_actions + number * _ROW :]
        row[_COLUMN.fold if child.move == FOLD else _COLUMN.call if child.move < 0 else _COLUMN.bet] = 1
        row[_COLUMN.share_of_pot] = added / (pot + added)
        row[_COLUMN.log_of_pots] = np.log1p(added / pot)


STRENGTH_ENCODING = CompiledEncoding(
    features=_FEATURES,
    actions=[f"choice {number}" for number in range(_MOST_MOVES)],
    kernels=EncodingKernels(legal_moves, _encode_by_strength),
)

_MOST_HANDS_WITHOUT_STRENGTH = 3
"""Kuhn and Leduc are shown just as in papers. A larger deck also gets strengths, so that a network can generalise."""
_MOST_HANDS_LEARNT_SINGLY = 52
_SEAT_START, _HAND_START = 0, 2
_STRENGTH_START, _FIRST_NODE = 0, 1
"""The memo holds where the strength starts, or zero for none. Then for each node it has the place of its move's bit."""


@inlined
def _first_action(state: Record) -> int:
    """Actions are fold, call and then each size. A node's children start with the fold only where it has one."""
    nodes = spanned(state.nodes, NODE)
    return int(nodes[nodes[state.node].first_child].move != FOLD)


@kernel
def _legal(state: Record) -> int:
    return legal_moves(state) << _first_action(state)


@kernel
def _move_for(state: Record, action: int) -> float:
    return float(action - _first_action(state))


@kernel
def _action_for(state: Record, move: float) -> int:
    return int(move) + _first_action(state)


@kernel
def _encode_information_state(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    nodes = spanned(state.nodes, NODE)
    observation[_SEAT_START + state.to_move] = 1
    observation[_HAND_START + state.hands[state.to_move]] = 1
    step = state.node
    while step:
        observation[memo[_FIRST_NODE + step]] = 1
        step = nodes[step].parent
    if memo[_STRENGTH_START]:
        _encode_strength(state, observation[memo[_STRENGTH_START] :])


_INFORMATION_STATE_KERNELS = EncodingKernels(_legal, _encode_information_state, _move_for, _action_for)


def _turns(nodes: np.ndarray) -> np.ndarray:
    """For each node, count the moves of its round up to and with the one that led to it."""
    kinds = nodes["kind"].tolist()
    turns = [0]
    for parent in nodes["parent"][1:].tolist():
        turns.append(0 if kinds[parent] == CHANCE else turns[parent] + 1)
    return np.array(turns)


def information_state_encoding(tree: PublicTree) -> CompiledEncoding:
    """Describe the seat, the hand, the board and every move so far, each as one bit among its choices."""
    nodes = tree.nodes
    hands = tree.shape[1]
    boards = int(nodes["board"].max())
    parents = nodes[nodes["parent"].clip(min=0)]
    turns = _turns(nodes)
    has_fold = nodes["move"][parents["first_child"]] == FOLD
    choices = np.arange(len(nodes)) - parents["first_child"] - has_fold  # a call is 0, and a fold ends the game
    is_move = turns > 0
    betting = (2 if boards else 1, int(turns.max()), 1 + int(choices[is_move].max()))

    features = {"seat": (2,), "hand": (hands,), "board": (boards,), "betting": betting}
    if hands > _MOST_HANDS_WITHOUT_STRENGTH:
        features |= _STRENGTH_FEATURES
    starts = starts_of(features)
    move_bits = starts.betting + np.ravel_multi_index((parents["board"] > 0, turns - 1, choices), betting, mode="clip")
    bits = np.where(is_move, move_bits, starts.board + nodes["board"] - 1)
    return CompiledEncoding(
        version=2,
        summary_version=STRENGTH_ENCODING.version if hands > _MOST_HANDS_LEARNT_SINGLY else None,
        features={name: shape for name, shape in features.items() if shape != (0,)},
        actions=["fold", "call", *(f"bet size {number}" for number in range(1, betting[-1]))],
        kernels=_INFORMATION_STATE_KERNELS,
        memo=np.array([getattr(starts, "strength_bin", 0), *bits], np.int64),
    )
