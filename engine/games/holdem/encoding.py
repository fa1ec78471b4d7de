"""Version 1 of hold'em as numbers: features for each of 2 to 9 seats, and controls for a bet of any size."""

import numpy as np

from ...betting import CALL, FOLD
from ...cards.deck import RANK_COUNT
from ...cards.strength import MEMO, equity_of
from ...compiled.bits import count_bits, highest_bit, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.rules import MAX_SEATS
from ...env.compiled_encoding import CompiledEncoding, Controls, betting_kind
from ...env.encoding import ACTION_TABLE, Features, starts_of
from .menu import ACTION_TABLE_SHAPE, MENU, encode_actions, kernels_with
from .rules import raise_bounds
from .table import to_call

_OTHERS = MAX_SEATS - 1

_FEATURES: Features = {
    # The controls read these. Other seats count from the player's left.
    "equity_over_fair_share": (),
    "equity_over_pot_odds": (),
    "progress": (),
    "pot": (),
    "to_call": (),
    "last_raise": (),
    "position": (),
    "stack": (),
    "other_stacks": (_OTHERS,),
    "still_in": (_OTHERS,),
    "has_bet_more": (_OTHERS,),
    # The controls leave these out.
    "equity": (),
    "high_equity": (),
    "pot_odds": (),
    "high_rank": (),
    "low_rank": (),
    "suited": (),
    "paired": (),
    "has_bet": (),
    "own_share_of_pot": (),
    "fair_share": (),
    "street": (4,),
    ACTION_TABLE: ACTION_TABLE_SHAPE,
}
_AT = starts_of(_FEATURES)

_RAISE, _CALL, _CHECK, _FOLD, _SIZE = range(5)
"""These are the controls' outputs. The first four rank the kinds of action."""


@inlined
def own_equity(state: Record, memo: np.ndarray) -> float:
    """Return the equity of the seat to move, against as many unknown hands as are still in."""
    return equity_of(state.hole[state.to_move], state.boards[state.street], count_bits(state.live) - 1, memo)


@inlined
def centred(amount: float, typical: float) -> float:
    """Scale an amount so that it is -1 at nothing, 0 at the typical amount, and nears 1 beyond that."""
    return (amount - typical) / (amount + typical)


@kernel
def _encode_table(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """Fill the features that the controls read. Chips count in big blinds."""
    seat = state.to_move
    blind = float(state.big_blind)
    owed = to_call(state)
    equity = own_equity(state, memo)
    observation[_AT.equity_over_fair_share] = 3 * centred(equity * count_bits(state.live), 1.0)
    observation[_AT.equity_over_pot_odds] = 2 * (equity - owed / (state.pot + owed))
    observation[_AT.progress] = state.street / 1.5 - 1
    observation[_AT.pot] = centred(state.pot, 10 * blind)
    observation[_AT.to_call] = centred(owed, 4 * blind)
    observation[_AT.last_raise] = centred(state.largest_raise, 4 * blind)
    observation[_AT.stack] = centred(state.stack[seat], 50 * blind)
    behind = 0
    past_button = seat == state.button
    other = seat
    for place in range(_OTHERS):  # empty seats come last
        other = other + 1 if other + 1 < state.seats else 0
        live = int(place + 1 < state.seats) & state.live >> other
        observation[_AT.other_stacks + place] = centred(state.stack[other] * live, 50 * blind)
        observation[_AT.still_in + place] = 2 * live - 1
        observation[_AT.has_bet_more + place] = 2 * (live & int(state.bet[other] > state.bet[seat])) - 1
        behind += live * (not past_button)
        past_button |= other == state.button
    observation[_AT.position] = 1 - 2 * behind / (count_bits(state.live) - 1)  # 1 when last to act after the flop


@kernel
def _encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    _encode_table(state, memo, observation)
    seat = state.to_move
    owed = to_call(state)
    equity = own_equity(state, memo)
    first_suit, first_rank = divmod(lowest_bit(state.hole[seat]), RANK_COUNT)
    second_suit, second_rank = divmod(highest_bit(state.hole[seat]), RANK_COUNT)
    observation[_AT.equity] = 4 * equity - 2
    observation[_AT.high_equity] = max(0.0, 8 * equity - 6)
    observation[_AT.pot_odds] = 4 * owed / (state.pot + owed)
    observation[_AT.high_rank] = max(first_rank, second_rank) / 6 - 1
    observation[_AT.low_rank] = min(first_rank, second_rank) / 6 - 1
    observation[_AT.suited] = first_suit == second_suit
    observation[_AT.paired] = first_rank == second_rank
    observation[_AT.has_bet] = state.bet[seat] > 0
    observation[_AT.own_share_of_pot] = state.paid[seat] / state.pot
    observation[_AT.fair_share] = 2 / count_bits(state.live)
    observation[_AT.street + state.street] = 1
    encode_actions(state, observation[_AT.legal_actions :])


@inlined
def _decode(state: Record, outputs: np.ndarray) -> float:
    """Turn the controls' outputs into the legal move that they rank highest."""
    owed = to_call(state)
    move = CALL
    rank = outputs[_CALL] if owed else outputs[_CHECK]
    if owed and outputs[_FOLD] > rank:
        move = FOLD
        rank = outputs[_FOLD]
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
    """Tell whether a seat has folded in a single hand, so that its return is already final."""
    return bool(not state.level_hands and not state.live >> seat & 1)


@inlined
def style_of(state: Record, memo: np.ndarray, move: float) -> tuple[float, int]:
    """Return the mover's equity, and the kind of its move."""
    return own_equity(state, memo), betting_kind(move, to_call(state) > 0)


ENCODING = CompiledEncoding(
    features=_FEATURES,
    actions=MENU,
    kernels=kernels_with(_encode),
    memo=MEMO,
    controls=Controls(
        salience=(1.0,) * _AT.stack + (0.25,) * (_AT.equity - _AT.stack),
        outputs=_SIZE + 1,
        encode=_encode_table,
        decode=_decode,
        is_out=is_out,
        style=style_of,
    ),
)
