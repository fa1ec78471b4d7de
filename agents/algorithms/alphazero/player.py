"""The trained agent: a network, and a search that it guides."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.env.encoding import Batch
from ....engine.env.simulator import simulator_for
from ....engine.errors import InputError
from ....engine.game import Game
from ...learning.interface import Tensors
from ...learning.trained import BatchPolicy, EncodedAgent
from .search import Root, Searcher

if TYPE_CHECKING:
    from torch import nn

Architecture = Literal["census", "graph", "cnn", "mlp"]
MAX_SIMULATIONS = 2000
MIN_PRIOR_TEMPERATURE = 0.1
MAX_PRIOR_TEMPERATURE = 100


class Zero(EncodedAgent):
    """An AlphaZero network with its search."""

    name: ClassVar[str] = "zero"
    fixed_keys = ("network", "width", "layers", "return_scale")

    network: Architecture
    width: int
    layers: int
    return_scale: float = 1.0
    simulations: int = Field(150, ge=0, le=MAX_SIMULATIONS)
    root: Root = "puct"
    prior_temperature: float = Field(1.0, ge=MIN_PRIOR_TEMPERATURE, le=MAX_PRIOR_TEMPERATURE)

    def new_network(self, game: Game) -> "nn.Module":
        from .networks import build_network

        return build_network(self.network, self.encoding(game), self.width, self.layers)

    def _network_with(self, game: Game, weights: Tensors) -> "nn.Module":
        from ...learning.torch_tools import load_weights

        network = self.new_network(game)
        try:
            load_weights(network, weights)
        except RuntimeError:
            raise InputError(f"its weights are not those of {self.spec} for {game.spec}") from None
        return network

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        self._network_with(game, weights)
        return weights

    def torch_module(self, game: Game) -> "nn.Module":
        return self._network_with(game, self.weights)

    def searcher(self, game: Game) -> Searcher:
        from .networks import evaluate

        return Searcher(
            simulator_for(game, self.encoding_version),
            partial(evaluate, self.torch_module(game)),
            self.simulations,
            self.root,
            self.return_scale,
            prior_temperature=self.prior_temperature,
        )

    def batch_policy(self, game: Game) -> BatchPolicy:
        searcher = self.searcher(game)

        def policy(batch: Batch, states: Callable[[], np.ndarray]) -> np.ndarray:
            chances = np.zeros(batch.legal.shape)
            chances[np.arange(len(chances)), searcher.best_actions(states())] = 1
            return chances

        return policy

    def move_cost(self, game: Game) -> float:
        return 2e-4 * (self.simulations + 2)
