"""Hold'em's menu of actions, which all of its encodings share."""

from collections.abc import Callable

import numpy as np

from ...betting import CALL, FOLD
from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...env.compiled_encoding import EncodingKernels
from ...env.encoding import Features, starts_of
from .rules import raise_bounds
from .table import to_call

MENU = ("fold", "call", "least raise", "half pot", "pot", "two pots", "all in")
_POTS = (0.0, 0.0, 0.0, 0.5, 1.0, 2.0, 1e9)
"""For each action that raises, this is by how many pots."""
_ACTIONS = len(MENU)
_FOLDS, _CALLS, _LEAST_RAISE, _ALL_IN = 0, 1, 2, _ACTIONS - 1

_COLUMNS: Features = {"action": (_ACTIONS,), "is_raise": (), "share_of_pot": (), "share_of_stack": ()}
_COLUMN = starts_of(_COLUMNS)
_ROW = _COLUMN.share_of_stack + 1
ACTION_TABLE_SHAPE = (_ACTIONS, _ROW)


@inlined
def _raise_to(state: Record, action: int, least: int, most: int) -> int:
    """Return the total that a raising action goes to, within the legal bounds."""
    return int(max(least, min(most, state.high + _POTS[action] * (state.pot + to_call(state)))))


@kernel
def _legal(state: Record) -> int:
    """Return the mask of legal actions. Of raises to the same amount only the first is legal, or else the all-in."""
    least, most = raise_bounds(state)
    mask = int(to_call(state) > 0) << _FOLDS | 1 << _CALLS
    if most:
        previous = 0
        for action in range(_LEAST_RAISE, _ALL_IN):
            amount = _raise_to(state, action, least, most)
            mask |= int(previous < amount < most) << action
            previous = amount
        mask |= 1 << _ALL_IN
    return mask


@kernel
def _move_for(state: Record, action: int) -> float:
    if action < _LEAST_RAISE:
        return CALL if action == _CALLS else FOLD
    least, most = raise_bounds(state)
    return float(_raise_to(state, action, least, most))


@kernel
def _action_for(state: Record, move: float) -> int:
    """Find the action for a move. A raise gets the action whose amount is nearest to it by ratio."""
    if move < 0:
        return _CALLS if move == CALL else _FOLDS
    least, most = raise_bounds(state)
    nearest = 0
    least_ratio = np.inf
    for action in range(_LEAST_RAISE, _ACTIONS):
        amount = _raise_to(state, action, least, most)
        ratio = max(amount / move, move / amount)
        if ratio < least_ratio:
            nearest = action if amount < most else _ALL_IN
            least_ratio = ratio
    return nearest


@inlined
def encode_actions(state: Record, table: np.ndarray) -> None:
    """Fill the table of legal actions, with a row for each."""
    seat = state.to_move
    least, most = raise_bounds(state)
    mask = _legal(state)
    for number in range(count_bits(mask)):
        action = lowest_bit(mask)
        mask &= mask - 1
        if action >= _LEAST_RAISE:
            added = _raise_to(state, action, least, most) - state.bet[seat]
        else:
            added = to_call(state) if action == _CALLS else 0
        row = table[number * _ROW :]
        row[_COLUMN.action + action] = 1
        row[_COLUMN.is_raise] = action >= _LEAST_RAISE
        row[_COLUMN.share_of_pot] = added / (state.pot + added)
        row[_COLUMN.share_of_stack] = added / state.stack[seat]


@inlined
def _hand(state: Record) -> int:
    return int(state.hand)


def kernels_with(encode: Callable[[Record, np.ndarray, np.ndarray], None]) -> EncodingKernels:
    """Join an observation's kernel with those of the menu."""
    return EncodingKernels(_legal, encode, move_for=_move_for, action_for=_action_for, hand=_hand)
