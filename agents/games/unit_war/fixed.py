"""Unit War's five fixed agents.

They answer with one number at each decision: the size of the lead, the most that they would put in when following,
or the largest raise that they would call.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from ....engine.betting import CALL, FOLD
from ....engine.compiled.jit import Record, inlined, new_record, record_type
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import uniform
from ....engine.game import Game
from ....engine.games.unit_war.game import UnitWar
from ....engine.games.unit_war.rules import BETTING, FOLLOWING
from ...built_in import BuiltIn

_BROCCOLI, _CARROT, _DAIKON, _EGGPLANT, _ILAMA = range(5)
_MEMORY = record_type(
    style=np.int64,
    level=np.float64,  # daikon's bet, or ilama's threshold
)
_EGGPLANT_THRESHOLD = 0.5


@inlined
def move_for(state: Record, number: float) -> float:
    """Return the move that an agent's number stands for. The network agents answer with numbers too."""
    amount = max(state.ante, number)
    if state.stage == BETTING:
        return float(amount)
    if state.stage == FOLLOWING and amount > state.bet:
        return float(amount)
    # This is CALL or FOLD. Which one is a matter of chance, so a branch would often be mispredicted.
    return FOLD + (CALL - FOLD) * int(amount >= state.bet)


@inlined
def _play_fixed(state: Record, memory: Record, stream: Record) -> float:
    """Play any of the five styles. With one kernel for all, a match between them compiles into a loop without calls.

    A number is multiplied by a condition where a branch on the strength would often be mispredicted.
    """
    strength = state.strength[state.to_move]
    noise = uniform(stream)
    if memory.style == _BROCCOLI:
        number = noise
    elif memory.style == _DAIKON:
        number = memory.level
    elif memory.style == _ILAMA:
        number = noise * (strength >= memory.level)
    elif memory.style == _CARROT or state.stage == BETTING:  # eggplant leads as carrot does
        number = strength
    elif state.stage == FOLLOWING:
        number = max(strength, state.bet * (strength > _EGGPLANT_THRESHOLD))
    else:
        number = 1.0 * (strength > _EGGPLANT_THRESHOLD)
    return move_for(state, number)


def _policy(style: int, level: float = 0.0) -> Policy:
    return Policy(_play_fixed, new_record(_MEMORY, style=style, level=level))


class Broccoli(BuiltIn):
    """Bets, calls and raises at random, whatever its strength."""

    name: ClassVar[str] = "broccoli"
    game_class = UnitWar

    def new_policy(self, game: Game) -> Policy:
        return _policy(_BROCCOLI)


class Carrot(BuiltIn):
    """Bets its strength, raises to it, and folds to anything larger."""

    name: ClassVar[str] = "carrot"
    game_class = UnitWar

    def new_policy(self, game: Game) -> Policy:
        return _policy(_CARROT)


class Daikon(BuiltIn):
    """Bets a fixed amount, raises to it, and folds to anything larger, whatever its strength."""

    name: ClassVar[str] = "daikon"
    game_class = UnitWar
    bet: float = Field(0.5, ge=0, le=1, description="The amount that it bets or raises to, and the most that it calls")

    def new_policy(self, game: Game) -> Policy:
        return _policy(_DAIKON, self.bet)


class Eggplant(BuiltIn):
    """Plays as carrot does, but never folds with a strength above one half."""

    name: ClassVar[str] = "eggplant"
    game_class = UnitWar

    def new_policy(self, game: Game) -> Policy:
        return _policy(_EGGPLANT)


class Ilama(BuiltIn):
    """Plays at random with a good strength. Otherwise it bets the ante, and folds to anything larger."""

    name: ClassVar[str] = "ilama"
    game_class = UnitWar
    threshold: float = Field(0.4, ge=0, le=1, description="The least strength with which it plays at random")

    def new_policy(self, game: Game) -> Policy:
        return _policy(_ILAMA, self.threshold)
