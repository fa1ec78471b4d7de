"""Where an epoch's games are played."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.game import Game
from ...learning.interface import Tensors

BLOCKS = 16
"""A trial's deals are cut into this many blocks, whatever the number of workers.

The spread between the blocks gives a result its interval.
"""


class Table(NamedTuple):
    """A game with a player in each seat. In a trial, the network that is tried replaces one of them."""

    game: Game
    players: Sequence[np.ndarray | Agent]
    """Each seat has a network's weights, or a bot."""
    weight: float = 1.0
    """The returns at this table are multiplied by this."""


class Arena(ABC):
    """A place where networks of one kind play. Each network is a flat vector of weights."""

    scales: np.ndarray
    """This is the standard deviation of each weight in a new network.

    It is large enough for the network to respond to its inputs, and too small for it to saturate.
    """

    @abstractmethod
    def weights(self, network: np.ndarray) -> Tensors:
        """Convert a network into the named weights that its agent plays from."""

    @abstractmethod
    def network(self, weights: Tensors) -> np.ndarray:
        """Convert an agent's named weights back into a flat vector."""

    @abstractmethod
    def score_blocks(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Try `networks` [network, weight], and return the sums of their weighted returns as [block, network].

        All networks take the same seat at the same table, on the same deals. The blocks are equally large if BLOCKS
        divides `deals`.
        """

    def score(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Sum each network's weighted returns over all blocks."""
        return np.asarray(self.score_blocks(tables, networks, deals, seed).sum(axis=0))

    @abstractmethod
    def play(self, tables: Sequence[Table], seed: int) -> np.ndarray:
        """Play one game at each table, and return the returns by table and seat."""

    def style(self, network: np.ndarray, deals: int, seed: int) -> list[dict[str, Any]]:
        """Count a network's kinds of move among its own copies, as rows of the table `styles`.

        There are none unless the game can describe a move in that way.
        """
        return []
