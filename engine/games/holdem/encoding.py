"""Hold'em as numbers: features that serve 2 to 9 seats, a menu of bet sizes, and controls for a bet of any size."""

import numpy as np

from ...betting import CALL, FOLD
from ...cards.strength import MEMO, equity_of
from ...compiled.bits import count_bits, highest_bit, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.rules import MAX_SEATS
from ...env.compiled_encoding import CompiledEncoding, Controls, EncodingKernels, betting_kind
from ...env.encoding import ACTION_TABLE, Features, starts_of
from .rules import raise_bounds
from .table import to_call

MENU = ("fold", "call", "least raise", "half pot", "pot", "two pots", "all in")
_POTS = (0.0, 0.0, 0.0, 0.5, 1.0, 2.0, 1e9)
"""For each action that raises, this is by how many pots."""
_ACTIONS = len(MENU)
_FOLDS, _CALLS, _LEAST_RAISE, _ALL_IN = 0, 1, 2, _ACTIONS - 1
_OTHERS = MAX_SEATS - 1
_RANKS = 13

_COLUMNS: Features = {"action": (_ACTIONS,), "is_raise": (), "share_of_pot": (), "share_of_stack": ()}
_COLUMN = starts_of(_COLUMNS)
_ROW = _COLUMN.share_of_stack + 1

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
    ACTION_TABLE: (_ACTIONS, _ROW),
}
_AT = starts_of(_FEATURES)

_RAISE, _CALL, _CHECK, _FOLD, _SIZE = range(5)
"""These are the controls' outputs. The first four rank the kinds of action."""


@inlined
def own_equity(state: Record, memo: np.ndarray) -> float:
    """Against as many unknown hands as are still in."""
    return equity_of(state.hole[state.to_move], state.boards[state.street], count_bits(state.live) - 1, memo)


@inlined
def _centred(amount: float, typical: float) -> float:
    """From -1 at nothing, through 0 at the typical amount, towards 1."""
    return (amount - typical) / (amount + typical)


@kernel
def _encode_table(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """Fill the features that the controls read. Chips count in big blinds."""
    seat = state.to_move
    blind = float(state.big_blind)
    owed = to_call(state)
    equity = own_equity(state, memo)
    observation[_AT.equity_over_fair_share] = 3 * _centred(equity * count_bits(state.live), 1.0)
    observation[_AT.equity_over_pot_odds] = 2 * (equity - owed / (state.pot + owed))
    observation[_AT.progress] = state.street / 1.5 - 1
    observation[_AT.pot] = _centred(state.pot, 10 * blind)
    observation[_AT.to_call] = _centred(owed, 4 * blind)
    observation[_AT.last_raise] = _centred(state.largest_raise, 4 * blind)
    observation[_AT.stack] = _centred(state.stack[seat], 50 * blind)
    behind = 0
    past_button = seat == state.button
    other = seat
    for place in range(_OTHERS):  # empty seats come last
        other = other + 1 if other + 1 < state.seats else 0
        live = int(place + 1 < state.seats) & state.live >> other
        observation[_AT.other_stacks + place] = _centred(state.stack[other] * live, 50 * blind)
        observation[_AT.still_in + place] = 2 * live - 1
        observation[_AT.has_bet_more + place] = 2 * (live & int(state.bet[other] > state.bet[seat])) - 1
        behind += live * (not past_button)
        past_button |= other == state.button
    observation[_AT.position] = 1 - 2 * behind / (count_bits(state.live) - 1)  # 1 when last to act after the flop


@inlined
def _raise_to(state: Record, action: int, least: int, most: int) -> int:
    return int(max(least, min(most, state.high + _POTS[action] * (state.pot + to_call(state)))))


@kernel
def _legal(state: Record) -> int:
    """Of raises to the same amount only one is legal: the first, or else the all-in."""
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
def _encode_actions(state: Record, table: np.ndarray) -> None:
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


@kernel
def _encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    _encode_table(state, memo, observation)
    seat = state.to_move
    owed = to_call(state)
    equity = own_equity(state, memo)
    first_suit, first_rank = divmod(lowest_bit(state.hole[seat]), _RANKS)
    second_suit, second_rank = divmod(highest_bit(state.hole[seat]), _RANKS)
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
    _encode_actions(state, observation[_AT.legal_actions :])


@inlined
def _hand(state: Record) -> int:
    return int(state.hand)


@inlined
def _decode(state: Record, outputs: np.ndarray) -> float:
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
def _is_out(state: Record, seat: int) -> bool:
    return bool(not state.level_hands and not state.live >> seat & 1)


@inlined
def _style(state: Record, memo: np.ndarray, move: float) -> tuple[float, int]:
    return own_equity(state, memo), betting_kind(move, to_call(state) > 0)


ENCODING = CompiledEncoding(
    features=_FEATURES,
    actions=MENU,
    kernels=EncodingKernels(_legal, _encode, _move_for, _action_for, _hand),
    memo=MEMO,
    controls=Controls(
        salience=(1.0,) * _AT.stack + (0.25,) * (_AT.equity - _AT.stack),
        outputs=_SIZE + 1,
        encode=_encode_table,
        decode=_decode,
        is_out=_is_out,
        style=_style,
    ),
)
