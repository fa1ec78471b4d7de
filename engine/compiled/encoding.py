"""How a compiled game talks to a small network."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..betting import CALL, FOLD
from .jit import Record, inlined

BETTING_KINDS = ("fold", "check", "call", "raise")


@dataclass(frozen=True, eq=False)
class Encoding:
    version: int
    """Raised whenever the inputs or outputs change their meaning."""
    salience: tuple[float, ...]
    """For each input, how large its fresh weights are. Otherwise many dull inputs drown the few that matter."""
    outputs: int
    encode: Callable[[Record, np.ndarray, np.ndarray], None]
    """(state, memo, inputs): fill the inputs, each within about [-1, 1], from what the seat to move can see."""
    decode: Callable[[Record, np.ndarray], float]
    """(state, outputs): a legal move, from outputs in [-1, 1]."""
    is_out: Callable[[Record, int], bool]
    """(state, seat): whether `payoff` already gives this seat's final return."""
    style: Callable[[Record, np.ndarray, float], tuple[float, int]]
    """(state, memo, move): the mover's chance of winning, and which of `kinds` the move is."""
    kinds: tuple[str, ...] = BETTING_KINDS
    memo: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    """Where the kernels may remember the values of pure functions. All threads share it."""

    @property
    def inputs(self) -> int:
        return len(self.salience)


@inlined
def betting_style(move: float, facing_bet: bool) -> int:
    """An index into BETTING_KINDS."""
    return 0 if move == FOLD else 1 + int(facing_bet) if move == CALL else 3
