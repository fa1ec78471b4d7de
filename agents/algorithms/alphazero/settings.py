"""The settings of AlphaZero."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from ....engine.capabilities import SuppliesTokens
from ....engine.game import Game
from ...learning.interface import Bench, Device, Learner, Method, check_device
from ...learning.memory import require_memory
from .player import MAX_SIMULATIONS, Architecture, Zero, tokens_of
from .search import Root

# These are measured from the peak memory of a step on a CPU.
_BYTES_A_WEIGHT = 80
"""This covers the apprentice, the alpha, gradients, Adam's moments and a checkpoint that is being written."""
_BYTES_A_CNN_UNIT = 10
_BYTES_A_GRAPH_UNIT = 36
_COPIES = 3
"""Positions are held in the buffer, in its successor and in a checkpoint at once."""


class AlphaZero(Method):
    """A network that learns from the searches of its own self-play."""

    name: ClassVar[str] = "alphazero"
    fixed_keys = ("network", "width", "layers", "test_positions")
    takes = ("start",)

    network: Architecture = Field("graph", description="graph, or the original's cnn")
    width: int = Field(32, ge=2, le=1024, description="Numbers for each token, or channels")
    layers: int = Field(4, ge=1, le=64, description="Rounds of messages, or residual blocks")
    root: Root = Field("gumbel", description="Self-play's search at the root: gumbel, or puct with Dirichlet noise")
    simulations: int = Field(24, ge=1, le=MAX_SIMULATIONS, description="For each move of self-play")
    games: int = Field(4096, ge=16, le=10**6, description="Of self-play in each step")
    buffer: int = Field(100_000, ge=256, le=10**7, description="How many of the latest positions are kept")
    reuse: float = Field(4, gt=0, le=1000, description="How often a position is trained on, on average")
    batch: int = Field(128, ge=8, le=65_536, description="Positions in each update")
    learning_rate: float = Field(
        0.004, gt=0, le=1, description="Adam's at first; it falls within each step, and slowly over the steps"
    )
    gate: bool = Field(True, description="Whether the apprentice must beat the alpha to replace it")
    gate_starts: int = Field(512, ge=8, le=10**5, description="Each is played from both sides")
    overlap: bool = Field(False, description="Self-play, train and match at once, at the price of exact replay")
    test_positions: int = Field(200, ge=1, le=10**4, description="For outcome accuracy")
    device: Device = Field("auto", description="auto uses a GPU where there is one")

    def player(self, game: Game) -> Zero:
        return Zero(network=self.network, width=self.width, layers=self.layers)

    def check(self, game: Game) -> None:
        tokens_of(game)
        check_device(self.device)
        self._check_memory(game)

    def _check_memory(self, game: Game) -> None:
        """Add up the three parts that grow with the settings, and name the way to shrink the largest."""
        assert isinstance(game, SuppliesTokens)
        tokens = game.most_tokens
        if self.network == "cnn":
            convolutions = 2 * self.layers + 1
            weights = 9 * self.width**2 * (convolutions - 1)  # its kernels are 3 × 3
            activations = _BYTES_A_CNN_UNIT * convolutions * tokens**2 * self.width
        else:
            weights = 5 * self.width**2 * self.layers  # a layer's three matrices have five times the width in rows
            activations = _BYTES_A_GRAPH_UNIT * self.layers * tokens * self.width
        position = tokens**2 + 10 * tokens  # a byte for each pair of tokens, and ten for each token
        needs = {
            "Use a smaller width or fewer layers.": _BYTES_A_WEIGHT * weights,
            "Use a smaller batch, a smaller width or fewer layers.": activations * self.batch,
            "Use a smaller buffer or fewer games.": _COPIES * position * (self.buffer + self.games * tokens // 2),
        }
        require_memory(sum(needs.values()), f"{self.spec} needs", max(needs, key=needs.__getitem__))

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        from .learner import ZeroLearner

        return ZeroLearner(self, game, seed, bench, state)
