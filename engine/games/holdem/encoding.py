"""Hold'em for a small network: 32 inputs that serve 2 to 9 seats, and 5 outputs."""

import numpy as np

from ...betting import CALL, FOLD
from ...cards.strength import MEMO, equity_of
from ...compiled.bits import count_bits
from ...compiled.encoding import Encoding, betting_style
from ...compiled.jit import Record, inlined, kernel
from ...compiled.rules import MAX_SEATS
from .rules import raise_bounds
from .table import to_call

_EQUITY, _MARGIN, _STREET, _POT, _TO_CALL, _LAST_RAISE, _POSITION, _STACKS = range(8)
_STILL_IN = _STACKS + MAX_SEATS
_BETTING = _STILL_IN + MAX_SEATS - 1
_INPUTS = _BETTING + MAX_SEATS - 1
_RAISE, _CALL, _CHECK, _FOLD, _SIZE = range(5)


@inlined
def own_equity(state: Record, memo: np.ndarray) -> float:
    """Against as many unknown hands as are still in."""
    return equity_of(state.hole[state.to_move], state.boards[state.street], count_bits(state.live) - 1, memo)


@inlined
def _centred(amount: float, typical: float) -> float:
    """From -1 at nothing, through 0 at the typical amount, towards 1."""
    return (amount - typical) / (amount + typical)


@kernel
def encode(state: Record, memo: np.ndarray, inputs: np.ndarray) -> None:
    seat, blind, owed, equity = state.to_move, float(state.big_blind), to_call(state), own_equity(state, memo)
    inputs[_EQUITY] = 3 * _centred(equity * count_bits(state.live), 1.0)  # zero at a fair share of the pot
    inputs[_MARGIN] = 2 * (equity - owed / (state.pot + owed))  # zero where the pot odds are just right
    inputs[_STREET] = state.street / 1.5 - 1
    inputs[_POT] = _centred(state.pot, 10 * blind)
    inputs[_TO_CALL] = _centred(owed, 4 * blind)
    inputs[_LAST_RAISE] = _centred(state.largest_raise, 4 * blind)
    inputs[_STACKS] = _centred(state.stack[seat], 50 * blind)
    behind, past_button, other = 0, seat == state.button, seat
    for place in range(MAX_SEATS - 1):  # the others, from the player's left; empty seats come last
        other = other + 1 if other + 1 < state.seats else 0
        live = int(place + 1 < state.seats) & state.live >> other
        inputs[_STACKS + 1 + place] = _centred(state.stack[other] * live, 50 * blind)
        inputs[_STILL_IN + place] = 2 * live - 1
        inputs[_BETTING + place] = 2 * (live & int(state.bet[other] > state.bet[seat])) - 1
        behind += live * (not past_button)
        past_button |= other == state.button
    inputs[_POSITION] = 1 - 2 * behind / (count_bits(state.live) - 1)  # 1 when last to act after the flop


@inlined
def decode(state: Record, outputs: np.ndarray) -> float:
    owed = to_call(state)
    move, rank = CALL, outputs[_CALL] if owed else outputs[_CHECK]
    if owed and outputs[_FOLD] > rank:
        move, rank = FOLD, outputs[_FOLD]
    if outputs[_RAISE] > rank:
        least, most = raise_bounds(state)
        if most:
            # Three quarters of the pot at 0; nothing at -1, and the whole stack as the output nears 1.
            size = float(outputs[_SIZE])
            pots = 0.75 * (1 + size) / max(1 - size, 1e-9)
            return float(max(least, int(min(state.high + pots * (state.pot + owed), most))))
    return move


@inlined
def is_out(state: Record, seat: int) -> bool:
    return bool(not state.level_hands and not state.live >> seat & 1)


@inlined
def style(state: Record, memo: np.ndarray, move: float) -> tuple[float, int]:
    return own_equity(state, memo), betting_style(move, to_call(state) > 0)


ENCODING = Encoding(
    version=1,
    salience=(1.0,) * _STACKS + (0.25,) * (_INPUTS - _STACKS),
    outputs=5,
    encode=encode,
    decode=decode,
    is_out=is_out,
    style=style,
    memo=MEMO,
)
