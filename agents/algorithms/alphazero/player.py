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
_SECONDS_A_SIMULATION = 2e-4


class Zero(EncodedAgent):
    """An AlphaZero network with its search."""

    name: ClassVar[str] = "zero"
    fixed_keys = ("network", "width", "layers", "return_scale")

    network: Architecture
    width: int
    layers: int
    return_scale: float = 1.0
    """The search takes a lead of this much for a sure win."""
    simulations: int = Field(150, ge=0, le=MAX_SIMULATIONS, description="Simulations for each move; 0 means no search")
    root: Root = Field("puct", description="How it searches at the root: puct, or gumbel, made for small budgets")
    prior_temperature: float = Field(
        1.0,
        ge=MIN_PRIOR_TEMPERATURE,
        le=MAX_PRIOR_TEMPERATURE,
        description="The policy's logits are divided by this; above 1 the search tries more moves",
    )

    def new_network(self, game: Game) -> "nn.Module":
        """Build a network of the agent's shape, without its weights."""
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
        """Return the search by which the agent plays."""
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
        return _SECONDS_A_SIMULATION * (self.simulations + 2)
