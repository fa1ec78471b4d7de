"""What an environment asks of the code that steps its games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..agent import Agent
from ..errors import InputError
from ..game import Game
from .encoding import Batch, Encoding, encoding_of

Lineup = Sequence[Agent | None]
"""A line-up says who has each seat of a game. None is a seat that the caller of `step` plays."""

MAX_EMPTY_GAMES = 1000
"""An environment gives up after so many games in a row that ended without a decision for its caller."""


@dataclass(frozen=True)
class Setup:
    """A setup has all that is fixed about an environment. `make_env` says what the options mean."""

    game: Game
    size: int
    seed: int
    lineups: Sequence[Lineup]
    """Game i has the line-up i modulo their number."""
    version: int | None = None
    history: bool = False
    auto_reset: bool = True
    skip_forced: bool = False
    exact_history: bool = False
    """Whether each game is kept as a `State` whose views can be shown, even if no Python player needs that."""

    @property
    def encoding(self) -> Encoding:
        return encoding_of(self.game, self.version, self.history)

    @property
    def agents(self) -> list[Agent]:
        """The seated agents, each listed once."""
        return list({id(agent): agent for lineup in self.lineups for agent in lineup if agent is not None}.values())

    def nothing_to_decide(self) -> InputError:
        """Make the error for an environment whose games keep ending before its caller may move."""
        return InputError(f"{MAX_EMPTY_GAMES:,} games of {self.game.spec} in a row left the free seats no decision")


class Backend(Protocol):
    """A back end steps an environment's games, either in compiled code or from Python."""

    @property
    def deals(self) -> np.ndarray:
        """The number of each game's deal."""

    def start(self, deals: np.ndarray) -> Batch:
        """Start these deals, and play up to each game's first decision."""

    def step(self, actions: np.ndarray) -> Batch:
        """Play a legal action in each game that is not over."""

    def states(self) -> np.ndarray:
        """Copy the games' states, as the simulator takes them."""

    def close(self) -> None:
        """Let go of the seated players."""
