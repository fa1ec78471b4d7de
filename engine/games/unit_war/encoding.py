"""Unit War as numbers: five features, a menu of amounts, and controls for any amount."""

import numpy as np

from ...betting import CALL, FOLD
from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...env.compiled_encoding import CompiledEncoding, Controls, EncodingKernels, betting_kind
from ...env.encoding import ACTION_TABLE, Features, starts_of
from .rules import BETTING, FACING_RAISE, can_raise, is_legal

_STEPS = 8
"""The menu's amounts lie evenly from the standing bet to 1."""
_MENU = ("fold", "call", *(f"{step}/{_STEPS} of the way to 1" for step in range(_STEPS + 1)))
_ACTIONS = len(_MENU)
_FOLDS, _CALLS, _LEAST_AMOUNT = range(3)

_COLUMN = starts_of({"kind": (3,), "amount": ()})
_ROW = _COLUMN.amount + 1
_FEATURES: Features = {
    "strength": (),
    "bet": (),
    "stake": (),
    "is_leading": (),
    "faces_raise": (),
    ACTION_TABLE: (_ACTIONS - 1, _ROW),
}
_AT = starts_of(_FEATURES)

_RAISE, _CALL, _FOLD, _SIZE = range(4)
"""These are the controls' outputs. The first three rank the kinds of action."""


@inlined
def _encode_table(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """Fill the features that the controls read."""
    observation[_AT.strength] = 2 * state.strength[state.to_move] - 1
    observation[_AT.bet] = 2 * state.bet - 1
    observation[_AT.stake] = 2 * state.stake - 1
    observation[_AT.is_leading] = 2 * (state.stage == BETTING) - 1
    observation[_AT.faces_raise] = 2 * (state.stage == FACING_RAISE) - 1


@inlined
def _move_for(state: Record, action: int) -> float:
    if action < _LEAST_AMOUNT:
        return CALL if action == _CALLS else FOLD
    return float(min(1.0, state.bet + (1 - state.bet) * (action - _LEAST_AMOUNT) / _STEPS))


@inlined
def _action_for(state: Record, move: float) -> int:
    if move < 0:
        return _CALLS if move == CALL else _FOLDS
    return _LEAST_AMOUNT + int(0.5 + _STEPS * (move - state.bet) / max(1e-12, 1 - state.bet))


@kernel
def _legal(state: Record) -> int:
    """Where several steps come to the same amount, only one of them is legal."""
    mask = 0
    for action in range(_ACTIONS):
        move = _move_for(state, action)
        if is_legal(state, move) and _action_for(state, move) == action:
            mask |= 1 << action
    return mask


@kernel
def _encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    _encode_table(state, memo, observation)
    mask = _legal(state)
    for number in range(count_bits(mask)):
        action = lowest_bit(mask)
        mask &= mask - 1
        row = observation[_AT.legal_actions + number * _ROW :]
        row[_COLUMN.kind + min(action, _LEAST_AMOUNT)] = 1
        row[_COLUMN.amount] = max(0.0, _move_for(state, action))


@inlined
def _decode(state: Record, outputs: np.ndarray) -> float:
    """Turn the controls' outputs into the legal move that they rank highest."""
    amount = min(1.0, state.bet + (1 - state.bet) * (1 + outputs[_SIZE]) / 2)
    raises = can_raise(state) and amount > state.bet and outputs[_RAISE] > max(outputs[_CALL], outputs[_FOLD])
    if state.stage == BETTING or raises:
        return float(amount)
    return FOLD if outputs[_FOLD] > outputs[_CALL] else CALL


@inlined
def _is_out(state: Record, seat: int) -> bool:
    return False


@inlined
def _style(state: Record, memo: np.ndarray, move: float) -> tuple[float, int]:
    return state.strength[state.to_move], betting_kind(move, facing_bet=True)


ENCODING = CompiledEncoding(
    features=_FEATURES,
    actions=_MENU,
    kernels=EncodingKernels(_legal, _encode, _move_for, _action_for),
    controls=Controls(
        salience=(1.0,) * _AT.legal_actions,
        outputs=_SIZE + 1,
        encode=_encode_table,
        decode=_decode,
        is_out=_is_out,
        style=_style,
    ),
)
