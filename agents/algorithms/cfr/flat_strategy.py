"""The agent that plays a strategy for a flat tree."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ....engine.agent import Player
from ....engine.capabilities import HasFlatTree
from ....engine.errors import InputError
from ....engine.game import Action, Game
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent, draw_action

_MOVE_SECONDS = 40e-6


@dataclass(frozen=True)
class FlatPlayer:
    """A player that looks each decision up by the key of its information set."""

    game: HasFlatTree
    weights: Tensors

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        """Return the stored probabilities, or uniform ones at a decision that the solved game did not have."""
        keys = self.weights["keys"]
        key = self.game.information_set(view)
        chances = np.ones(len(view.legal_actions))
        place = min(int(np.searchsorted(keys, key)), len(keys) - 1)
        first, count = self.weights["rows"][place]
        if keys[place] == key and count == len(chances):
            chances = self.weights["strategy"][first : first + count].astype(float)
        return dict(zip(view.legal_actions, (chances / chances.sum()).tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return draw_action(self.action_probabilities(view), rng)


class FlatStrategy(TrainedAgent):
    """A probability for each action at each information set."""

    name: ClassVar[str] = "flat_strategy"

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        if set(weights) != {"keys", "rows", "strategy"} or not isinstance(game, HasFlatTree):
            raise InputError(f"its weights are not a strategy for {game.spec}")
        return weights

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        assert isinstance(game, HasFlatTree)
        return FlatPlayer(game, self.weights)

    def move_cost(self, game: Game) -> float:
        return _MOVE_SECONDS
