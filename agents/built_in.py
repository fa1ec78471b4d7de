"""What built-in agents share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..engine.agent import Agent, Player
from ..engine.compiled.policy import Policy
from ..engine.compiled.rules import CompiledGame
from ..engine.compiled.streams import stream_from
from ..engine.game import Action, Game
from ..engine.specs import Settings


@dataclass(frozen=True)
class PolicyPlayer:
    """A compiled policy that is given a view, as a user's bot is: it plays on a state sampled from the view."""

    game: CompiledGame
    policy: Policy
    agent: Agent

    def __reduce__(self) -> tuple[Callable[[Game], Player], tuple[Game]]:
        """A policy remembers nothing between moves, so a new player is a true copy."""
        return self.agent.new_player, (self.game,)

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        state = self.game.sample_state(view, rng)
        return state.move_text(self.policy.choose(state.record, self.policy.memory, stream_from(rng)))


class CompiledAgent(Agent):
    is_deterministic: ClassVar[bool] = False
    """Where this is true, its policy draws nothing, so that one move tells its probabilities."""

    @abstractmethod
    def new_policy(self, game: Game) -> Policy | None: ...

    def new_player(self, game: Game) -> Player:
        policy = self.new_policy(game)
        assert isinstance(game, CompiledGame)
        assert policy is not None
        return PolicyPlayer(game, policy, self)

    def move_cost(self, game: Game) -> float:
        return 3e-9


class BuiltIn(Settings, CompiledAgent):
    """An agent that is named in a spec. Its fields are its parameters."""

    game_class: ClassVar[type[Game]]
    """It plays this game and its subclasses."""
    needs: ClassVar[str] = ""
    """What it needs of a game, where that is not plain."""
    version: ClassVar[int] = 1
    """Raised whenever the agent would play differently, so that old results are not pooled with new."""

    is_yardstick: ClassVar[bool] = True
    """Whether learners are tested against it: it is quick, and means something."""

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        return issubclass(game, cls.game_class)

    @classmethod
    def shorthand(cls, name: str) -> dict[str, Any] | None:
        """The arguments that another spelling of its name stands for."""
        return None

    def check(self, game: Game) -> None:
        """Raise InputError if these parameters do not suit the game."""

    @property
    def identity(self) -> str:
        return f"{self.spec}#v{self.version}"
