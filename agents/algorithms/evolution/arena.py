"""Where an epoch's games are played."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.game import Game
from ...learning.interface import Tensors


class Table(NamedTuple):
    game: Game
    players: Sequence[np.ndarray | Agent]
    """Each seat has a network's weights, or a bot."""
    weight: float = 1.0
    """This is how much its returns count."""


class Arena(ABC):
    """An arena knows one kind of network, whose weights are a flat vector."""

    scales: np.ndarray
    """This is how large each fresh weight is: enough that a new network answers to its inputs, without saturating."""

    @abstractmethod
    def weights(self, network: np.ndarray) -> Tensors:
        """Give a network as its agent takes it."""

    @abstractmethod
    def score(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Sum each network's weighted returns. All of them take the same seat at the same table, on the same deals."""

    @abstractmethod
    def play(self, tables: Sequence[Table], seed: int) -> np.ndarray:
        """Play one game at each table, and give the returns by table and seat."""

    def style(self, network: np.ndarray, deals: int, seed: int) -> list[dict[str, Any]]:
        """Count what a network does at a table of its own copies, where the game has a way to describe that."""
        return []
