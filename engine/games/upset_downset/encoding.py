"""Upset-Downset as a graph: the nodes that are left, turned so that the mover always takes upwards.

Action k takes the k-th of those nodes.
"""

import numpy as np

from ...compiled.bits import count_bits, lowest_bit, nth_bit
from ...compiled.jit import Record, inlined, kernel
from ...env.compiled_encoding import CompiledEncoding, EncodingKernels


@inlined
def _among_alive(state: Record, nodes: int) -> int:
    """Number a set of nodes by their places among those that are left."""
    mask = 0
    nodes &= state.alive
    while nodes:
        mask |= 1 << _place(state, lowest_bit(nodes))
        nodes &= nodes - 1
    return mask


@inlined
def _place(state: Record, node: int) -> int:
    """Count the nodes that are left and have lower numbers than this one."""
    return int(count_bits(state.alive & (1 << node) - 1))


@kernel
def _legal(state: Record) -> int:
    return _among_alive(state, state.usable[state.to_move])


@kernel
def _encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """The memo holds the number of nodes that there is room for."""
    room = memo[0]
    mover = state.to_move
    for place in range(count_bits(state.alive)):
        node = nth_bit(state.alive, place)
        is_own = state.usable[mover] >> node & 1
        is_opponents = state.usable[1 - mover] >> node & 1
        observation[place] = is_own + 2 * is_opponents  # a green node is both
        beyond = state.beyond[mover, node] & state.alive
        while beyond:
            observation[room * (1 + place) + _place(state, lowest_bit(beyond))] = 1
            beyond &= beyond - 1


@kernel
def _move_for(state: Record, action: int) -> float:
    return float(nth_bit(state.alive, action))


@kernel
def _action_for(state: Record, move: float) -> int:
    return _place(state, int(move))


_KERNELS = EncodingKernels(_legal, _encode, _move_for, _action_for)


def graph_encoding(nodes: int) -> CompiledEncoding:
    """Make the encoding of positions with at most so many nodes."""
    return CompiledEncoding(
        features={"kinds": (nodes,), "relation": (nodes, nodes)},
        actions=[f"remaining node {place}" for place in range(nodes)],
        node_kinds=3,
        needs_mixing=False,
        kernels=_KERNELS,
        memo=np.array([nodes], np.int64),
    )
