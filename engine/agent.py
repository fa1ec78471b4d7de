"""The agent interface."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from .compiled.policy import Policy
from .game import Action, Game


class Player(Protocol):
    """A player is what a user writes. If it has a method `observe(view, returns)`, that is told how each game ended."""

    def act(self, view: Any, rng: np.random.Generator) -> Action: ...


class Agent(ABC):
    """An agent is a recipe for players. It holds no state of play, so threads can share it."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """This text is equal for two agents only if they play alike. Results are pooled by it."""

    @property
    def peeks(self) -> bool:
        """Whether the agent looks at hidden cards."""
        return False

    @property
    def needs_reset_stacks(self) -> bool:
        """Whether the agent can only play hands that start with the game's own stacks, so none may carry over."""
        return False

    @abstractmethod
    def new_player(self, game: Game) -> Player:
        """Return a new player, which remembers nothing."""

    def new_policy(self, game: Game) -> Policy | None:
        """Return the same player as compiled code, or None if the agent has no compiled form."""
        return None

    def move_cost(self, game: Game) -> float:
        """Estimate the seconds that a move takes. Only the size of chunks depends on it."""
        return 30e-6
