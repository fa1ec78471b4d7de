"""The `random` agent."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import ClassVar

from ..engine.agent import Player
from ..engine.compiled.jit import Record, kernel
from ..engine.compiled.policy import Policy
from ..engine.compiled.rules import CompiledGame, Rules
from ..engine.game import Game
from .built_in import BuiltIn


@cache
def _policy_kernel(rules: Rules) -> Callable[[Record, Record, Record], float]:
    random_move = rules.random_move

    @kernel
    def play_randomly(state: Record, memory: Record, stream: Record) -> float:
        return random_move(state, stream)

    return play_randomly


class Random(BuiltIn):
    """Picks uniformly among the legal kinds of action, then a uniform size."""

    name: ClassVar[str] = "random"
    game_class = Game

    def new_policy(self, game: Game) -> Policy | None:
        return Policy.without_memory(_policy_kernel(game.rules)) if isinstance(game, CompiledGame) else None

    def new_player(self, game: Game) -> Player:
        return SimpleNamespace(act=game.random_action)
