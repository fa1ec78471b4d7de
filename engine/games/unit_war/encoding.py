"""Unit War for networks."""

import numpy as np

from ...betting import CALL, FOLD
from ...compiled.encoding import Encoding, betting_style
from ...compiled.jit import Record, inlined, kernel
from ...compiled.options import OptionEncoding
from .rules import BETTING, FACING_RAISE, can_raise, is_legal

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
_STEPS = 8
"""A policy network's amounts lie evenly from the standing bet to 1."""


@inlined
def _step_of(state: Record, move: float) -> int:
    return int(move == CALL) if move < 0 else 2 + int(0.5 + _STEPS * (move - state.bet) / max(1e-12, 1 - state.bet))


@kernel
def _list_options(
    state: Record, memo: np.ndarray, inputs: np.ndarray, features: np.ndarray, options: np.ndarray
) -> int:
    encode(state, memo, inputs)
    count = 0
    for action in range(_STEPS + 3):
        move = (
            FOLD
            if action == 0
            else CALL
            if action == 1
            else min(1.0, state.bet + (1 - state.bet) * (action - 2) / _STEPS)
        )
        if is_legal(state, move) and _step_of(state, move) == action:
            features[4 * count + min(2, action)], features[4 * count + 3] = 1, max(0.0, move)
            options[count].move, options[count].action, count = move, action, count + 1
    return count


OPTIONS = OptionEncoding(1, ENCODING.inputs, 4, _STEPS + 2, _STEPS + 3, _list_options, _step_of)
