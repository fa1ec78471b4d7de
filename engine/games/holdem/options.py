"""Hold'em for a policy network: the small network's inputs with a few more, and a menu of bet sizes."""

import numpy as np

from ...betting import CALL, FOLD
from ...cards.strength import MEMO
from ...compiled.bits import count_bits, highest_bit, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.options import OptionEncoding
from .encoding import ENCODING, encode, own_equity
from .rules import raise_bounds
from .table import to_call

MENU = ("fold", "call", "least", "half pot", "pot", "two pots", "all in")
_POTS = (0.0, 0.0, 0.0, 0.5, 1.0, 2.0, 1e9)
_ACTIONS, _LEAST = len(MENU), 2
_FEATURES = _ACTIONS + 3
_MORE, _STREETS, _INPUTS = ENCODING.inputs, ENCODING.inputs + 10, ENCODING.inputs + 14


@inlined
def _size(state: Record, action: int, least: int, most: int) -> int:
    return int(max(least, min(most, state.high + _POTS[action] * (state.pot + to_call(state)))))


@kernel
def _encode(state: Record, memo: np.ndarray, inputs: np.ndarray, features: np.ndarray, options: np.ndarray) -> int:
    encode(state, memo, inputs)
    seat, owed, equity, hole = state.to_move, to_call(state), own_equity(state, memo), state.hole[state.to_move]
    first, second, more = lowest_bit(hole), highest_bit(hole), inputs[_MORE:]
    more[0], more[1], more[2] = 4 * equity - 2, max(0.0, 8 * equity - 6), 4 * owed / (state.pot + owed)
    more[3], more[4] = max(first % 13, second % 13) / 6 - 1, min(first % 13, second % 13) / 6 - 1
    more[5], more[6] = first // 13 == second // 13, first % 13 == second % 13
    more[7], more[8], more[9] = state.bet[seat] > 0, state.paid[seat] / state.pot, 2 / count_bits(state.live)
    inputs[_STREETS + state.street] = 1
    (least, most), count, previous = raise_bounds(state), 0, 0
    for action in range(0 if owed else 1, _ACTIONS if most else _LEAST):
        size = _size(state, action, least, most) if action >= _LEAST else 0
        if action >= _LEAST and (size == previous or (size == most and action < _ACTIONS - 1)):
            continue
        row, added = features[count * _FEATURES :], size - state.bet[seat] if size else owed * action
        row[action], row[_ACTIONS], row[_ACTIONS + 1] = 1, action >= _LEAST, added / (state.pot + added)
        row[_ACTIONS + 2] = added / state.stack[seat]
        options[count].move, options[count].action = size if size else CALL if action else FOLD, action
        count, previous = count + 1, size
    return count


@kernel
def _action(state: Record, move: float) -> int:
    if move < 0:
        return int(move == CALL)
    (least, most), best, best_gap = raise_bounds(state), 0, np.inf
    for action in range(_LEAST, _ACTIONS):
        size = _size(state, action, least, most)
        if max(size / move, move / size) < best_gap:
            best, best_gap = action if size < most else _ACTIONS - 1, max(size / move, move / size)
    return best


OPTIONS = OptionEncoding(1, _INPUTS, _FEATURES, _ACTIONS, _ACTIONS, _encode, _action, memo=MEMO)
