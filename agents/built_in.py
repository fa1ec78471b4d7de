"""The base classes of built-in agents, and the player that lets a compiled policy play from a view."""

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
        """Copy this player by making a new one, since a policy remembers nothing between moves."""
        return self.agent.new_player, (self.game,)

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        state = self.game.sample_state(view, rng)
        return state.move_text(self.policy.choose(state.record, self.policy.memory, stream_from(rng)))


class CompiledAgent(Agent):
    """An agent that plays by a compiled policy wherever `new_policy` returns one."""

    is_deterministic: ClassVar[bool] = False
    """If this is true, its policy draws no random number, so one move tells its probabilities."""

    @abstractmethod
    def new_policy(self, game: Game) -> Policy | None:
        """Make the policy for one seat, or return None if the agent plays this game in Python."""

    def new_player(self, game: Game) -> Player:
        policy = self.new_policy(game)
        assert isinstance(game, CompiledGame)
        assert policy is not None
        return PolicyPlayer(game, policy, self)

    def move_cost(self, game: Game) -> float:
        return 3e-9


class BuiltIn(Settings, CompiledAgent):
    """An agent that is named in a spec. Its fields are its parameters.

    The first line of a subclass's docstring, and each field's description, are shown to users.
    """

    game_class: ClassVar[type[Game]]
    """It plays this game and its subclasses."""
    needs: ClassVar[str] = ""
    """This completes the sentence "it needs ...", when the agent is asked for in a game that it does not play."""
    version: ClassVar[int] = 1
    """Raise this whenever the agent would play differently, so that old results are not pooled with new ones."""

    is_yardstick: ClassVar[bool] = True
    """Learners are tested against a yardstick. So it must be quick, and beating it must mean something."""

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        """Tell whether the agent plays this kind of game, whatever the game's parameters are."""
        return issubclass(game, cls.game_class)

    @classmethod
    def shorthand(cls, name: str) -> dict[str, Any] | None:
        """Return the arguments that another spelling of the agent's name stands for, or None if `name` is none."""
        return None

    def check(self, game: Game) -> None:
        """Raise InputError if these parameters do not suit the game."""

    @property
    def identity(self) -> str:
        return f"{self.spec}#v{self.version}"
