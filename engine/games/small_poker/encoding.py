"""A small poker as numbers, in two versions.

The first has the hand's strength and the last moves, and does not depend on the size of the deck or the tree.
The second is the whole information state.
"""

from collections.abc import Callable
from typing import NamedTuple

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
STRENGTH_FEATURES: Features = {"strength_bin": (_STRENGTH_BINS,), "strength": (), "high_strength": ()}
_STRENGTH = starts_of(STRENGTH_FEATURES)


@inlined
def write_strength(share: float, features: np.ndarray) -> None:
    """Fill in STRENGTH_FEATURES, at the start of an array, for a hand that beats this share of a range."""
    features[_STRENGTH.strength_bin + min(_STRENGTH_BINS - 1, int(share * _STRENGTH_BINS))] = 1
    features[_STRENGTH.strength] = 4 * share - 2
    features[_STRENGTH.high_strength] = max(0.0, 20 * share - 18)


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
    write_strength(beaten / total, features)


_LAST_MOVES = 8
_MOST_MOVES = MAX_SIZES + 2
_COLUMN = starts_of({"fold": (), "call": (), "bet": (), "share_of_pot": (), "log_of_pots": ()})
_ROW = len(_COLUMN)
_FEATURES: Features = {
    **STRENGTH_FEATURES,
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
    """Fill an observation of version 1."""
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
        if child.move == FOLD:
            row[_COLUMN.fold] = 1
        else:
            row[_COLUMN.call if child.move < 0 else _COLUMN.bet] = 1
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
    """Fill an observation of version 2."""
    nodes = spanned(state.nodes, NODE)
    observation[_SEAT_START + state.to_move] = 1
    observation[_HAND_START + state.hands[state.to_move]] = 1
    step = state.node
    while step:
        observation[memo[_FIRST_NODE + step]] = 1
        step = nodes[step].parent
    if memo[_STRENGTH_START]:
        _encode_strength(state, observation[memo[_STRENGTH_START] :])


def action_kernels(encode: Callable[[Record, np.ndarray, np.ndarray], None]) -> EncodingKernels:
    """Join an observation's kernel with those of the actions fold, call and each size."""
    return EncodingKernels(_legal, encode, _move_for, _action_for)


_INFORMATION_STATE_KERNELS = action_kernels(_encode_information_state)


def _turns(nodes: np.ndarray) -> np.ndarray:
    """For each node, count the moves of its round up to and with the one that led to it."""
    kinds = nodes["kind"].tolist()
    turns = [0]
    for parent in nodes["parent"][1:].tolist():
        turns.append(0 if kinds[parent] == CHANCE else turns[parent] + 1)
    return np.array(turns)


class MoveBits(NamedTuple):
    """This is the layout of a feature that has one bit for each move so far."""

    shape: tuple[int, int, int]
    """The feature is by round, by turn within the round, and by choice."""
    places: np.ndarray
    """For each node, this is the place in the feature of the move that leads to it."""
    is_move: np.ndarray
    """For each node, this tells whether a player's move leads to it."""


def move_bits(nodes: np.ndarray, rounds: np.ndarray) -> MoveBits:
    """Lay out the moves of a tree, given the number of each node's round of betting."""
    parents = nodes["parent"].clip(min=0)
    first_siblings = nodes["first_child"][parents]
    turns = _turns(nodes)
    has_fold = nodes["move"][first_siblings] == FOLD
    choices = np.arange(len(nodes)) - first_siblings - has_fold  # a call is 0, and a fold ends the game
    is_move = turns > 0
    shape = (1 + int(rounds.max()), int(turns.max()), 1 + int(choices[is_move].max()))
    places = np.ravel_multi_index((rounds[parents], turns - 1, choices), shape, mode="clip")
    return MoveBits(shape, np.asarray(places), is_move)


def action_names(shape: tuple[int, int, int]) -> list[str]:
    """Name the actions of a tree whose MoveBits have this shape."""
    return ["fold", "call", *(f"bet size {number}" for number in range(1, shape[-1]))]


def information_state_encoding(tree: PublicTree) -> CompiledEncoding:
    """Describe the seat, the hand, the board and every move so far, each as one bit among its choices."""
    nodes = tree.nodes
    hands = tree.shape[1]
    boards = int(nodes["board"].max())
    betting, places, is_move = move_bits(nodes, nodes["board"] > 0)

    features = {"seat": (2,), "hand": (hands,), "board": (boards,), "betting": betting}
    if hands > _MOST_HANDS_WITHOUT_STRENGTH:
        features |= STRENGTH_FEATURES
    starts = starts_of(features)
    bits = np.where(is_move, starts.betting + places, starts.board + nodes["board"] - 1)
    return CompiledEncoding(
        version=2,
        summary_version=STRENGTH_ENCODING.version if hands > _MOST_HANDS_LEARNT_SINGLY else None,
        features={name: shape for name, shape in features.items() if shape != (0,)},
        actions=action_names(betting),
        kernels=_INFORMATION_STATE_KERNELS,
        memo=np.array([getattr(starts, "strength_bin", 0), *bits], np.int64),
    )
