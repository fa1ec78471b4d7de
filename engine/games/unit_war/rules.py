"""Unit War's rules, as kernels."""

import numpy as np

from ...betting import CALL, FOLD
from ...compiled.jit import Record, inlined, record_type
from ...compiled.rules import OVER, Rules
from ...compiled.streams import below, uniform

LEADER, FOLLOWER = 0, 1
BETTING, FOLLOWING, FACING_RAISE = 0, 1, 2

STATE = record_type(
    to_move=np.int64,
    stage=np.int64,  # how many moves have been made
    ante=np.float64,
    strength=(np.float64, 2),
    stake=np.float64,  # what folding costs the seat to move
    bet=np.float64,  # the standing bet or raise
    leader_won=np.float64,
)


@inlined
def deal(state: Record, stream: Record) -> None:
    state.strength[LEADER] = uniform(stream)
    state.strength[FOLLOWER] = uniform(stream)
    state.to_move = LEADER
    state.stage = BETTING
    state.bet = state.ante


@inlined
def can_raise(state: Record) -> bool:
    return bool((state.stage == FOLLOWING) & (state.bet < 1.0))


@inlined
def is_legal(state: Record, move: float) -> bool:
    if move < 0.0:
        # A product, because a test for each would add a branch that the processor cannot predict.
        return bool(state.stage != BETTING and (move - FOLD) * (move - CALL) == 0.0)
    if state.stage == BETTING:
        return bool(state.ante <= move <= 1.0)
    return bool(state.stage == FOLLOWING and state.bet < move <= 1.0)


@inlined
def apply(state: Record, move: float) -> None:
    if move < 0.0:
        # Arithmetic instead of branches: who wins is a coin toss, which the processor cannot predict.
        leader = state.strength[LEADER]
        follower = state.strength[FOLLOWER]
        showdown = state.bet * ((leader > follower) * 1.0 - (leader < follower) * 1.0)
        fold = state.stake * (2 * state.to_move - 1)
        state.leader_won = (move == CALL) * showdown + (move == FOLD) * fold
        state.to_move = OVER
    else:
        state.stake = state.bet
        state.bet = move
        state.to_move = 1 - state.to_move
    state.stage += 1


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    returns[LEADER] = state.leader_won
    returns[FOLLOWER] = 0.0 - state.leader_won


@inlined
def random_move(state: Record, stream: Record) -> float:
    if state.stage == BETTING:
        return float(state.ante + (1.0 - state.ante) * uniform(stream))
    kind = below(stream, 3 if can_raise(state) else 2)
    if kind == 2:
        amount = 1.0 - (1.0 - state.bet) * uniform(stream)
        return float(amount) if amount > state.bet else 1.0  # rounding can land on the bet itself
    return FOLD if kind == 0 else CALL


RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=2, most_moves=3)
