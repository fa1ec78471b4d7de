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


@kernel
def _check_call(state: Record, memory: Record, stream: Record) -> float:
    return CALL


@kernel
def _check_fold(state: Record, memory: Record, stream: Record) -> float:
    return FOLD if to_call(state) else CALL


@kernel
def _all_in(state: Record, memory: Record, stream: Record) -> float:
    most = raise_bounds(state)[1]
    return float(most) if most else CALL


@kernel
def _by_equity(state: Record, memo: Record, stream: Record) -> float:
    equity, fair = own_equity(state, spanned(memo, np.int64)), 1 / count_bits(state.live)
    owed, raised = to_call(state), state.largest_raise > 0
    least, most = raise_bounds(state)
    if most and equity > min(1.6 * fair, fair + 0.15) + 0.18 * raised:
        return float(min(most, max(least, state.high + 3 * (state.pot + owed) // 4)))
    # The equity is against everyone who is still in, so the pot odds count on all of them calling.
    stake, pot = state.paid[state.to_move] + owed, 0
    for seat in range(state.seats):
        pot += min(stake, state.paid[seat] + (state.live >> seat & 1) * state.stack[seat])
    wariness = 1.35 if raised else 1.1  # whoever raises holds better than a random hand
    return CALL if equity * pot >= wariness * owed else FOLD


class _FixedBot(BuiltIn):
    game_class = Holdem
    is_deterministic: ClassVar[bool] = True


class CheckCall(_FixedBot):
    """Never bets and never folds."""

    name: ClassVar[str] = "check_call"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_check_call)


class CheckFold(_FixedBot):
    """Puts in nothing of its own free will."""

    name: ClassVar[str] = "check_fold"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_check_fold)


class AllIn(_FixedBot):
    """Goes all-in with every hand."""

    name: ClassVar[str] = "all_in"

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_all_in)


class Equity(_FixedBot):
    """Bets three quarters of the pot when well ahead, and calls when the pot odds allow. It never bluffs."""

    name: ClassVar[str] = "equity"

    def new_policy(self, game: Game) -> Policy:
        return Policy(_by_equity, span_of(MEMO))

    def move_cost(self, game: Game) -> float:
        return 300e-9
