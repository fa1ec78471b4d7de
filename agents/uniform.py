"""The `random` agent."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from ..engine.agent import Player
from ..engine.compiled.jit import Record, kernel
from ..engine.compiled.policy import Policy
from ..engine.compiled.rules import CompiledGame, Rules
from ..engine.game import Action, Game
from .built_in import BuiltIn


@cache
def _policy_kernel(rules: Rules) -> Callable[[Record, Record, Record], float]:
    """Make the policy that plays the `random_move` of these rules."""
    random_move = rules.random_move

    @kernel
    def play_randomly(state: Record, memory: Record, stream: Record) -> float:
        return random_move(state, stream)

    return play_randomly


class Random(BuiltIn):
    """Picks uniformly among the legal actions. In a betting game it picks a kind of action, and then a size."""

    name: ClassVar[str] = "random"
    game_class = Game

    def new_policy(self, game: Game) -> Policy | None:
        return Policy.without_memory(_policy_kernel(game.rules)) if isinstance(game, CompiledGame) else None

    def new_player(self, game: Game) -> Player:
        return RandomPlayer(game)


@dataclass(frozen=True)
class RandomPlayer:
    """The player of `random`. It needs only a view, so it plays any game."""

    game: Game

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return self.game.random_action(view, rng)

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        return self.game.random_probabilities(view)
