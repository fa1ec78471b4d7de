"""The agent that plays a hold'em blueprint."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from .....engine.agent import Player
from .....engine.cards.deck import mask_of
from .....engine.cards.ranges import HANDS
from .....engine.compiled.policy import Policy
from .....engine.errors import InputError
from .....engine.game import Action, Game
from .....engine.games.holdem.game import Holdem
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.view import HoldemView
from ....learning.interface import Tensors
from ....learning.trained import TrainedAgent
from ..stated_ranges import RangePolicy
from .playbook import Playbook
from .translation import play_blueprint

_MOVE_SECONDS = {None: 2e-5, "river": 4e-3, "turn": 0.4}


def heads_up(game: Game) -> Holdem:
    if not isinstance(game, Holdem) or game.seats != 2:
        raise InputError(f"a blueprint plays heads-up holdem, not {game.spec}")
    return game


@dataclass(frozen=True)
class BlueprintPlayer:
    game: Holdem
    agent: "BlueprintAgent"

    def action_probabilities(self, view: HoldemView) -> dict[Action, float]:
        state = self.game.sample_state(view, np.random.default_rng(0))
        assert isinstance(state, HoldemState)
        moves, chances = self.agent.new_range_policy(self.game)(state)
        own = chances[:, mask_of("".join(view.hole)) == HANDS].ravel()
        return {state.move_text(move): chance for move, chance in zip(moves.tolist(), own.tolist(), strict=True)}

    def act(self, view: HoldemView, rng: np.random.Generator) -> Action:
        chances = self.action_probabilities(view)
        return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


class BlueprintAgent(TrainedAgent):
    """A strategy for all of heads-up hold'em, on buckets of hands and a menu of bets."""

    name: ClassVar[str] = "blueprint"
    fixed_keys = ("turn", "river", "raises", "max_raises")

    turn: str
    river: str
    raises: str
    max_raises: int
    resolve: Literal["river", "turn"] | None = Field(None, description="From which street it solves the real spot")
    _playbook: Playbook = PrivateAttr()

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        heads_up(game)
        return weights

    def with_weights(self, game: Game, weights: Tensors) -> Self:
        agent = super().with_weights(game, weights)
        agent._playbook = Playbook(weights)
        return agent

    def new_policy(self, game: Game) -> Policy | None:
        return Policy(play_blueprint, self._playbook.record, self._playbook.arrays)

    def new_range_policy(self, game: Game) -> RangePolicy:
        return self._playbook.range_strategy

    def new_player(self, game: Game) -> Player:
        return BlueprintPlayer(heads_up(game), self)

    def move_cost(self, game: Game) -> float:
        return _MOVE_SECONDS[self.resolve]
