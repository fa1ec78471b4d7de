"""The agent that plays a strategy for a flat tree."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ....engine.agent import Player
from ....engine.capabilities import HasFlatTree
from ....engine.errors import InputError
from ....engine.game import Action, Game
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent


@dataclass(frozen=True)
class FlatPlayer:
    game: HasFlatTree
    weights: Tensors

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        """Uniform at a decision that its own game did not have."""
        keys, key, chances = self.weights["keys"], self.game.information_set(view), np.ones(len(view.legal_actions))
        place = min(int(np.searchsorted(keys, key)), len(keys) - 1)
        first, count = self.weights["rows"][place]
        if keys[place] == key and count == len(chances):
            chances = self.weights["strategy"][first : first + count].astype(float)
        return dict(zip(view.legal_actions, (chances / chances.sum()).tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return view.legal_actions[rng.choice(len(view.legal_actions), p=list(self.action_probabilities(view).values()))]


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
        return 40e-6
