"""A network that predicts an opponent's hand from the betting, and equity against those predictions.

It gives the chance of each tier of hands, within which all hands are equally likely. It knows nothing of who the
opponent is. `benchmarks/fit_range_network.py` made it, and saved agents depend on it as it is.
"""

from pathlib import Path

import numpy as np

from ...cards.deck import RANK_COUNT
from ...cards.equity_network import EQUITIES, MOST_OPPONENTS, TIER_SHARES, TIERS, learned_equities
from ...cards.hand_features import top_rank
from ...compiled.bits import count_bits, highest_bit, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.lookup_network import LookupNetwork
from ...compiled.pointers import scratch
from ...compiled.rules import MAX_SEATS
from ...env.encoding import starts_of
from .table import PREFLOP, RERAISED, SILENT, STREET_COUNT

_LINES = RERAISED + 1
_STAKE_STEPS = 10
_BET_SHARES = (0.0, 0.3, 0.45, 0.62, 0.85, 1.2, 2.5)
"""A bet is told by how many of these shares of the rest of the pot it exceeds."""
_BET_STEPS = len(_BET_SHARES) + 1
_MOST_CALLERS = 3
_LEAST_EQUITY = 1e-3

FEATURES = {
    "preflop_line": STREET_COUNT * _LINES,  # each line comes with the street that play has reached
    "flop_line": STREET_COUNT * _LINES,
    "turn_line": STREET_COUNT * _LINES,
    "river_line": STREET_COUNT * _LINES,
    "position": MAX_SEATS * 2,  # how many were dealt in after it before the flop, and whether the table is heads-up
    "stake": STREET_COUNT * _STAKE_STEPS,  # the chips that it has put in, as doublings of the big blind
    "bet": STREET_COUNT * _BET_STEPS,
    "rivals": STREET_COUNT * (_MOST_CALLERS + 1),  # how many others have put in chips by choice, and are still in
    "board_top": 1 + RANK_COUNT,
}
"""These are how many values each feature can take. All of them are public."""
_AT = starts_of(dict.fromkeys(FEATURES, ()))
_FEATURE_COUNT = len(FEATURES)

NETWORK = LookupNetwork(FEATURES, width=16, outputs=TIERS)
WEIGHTS_FILE = Path(__file__).with_suffix(".npy")
WEIGHTS = np.load(WEIGHTS_FILE)
_forward = NETWORK.forward


@inlined
def has_spoken(state: Record, seat: int) -> bool:
    """Tell whether a seat that is still in has made a move, from which something can be read."""
    return bool(state.lines[seat, PREFLOP] != SILENT)


@inlined
def _position(state: Record, seat: int) -> int:
    """Count the seats between this one and the big blind, which is 0. Empty seats in a freeze-out do not count."""
    dealt = 0
    after_button = 0
    for other in range(state.seats):
        is_dealt = state.live >> other & 1 or state.paid[other] > 0 or state.stack[other] > 0
        is_between = state.button < other <= seat if state.button < seat else other > state.button or other <= seat
        dealt += is_dealt
        after_button += is_dealt and is_between
    big_blind = 1 if dealt == 2 else 2
    behind = big_blind - after_button + dealt * (after_button > big_blind)
    return int(behind * 2 + (dealt == 2))


@inlined
def describe_betting(state: Record, seat: int, values: np.ndarray) -> None:
    """Fill in the FEATURES of one seat."""
    street = state.street
    for earlier in range(STREET_COUNT):
        values[_AT.preflop_line + earlier] = street * _LINES + state.lines[seat, earlier]
    rest_of_pot = state.pot
    rivals = 0
    for other in range(state.seats):
        rest_of_pot -= state.bet[other]
        rivals += other != seat and state.live >> other & 1 and has_spoken(state, other)
    bet = 0
    for share in _BET_SHARES:
        bet += state.bet[seat] > share * max(rest_of_pot, 3 * state.big_blind * (street == PREFLOP))
    stake = highest_bit(1 | int(2 * state.paid[seat] / state.big_blind))
    values[_AT.position] = _position(state, seat)
    values[_AT.stake] = street * _STAKE_STEPS + min(stake, _STAKE_STEPS - 1)
    values[_AT.bet] = street * _BET_STEPS + bet
    values[_AT.rivals] = street * (_MOST_CALLERS + 1) + min(rivals, _MOST_CALLERS)
    values[_AT.board_top] = 1 + top_rank(state.boards[street]) if street else 0


@kernel
def predict_tiers(state: Record, seat: int, chances: np.ndarray) -> None:
    """Fill in the chance that a seat which has spoken holds a hand of each tier, as float32."""
    values = scratch(_FEATURE_COUNT, np.int64)
    describe_betting(state, seat, values)
    _forward(WEIGHTS, values, chances)
    total = np.float32(0)
    for tier in range(TIERS):
        total += chances[tier]
    for tier in range(TIERS):
        chances[tier] /= total


@inlined
def _equity_against(chances: np.ndarray, equities: np.ndarray) -> float:
    equity = 0.0
    for tier in range(TIERS):
        equity += chances[tier] * equities[MOST_OPPONENTS + tier]
    return max(equity, _LEAST_EQUITY)


@inlined
def range_equity(state: Record, memo: np.ndarray) -> float:
    """Give the equity of the seat to move against the predicted hands of all who are still in.

    It starts from the equity against unknown hands. Each opponent who has spoken scales that by how much worse or
    better the hand does against its range alone than against any two cards.
    """
    equities = scratch(EQUITIES, np.float32)
    chances = scratch(TIERS, np.float32)
    learned_equities(state.hole[state.to_move], state.boards[state.street], equities)
    opponents = state.live & ~(1 << state.to_move)
    equity = float(equities[count_bits(opponents) - 1])
    against_any = _equity_against(TIER_SHARES, equities)
    while opponents:
        seat = lowest_bit(opponents)
        opponents &= opponents - 1
        if has_spoken(state, seat):
            predict_tiers(state, seat, chances)
            equity *= _equity_against(chances, equities) / against_any
    return min(equity, 1.0)
