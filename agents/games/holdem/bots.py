"""Hold'em's fixed bots."""

from typing import ClassVar

import numpy as np

from ....engine.betting import CALL, FOLD
from ....engine.cards.strength import MEMO
from ....engine.compiled.bits import count_bits
from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.pointers import span_of, spanned
from ....engine.compiled.policy import Policy
from ....engine.game import Game
from ....engine.games.holdem.encoding import own_equity
from ....engine.games.holdem.game import Holdem
from ....engine.games.holdem.rules import raise_bounds
from ....engine.games.holdem.table import to_call
from ...built_in import BuiltIn

# `equity` bets when its equity beats an even share of the pot by this factor, or else by this margin.
_BETTING_FACTOR = 1.6
_BETTING_MARGIN = 0.15
_RAISING_MARGIN = 0.18
"""It needs so much more equity once somebody has bet or raised."""
_WARINESS = 1.1
_WARINESS_AFTER_RAISE = 1.35
"""It calls with so many times the equity that the pot odds ask. Whoever raises holds better than a random hand."""


@kernel
def _check_call(state: Record, memory: Record, stream: Record) -> float:
    return CALL


@kernel
def _check_fold(state: Record, memory: Record, stream: Record) -> float:
    return FOLD if to_call(state) else CALL


@kernel
def _all_in(state: Record, memory: Record, stream: Record) -> float:
    _, most = raise_bounds(state)
    return float(most) if most else CALL


@kernel
def _by_equity(state: Record, memo: Record, stream: Record) -> float:
    equity = own_equity(state, spanned(memo, np.int64))
    owed = to_call(state)
    was_raised = state.largest_raise > 0

    even_share = 1 / count_bits(state.live)
    needed_to_bet = min(_BETTING_FACTOR * even_share, even_share + _BETTING_MARGIN)
    if was_raised:
        needed_to_bet += _RAISING_MARGIN
    least, most = raise_bounds(state)
    if most and equity > needed_to_bet:
        three_quarters_pot = state.high + 3 * (state.pot + owed) // 4
        return float(min(most, max(least, three_quarters_pot)))

    # The equity is against everyone who is still in, so the pot odds count on all of them calling.
    stake = state.paid[state.to_move] + owed
    pot = 0
    for seat in range(state.seats):
        chips_behind = state.stack[seat] if state.live >> seat & 1 else 0
        pot += min(stake, state.paid[seat] + chips_behind)
    wariness = _WARINESS_AFTER_RAISE if was_raised else _WARINESS
    return CALL if equity * pot >= wariness * owed else FOLD


class _FixedBot(BuiltIn):
    """A hold'em bot that has no parameters, and always plays a spot in the same way."""

    game_class = Holdem
    is_deterministic: ClassVar[bool] = True


class CheckCall(_FixedBot):
    """Checks or calls with every hand. It never bets and never folds."""

    name: ClassVar[str] = "check_call"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_check_call)


class CheckFold(_FixedBot):
    """Checks when that is free, and folds to any bet."""

    name: ClassVar[str] = "check_fold"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_check_fold)


class AllIn(_FixedBot):
    """Goes all-in with every hand."""

    name: ClassVar[str] = "all_in"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_all_in)


class Equity(_FixedBot):
    """Bets three quarters of the pot when well ahead of unknown hands, and calls when the pot odds allow."""

    name: ClassVar[str] = "equity"

    def new_policy(self, game: Game) -> Policy:
        return Policy(_by_equity, span_of(MEMO))

    def move_cost(self, game: Game) -> float:
        return 300e-9
