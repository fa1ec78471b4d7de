"""A tight-aggressive hold'em bot by the book, which no learner trains against.

It opens by position, re-raises its best hands, follows up on the flop, bets for value and with strong draws, and calls
when its equity covers the price against a stronger range than any two cards.
"""

from typing import ClassVar

import numpy as np

from sparring.agents.built_in import BuiltIn
from sparring.engine.betting import CALL, FOLD
from sparring.engine.cards.deck import STARTING_HANDS
from sparring.engine.cards.equity_network import starting_hand
from sparring.engine.cards.hand_features import drawing_outs
from sparring.engine.cards.ranges import HANDS
from sparring.engine.cards.strength import MEMO, equity_of
from sparring.engine.compiled.bits import count_bits
from sparring.engine.compiled.jit import inlined, kernel, new_record, record_type
from sparring.engine.compiled.pointers import SPAN, span_of, spanned
from sparring.engine.compiled.policy import Policy
from sparring.engine.compiled.streams import uniform
from sparring.engine.games.holdem.game import Holdem
from sparring.engine.games.holdem.rules import raise_bounds
from sparring.engine.games.holdem.table import BET, PREFLOP, to_call

MEMORY = record_type(memo=SPAN, ranks=SPAN)
OPENS = np.array([0.2, 0.42, 0.42, 0.27, 0.2, 0.16, 0.14, 0.12, 0.11])
"""It opens this share of hands, by how many have still to act behind it."""
HEADS_UP_OPENS = 0.75
RERAISES = np.array([[0.05, 0.025, 0.013], [0.14, 0.05, 0.025]])
CONTINUES = np.array([[0.13, 0.06, 0.025], [0.58, 0.22, 0.06]])
"""These are shares of hands at a full table and heads-up, against one, two and more raises."""
BIG_BLIND_DEFENDS = 0.28
LARGE_RAISE_BLINDS = (5, 20)
"""A raise beyond each of these is treated as one more raise."""
VALUE_BET = 0.72
VALUE_RAISE = 0.9
STRONG_DRAW = 8
FOLLOW_UP = 0.55
"""It bets so often on the flop with nothing, after raising before it, against one opponent."""


@inlined
def raise_by(state, pots):
    """Raise by so many pots after calling, as nearly as is legal."""
    least, most = raise_bounds(state)
    if not most:
        return CALL
    return float(max(least, min(most, int(state.high + pots * (state.pot + to_call(state))))))


@inlined
def give_up(state):
    return FOLD if to_call(state) else CALL


@inlined
def before_the_flop(state, rank):
    """Choose a move for a hand that a share `rank` of all hands are better than."""
    is_heads_up = int(state.seats == 2)
    behind = count_bits(state.pending) - 1
    if not state.raises:
        opens = HEADS_UP_OPENS if is_heads_up and behind else OPENS[behind]
        return raise_by(state, 0.75) if rank < opens else give_up(state)
    large_raises = 0
    for blinds in LARGE_RAISE_BLINDS:
        if state.high > blinds * state.big_blind:
            large_raises += 1
    level = min(2, max(state.raises - 1, large_raises))
    if rank < RERAISES[is_heads_up, level]:
        return raise_by(state, 1.0)
    continues = CONTINUES[is_heads_up, level]
    if level == 0 and state.bet[state.to_move] == state.big_blind:
        continues = max(continues, BIG_BLIND_DEFENDS)
    return CALL if rank < continues else FOLD


@inlined
def after_the_flop(state, memo, stream):
    seat = state.to_move
    board = state.boards[state.street]
    opponents = count_bits(state.live) - 1
    strength = equity_of(state.hole[seat], board, 1, memo) ** (opponents**0.5)
    outs = drawing_outs(state.hole[seat], board)
    owed = to_call(state)
    if not owed:
        follows_up = state.street == 1 and opponents == 1 and state.lines[seat, PREFLOP] >= BET
        if strength > VALUE_BET or outs >= STRONG_DRAW or (follows_up and uniform(stream) < FOLLOW_UP):
            return raise_by(state, 2 / 3)
        return CALL
    if strength > VALUE_RAISE + 0.04 * (state.raises - 1 + state.street - 1):
        return raise_by(state, 0.8)
    against_bettor = strength ** (1 + state.raises + 0.5 * (state.street - 1))
    return CALL if max(against_bettor, 0.03 * outs) > owed / (state.pot + owed) else FOLD


@kernel
def play(state, memory, stream):
    if state.street == PREFLOP:
        return before_the_flop(state, spanned(memory.ranks, np.float64)[starting_hand(state.hole[state.to_move])])
    return after_the_flop(state, spanned(memory.memo, np.int64), stream)


def hand_ranks() -> np.ndarray:
    """Give, for each kind of hand, the share of hands that do better against two opponents."""
    equities = np.array([equity_of(hand, 0, 2, MEMO) for hand in HANDS.tolist()])
    ranks = np.zeros(STARTING_HANDS)
    ranks[[starting_hand(hand) for hand in HANDS.tolist()]] = (equities > equities[:, None]).mean(axis=1)
    return ranks


class TightAggressive(BuiltIn):
    """Plays few hands, and bets them hard."""

    name: ClassVar[str] = "tight_aggressive"
    game_class = Holdem

    def new_policy(self, game):
        ranks = hand_ranks()
        return Policy(play, new_record(MEMORY, memo=span_of(MEMO), ranks=span_of(ranks)), [ranks])
