"""Versions 2 to 4 of hold'em as numbers, which sum up the table and the betting so far.

They differ only in their equity: sampled, from the equity network, or against the ranges that the betting suggests.
"""

from collections.abc import Callable

import numpy as np

from ...betting import CALL, FOLD
from ...cards.equity_network import EQUITIES, learned_equities
from ...cards.hand_features import drawing_outs, hole_ranks, is_suited
from ...cards.strength import MEMO
from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.pointers import scratch
from ...env.compiled_encoding import CompiledEncoding, Controls
from ...env.encoding import ACTION_TABLE, Features, starts_of
from .encoding import centred, is_out, own_equity, style_of
from .menu import ACTION_TABLE_SHAPE, MENU, encode_actions, kernels_with
from .range_network import range_equity
from .rules import raise_bounds
from .table import BET, CHECKED, PREFLOP, RIVER, STREET_COUNT, to_call

_Equity = Callable[[Record, np.ndarray], float]

_SALIENCES = {
    "equity_over_fair_share": 1.0,
    "equity_over_pot_odds": 1.0,
    "equity": 1.0,
    "high_equity": 0.7,
    "outs": 0.7,  # to a straight or a flush
    "high_rank": 0.4,  # these four are zero after the flop
    "low_rank": 0.4,
    "suited": 0.4,
    "paired": 0.4,
    "is_preflop": 1.0,
    "is_river": 0.7,
    "progress": 0.5,
    "pot": 0.7,
    "pot_odds": 0.7,
    "is_facing_bet": 1.0,  # a blind is no bet
    "is_raised": 0.7,  # the street has had a bet and a raise
    "depth": 0.7,  # the most that it could still lose, against the pot
    "position": 0.7,
    "fair_share": 0.7,
    "yet_to_act": 0.5,
    "own_aggression": 0.5,  # on earlier streets
    "others_aggression": 0.7,  # in the whole hand, of the boldest who is still in
    "initiative": 0.5,  # 1 if it bet or raised on the street before, and -1 if it called a bet there
    "own_share_of_pot": 0.5,
}
"""The controls read these features. Each comes with how large its fresh weights are."""
_FEATURES: Features = {**dict.fromkeys(_SALIENCES, ()), "street": (STREET_COUNT,), ACTION_TABLE: ACTION_TABLE_SHAPE}
_AT = starts_of(_FEATURES)

_RAISE, _CALL, _FOLD, _SIZE = range(4)
"""These are the controls' outputs. The first three rank the kinds of action."""
_RAISE_POTS = np.array([0.33, 0.5, 0.75, 1.0, 1.5])
"""The output for the size picks one of these shares of the pot. With few sizes, relatives play alike more often."""


@inlined
def _learned_equity(state: Record, memo: np.ndarray) -> float:
    """Return the equity network's figure for the seat to move, against as many unknown hands as are still in."""
    equities = scratch(EQUITIES, np.float32)
    learned_equities(state.hole[state.to_move], state.boards[state.street], equities)
    return float(equities[count_bits(state.live) - 2])


@inlined
def _encode_cards(state: Record, equity: float, observation: np.ndarray) -> None:
    hole = state.hole[state.to_move]
    high, low = hole_ranks(hole)
    owed = to_call(state)
    is_preflop = state.street == PREFLOP
    observation[_AT.equity_over_fair_share] = 3 * centred(equity * count_bits(state.live), 1.0)
    observation[_AT.equity_over_pot_odds] = 3 * (equity - owed / (state.pot + owed)) * (owed > 0)
    observation[_AT.equity] = 4 * equity - 2
    observation[_AT.high_equity] = max(0.0, 8 * equity - 6)
    observation[_AT.outs] = drawing_outs(hole, state.boards[state.street]) / 6
    observation[_AT.high_rank] = (high - 8) / 3 * is_preflop
    observation[_AT.low_rank] = (low - 4) / 3 * is_preflop
    observation[_AT.suited] = is_suited(hole) * is_preflop
    observation[_AT.paired] = (high == low) * is_preflop


@inlined
def _aggression(state: Record, seat: int, streets: int) -> int:
    """Count 1 for a bet, 2 for a raise and 3 for a re-raise, on each of the first so many streets."""
    total = 0
    for street in range(streets):
        total += max(0, int(np.int64(state.lines[seat, street])) - BET + 1)
    return total


@inlined
def _turn_order(state: Record, seat: int) -> int:
    """Give a seat's place in the order of play after the flop."""
    return int(seat + state.seats * (seat <= state.button))


@inlined
def _encode_opponents(state: Record, observation: np.ndarray) -> None:
    seat = state.to_move
    opponents = state.live & ~(1 << seat)
    behind = 0
    boldest = 0
    deepest = 0
    while opponents:
        other = lowest_bit(opponents)
        opponents &= opponents - 1
        behind += _turn_order(state, other) > _turn_order(state, seat)
        boldest = max(boldest, _aggression(state, other, STREET_COUNT))
        deepest = max(deepest, state.stack[other] + state.bet[other] - state.bet[seat])
    observation[_AT.depth] = 2 * centred(min(deepest, state.stack[seat]), 4 * state.pot)
    observation[_AT.position] = 1 - 2 * behind / (count_bits(state.live) - 1)
    observation[_AT.fair_share] = 4 / count_bits(state.live) - 1.5
    observation[_AT.yet_to_act] = (count_bits(state.pending) - 1) / 3
    observation[_AT.others_aggression] = min(boldest, 6) / 2


@kernel
def _encode_summary(state: Record, equity: float, observation: np.ndarray) -> None:
    """Fill the features that the controls read."""
    seat = state.to_move
    street = state.street
    owed = to_call(state)
    line_before = state.lines[seat, street - 1] if street else CHECKED
    _encode_cards(state, equity, observation)
    _encode_opponents(state, observation)
    observation[_AT.is_preflop] = 2 * (street == PREFLOP) - 1
    observation[_AT.is_river] = street == RIVER
    observation[_AT.progress] = street / 1.5 - 1
    observation[_AT.pot] = 2 * centred(state.pot, 8.0 * state.big_blind)
    observation[_AT.pot_odds] = 4 * owed / (state.pot + owed)
    observation[_AT.is_facing_bet] = 2 * (state.raises > 0) - 1
    observation[_AT.is_raised] = min(max(state.raises - 1, 0), 2)
    observation[_AT.own_aggression] = min(_aggression(state, seat, street), 4) / 2
    if line_before >= BET:
        observation[_AT.initiative] = 1
    else:
        observation[_AT.initiative] = -1 if line_before > CHECKED else 0
    observation[_AT.own_share_of_pot] = 3 * state.paid[seat] / state.pot - 1


@inlined
def _decode(state: Record, outputs: np.ndarray) -> float:
    """Turn the controls' outputs into the legal move that they rank highest."""
    owed = to_call(state)
    fold = outputs[_FOLD] if owed else -np.inf
    if outputs[_RAISE] > max(fold, outputs[_CALL]):
        least, most = raise_bounds(state)
        if most:
            step = int((1 + outputs[_SIZE]) / 2 * len(_RAISE_POTS))
            pots = _RAISE_POTS[min(max(step, 0), len(_RAISE_POTS) - 1)]
            return float(max(least, int(min(state.high + pots * (state.pot + owed), most))))
    return FOLD if fold > outputs[_CALL] else CALL


def _encoding(version: int, equity_of: _Equity) -> CompiledEncoding:
    """Make the version of the encoding that takes its equity from this kernel."""

    @kernel
    def encode_controls(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
        _encode_summary(state, equity_of(state, memo), observation)

    @kernel
    def encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
        encode_controls(state, memo, observation)
        observation[_AT.street + state.street] = 1
        encode_actions(state, observation[_AT.legal_actions :])

    controls = Controls(
        salience=tuple(_SALIENCES.values()),
        outputs=_SIZE + 1,
        encode=encode_controls,
        decode=_decode,
        is_out=is_out,
        style=style_of,
    )
    return CompiledEncoding(
        version=version, features=_FEATURES, actions=MENU, kernels=kernels_with(encode), memo=MEMO, controls=controls
    )


SUMMARY_ENCODINGS = (_encoding(2, own_equity), _encoding(3, _learned_equity), _encoding(4, range_equity))
