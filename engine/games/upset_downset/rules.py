"""Upset-Downset's rules, as kernels. A set of nodes is a bit mask, and node 63 is its sign bit."""

import numpy as np

from ...compiled.discrete import Discrete
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.rules import OVER, Rules
from ...compiled.streams import below, random_bit, uniform
from .position import MAX_NODES

UP, DOWN = 0, 1
CHAIN_STEPS = 6
"""A deal takes this many steps times the cube of its nodes. A test shows that this suffices at 10 nodes and at 18."""
_BLUE, _GREEN, _RED = range(3)

STATE = record_type(
    to_move=np.int64,
    loser=np.int64,
    alive=np.int64,
    usable=(np.int64, 2),  # by player: their own colour's nodes, and the green ones
    beyond=(np.int64, (2, MAX_NODES)),  # by player and node: what else goes with it; for Up, the nodes above it
    nodes=np.int64,
    green=np.float64,
)


@kernel
def draw_order(above: np.ndarray, under: np.ndarray, nodes: int, steps: int, stream: Record) -> None:
    """Toggle random relations where the result is still an order. The chain is symmetric, so its limit is uniform."""
    for _ in range(steps):
        low = np.uint64(below(stream, nodes))
        high = np.uint64(below(stream, nodes))
        low_bit = 1 << np.int64(low)
        high_bit = 1 << np.int64(high)
        between = above[low] & under[high]  # these would still imply it
        implied = under[low] & ~under[high] | above[high] & ~above[low] | (under[low] | low_bit) & high_bit
        is_related = above[low] & high_bit != 0
        allowed = is_related & (between == 0) | ~is_related & (implied == 0)  # no branch: it could not be predicted
        above[low] ^= allowed * high_bit
        under[high] ^= allowed * low_bit


@inlined
def pass_turn(state: Record, player: int) -> None:
    """Give a player the turn, or end the game if that player cannot move."""
    state.loser = player
    state.to_move = player if state.alive & state.usable[player] else OVER


@kernel
def deal(state: Record, stream: Record) -> None:
    draw_order(state.beyond[UP], state.beyond[DOWN], state.nodes, CHAIN_STEPS * state.nodes**3, stream)
    all_green = uniform(stream) < state.green
    for node in range(state.nodes):
        colour = _GREEN if all_green else below(stream, 3)
        state.alive |= 1 << node
        state.usable[UP] |= int(colour != _RED) << node
        state.usable[DOWN] |= int(colour != _BLUE) << node
    pass_turn(state, UP)


@inlined
def legal_nodes(state: Record) -> int:
    return int(state.alive & state.usable[state.to_move])


@inlined
def is_legal(state: Record, move: float) -> bool:
    return bool(0 <= move < MAX_NODES and legal_nodes(state) >> int(move) & 1)


@inlined
def apply(state: Record, move: float) -> None:
    state.alive &= ~(1 << int(move) | state.beyond[state.to_move, int(move)])
    pass_turn(state, 1 - state.to_move)


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    returns[state.loser] = -1.0
    returns[1 - state.loser] = 1.0


@inlined
def random_move(state: Record, stream: Record) -> float:
    return float(random_bit(stream, legal_nodes(state)))


DISCRETE = Discrete(legal_nodes, moves=MAX_NODES, longest=MAX_NODES)
RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=2)
