"""Unit War for a small network."""

import numpy as np

from ...betting import CALL, FOLD
from ...compiled.encoding import Encoding, betting_style
from ...compiled.jit import Record, inlined
from .rules import BETTING, FACING_RAISE, can_raise

_STRENGTH, _BET, _STAKE, _LEADING, _RAISED = range(5)
_RAISE, _CALL, _FOLD, _SIZE = range(4)


@inlined
def encode(state: Record, memo: np.ndarray, inputs: np.ndarray) -> None:
    inputs[_STRENGTH] = 2 * state.strength[state.to_move] - 1
    inputs[_BET] = 2 * state.bet - 1
    inputs[_STAKE] = 2 * state.stake - 1
    inputs[_LEADING] = 2 * (state.stage == BETTING) - 1
    inputs[_RAISED] = 2 * (state.stage == FACING_RAISE) - 1


@inlined
def decode(state: Record, outputs: np.ndarray) -> float:
    amount = min(1.0, state.bet + (1 - state.bet) * (1 + outputs[_SIZE]) / 2)
    raises = can_raise(state) and amount > state.bet and outputs[_RAISE] > max(outputs[_CALL], outputs[_FOLD])
    if state.stage == BETTING or raises:
        return float(amount)
    return FOLD if outputs[_FOLD] > outputs[_CALL] else CALL


@inlined
def is_out(state: Record, seat: int) -> bool:
    return False


@inlined
def style(state: Record, memo: np.ndarray, move: float) -> tuple[float, int]:
    return state.strength[state.to_move], betting_style(move, True)


ENCODING = Encoding(1, (1.0,) * 5, 4, encode, decode, is_out, style)
