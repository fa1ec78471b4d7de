"""The trained agent: a network, and a search that it guides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.agent import Player
from ....engine.capabilities import SuppliesTokens
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.tokens import TokenEncoding
from ....engine.errors import InputError
from ....engine.game import Action, Game
from ...learning.interface import Device, Tensors, TrainedAgent
from .search import Root, Searcher

if TYPE_CHECKING:
    from torch import nn

Architecture = Literal["graph", "cnn"]
MAX_SIMULATIONS = 2000


def tokens_of(game: Game) -> TokenEncoding:
    if not isinstance(game, SuppliesTokens):
        raise InputError(f"{game.name} is not a game of perfect information with an encoding, as AlphaZero needs")
    return game.tokens


def searcher_for(
    game: Game, network: "nn.Module", simulations: int, root: Root = "puct", check: Callable[[], None] = lambda: None
) -> Searcher:
    from .networks import evaluate

    assert isinstance(game, CompiledGame)
    return Searcher(game, partial(evaluate, network), simulations, root, check)


@dataclass(frozen=True)
class SearchingPlayer:
    searcher: Searcher

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        state = self.searcher.game.sample_state(view, rng)
        return state.move_text(self.searcher.search(np.array([state.record])).played[0])


class Zero(TrainedAgent):
    """An AlphaZero network with its search."""

    name: ClassVar[str] = "zero"
    fixed_keys = ("network", "width", "layers")

    network: Architecture
    width: int
    layers: int
    simulations: int = Field(150, ge=0, le=MAX_SIMULATIONS)
    root: Root = "puct"

    @classmethod
    def encoding_version(cls, game: Game) -> int:
        return tokens_of(game).version

    def build(self, game: Game, weights: Tensors | None = None, device: Device = "cpu") -> "nn.Module":
        from ...learning.torch_tools import find_device, load_weights
        from .networks import NETWORKS

        network: nn.Module = NETWORKS[self.network](tokens_of(game).kinds, self.width, self.layers)
        if weights is not None:
            load_weights(network, weights)
        return network.to(find_device(device))

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        try:
            self.build(game, weights)
        except RuntimeError:
            raise InputError(f"its weights are not those of {self.spec}") from None
        return weights

    def searcher(self, game: Game) -> Searcher:
        return searcher_for(game, self.build(game, self._weights), self.simulations, self.root)

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        return SearchingPlayer(self.searcher(game))

    def move_cost(self, game: Game) -> float:
        return 2e-4 * (self.simulations + 2)
