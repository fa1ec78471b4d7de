"""How a two-player game of perfect information shows a position to a large network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .jit import Record

ILLEGAL = -1


@dataclass(frozen=True)
class TokenEncoding:
    """A position is some tokens, each of a kind, with one relation between them. Each legal move has its token."""

    version: int
    kinds: int
    encode: Callable[[Record, np.ndarray, np.ndarray, np.ndarray], int]
    """(state, kinds, relation, moves) -> how many tokens, as the seat to move sees them.

    It fills each token's kind, from 1; relation[i, j] with 0 or 1; and each token's move, or ILLEGAL.
    """
