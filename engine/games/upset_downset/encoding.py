"""Upset-Downset for a network: the nodes that are left, turned so that the mover always takes upwards."""

import numpy as np

from ...compiled.bits import count_bits, nth_bit
from ...compiled.jit import Record, kernel
from ...compiled.tokens import ILLEGAL, TokenEncoding


@kernel
def encode(state: Record, kinds: np.ndarray, relation: np.ndarray, moves: np.ndarray) -> int:
    size, mover = count_bits(state.alive), state.to_move
    for token in range(size):
        node = nth_bit(state.alive, token)
        own = state.usable[mover] >> node & 1
        kinds[token] = own + 2 * (state.usable[1 - mover] >> node & 1)  # the mover's, the opponent's, or green
        moves[token] = node if own else ILLEGAL
        for other in range(size):
            relation[token, other] = state.beyond[mover, node] >> nth_bit(state.alive, other) & 1
    return int(size)


TOKENS = TokenEncoding(version=1, kinds=3, encode=encode)
