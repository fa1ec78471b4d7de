"""The agent that plays a hold'em blueprint."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from .....engine.agent import Player
from .....engine.cards.ranges import HANDS
from .....engine.compiled.policy import Policy
from .....engine.compiled.rules import CompiledState
from .....engine.compiled.streams import uniform
from .....engine.errors import InputError
from .....engine.game import Action, Game
from .....engine.games.holdem.game import Holdem
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.view import STREETS, HoldemView
from .....engine.referee import PolicySeat, Seat
from ....learning.interface import Tensors
from ....learning.playing import sample_actions
from ....learning.trained import TrainedAgent, draw_action
from ..stated_ranges import RangePolicy
from .buckets import RIVER, TURN
from .menu import street_sizes
from .playbook import Playbook
from .resolving import Resolver
from .translation import play_blueprint

_MOVE_SECONDS = {None: 1e-5, "river": 1e-2, "turn": 0.5}
"""These are by the street from which it solves, against an opponent who takes most hands that far."""


def heads_up(game: Game) -> Holdem:
    """Return the game if it is hold'em for two, and raise InputError otherwise."""
    if not isinstance(game, Holdem) or game.seats != 2:
        raise InputError(f"a blueprint plays heads-up holdem, not {game.spec}")
    return game


def _own_chances(policy: RangePolicy, state: HoldemState) -> tuple[list[float], np.ndarray]:
    """Return the moves of the seat to move, and their chances for the hand that it holds."""
    moves, chances = policy(state)
    is_own_hand = state.record["hole"][state.to_move] == HANDS
    return moves.tolist(), chances[:, is_own_hand].ravel()


@dataclass(frozen=True)
class BlueprintPlayer:
    """A blueprint that plays from views, and states its probabilities."""

    game: Holdem
    agent: "BlueprintAgent"

    def action_probabilities(self, view: HoldemView) -> dict[Action, float]:
        state = self.game.sample_state(view, np.random.default_rng(0))
        assert isinstance(state, HoldemState)
        moves, chances = _own_chances(self.agent.new_range_policy(self.game), state)
        return dict(zip(map(state.move_text, moves), chances.tolist(), strict=True))

    def act(self, view: HoldemView, rng: np.random.Generator) -> Action:
        return draw_action(self.action_probabilities(view), rng)


class ResolvingSeat(PolicySeat):
    """A seat that plays the blueprint up to some street, and from there on solves the real spot.

    It draws from the stream that the plain blueprint would, so a match between the two differs only where it solves.
    """

    def __init__(self, blueprint: Policy, resolver: Resolver) -> None:
        super().__init__(blueprint)
        self._resolver = resolver

    def choose(self, state: CompiledState) -> float:
        assert isinstance(state, HoldemState)
        if state.record["street"] < self._resolver.first_street:
            return super().choose(state)
        moves, chances = _own_chances(self._resolver, state)
        (chosen,) = sample_actions(chances[None], np.array([uniform(self.stream)]))
        return moves[int(chosen)]


class BlueprintAgent(TrainedAgent):
    """Plays a strategy for all of heads-up hold'em that was trained on buckets of hands and a menu of bets."""

    name: ClassVar[str] = "blueprint"
    fixed_keys = ("turn", "river", "raises", "max_raises")

    turn: str = Field(description="The sizes of the first bet on the turn, when it solves a spot")
    river: str = Field(description="The sizes of the first bet on the river, when it solves a spot")
    raises: str = Field(description="The sizes of a raise, when it solves a spot")
    max_raises: int = Field(description="The most raises on a street before only all-in is left, when it solves a spot")
    resolve: Literal["river", "turn"] | None = Field(
        None, description="The street from which it solves the real spot; without one it only plays the blueprint"
    )
    _playbook: Playbook = PrivateAttr()
    _resolver: Resolver | None = PrivateAttr(None)

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        heads_up(game)
        return weights

    def with_weights(self, game: Game, weights: Tensors) -> Self:
        agent = super().with_weights(game, weights)
        agent._playbook = Playbook(weights)
        agent._resolver = None
        if self.resolve:
            sizes = {TURN: street_sizes(self.turn, self.raises), RIVER: street_sizes(self.river, self.raises)}
            agent._resolver = Resolver(agent._playbook, STREETS.index(self.resolve), sizes, self.max_raises)
        return agent

    def _blueprint_policy(self) -> Policy:
        return Policy(play_blueprint, self._playbook.record, self._playbook.arrays)

    def new_policy(self, game: Game) -> Policy | None:
        return None if self._resolver else self._blueprint_policy()

    def new_range_policy(self, game: Game) -> RangePolicy:
        return self._resolver or self._playbook.range_strategy

    def own_seat(self, game: Game) -> Seat:
        policy = self._blueprint_policy()
        return ResolvingSeat(policy, self._resolver) if self._resolver else PolicySeat(policy)

    def new_player(self, game: Game) -> Player:
        return BlueprintPlayer(heads_up(game), self)

    def move_cost(self, game: Game) -> float:
        return _MOVE_SECONDS[self.resolve]
