"""Where an epoch's games are played."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.game import Game
from ...learning.interface import Tensors

BLOCKS = 16
"""A trial's deals are cut into so many, whatever the number of workers. Their spread gives a result its interval."""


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
    def network(self, weights: Tensors) -> np.ndarray:
        """Take back what `weights` gave."""

    @abstractmethod
    def score_blocks(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Sum the weighted returns by block and network. The blocks are equally large if BLOCKS divides the deals.

        All networks take the same seat at the same table, on the same deals.
        """

    def score(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Sum each network's weighted returns over all blocks."""
        return np.asarray(self.score_blocks(tables, networks, deals, seed).sum(axis=0))

    @abstractmethod
    def play(self, tables: Sequence[Table], seed: int) -> np.ndarray:
        """Play one game at each table, and give the returns by table and seat."""

    def style(self, network: np.ndarray, deals: int, seed: int) -> list[dict[str, Any]]:
        """Count what a network does at a table of its own copies, where the game has a way to describe that."""
        return []
