"""The agent interface."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from .compiled.policy import Policy
from .game import Action, Game


class Player(Protocol):
    """What a user writes. An optional `observe(view, returns)` is told how each game ended."""

    def act(self, view: Any, rng: np.random.Generator) -> Action: ...


class Agent(ABC):
    """A recipe for players. It holds no state of play, so threads can share it."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """Equal for two agents only if they play alike. Results are pooled by it."""

    @property
    def peeks(self) -> bool:
        """Whether it looks at hidden cards."""
        return False

    @property
    def needs_reset_stacks(self) -> bool:
        """This tells whether it can only play hands that start with the game's own stacks, so none may carry over."""
        return False

    @abstractmethod
    def new_player(self, game: Game) -> Player:
        """A player that remembers nothing."""

    def new_policy(self, game: Game) -> Policy | None:
        """The same player as compiled code, if there is one."""
        return None

    def move_cost(self, game: Game) -> float:
        """Rough seconds a move. Only the size of chunks depends on it."""
        return 30e-6
