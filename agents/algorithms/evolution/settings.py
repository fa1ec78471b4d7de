"""The settings of coevolution."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.game import Game
from ...learning.interface import Bench, Learner, Method
from .breeding import MAX_PARENTS
from .network import Network, encoding_of


class Coevolution(Method):
    """Networks that are selected against their own hall of fame."""

    name: ClassVar[str] = "coevolution"
    fixed_keys = ("scheme", "hidden")

    scheme: Literal["trials", "original"] = Field(
        "trials", description="Trials on shared deals, or the original's freeze-outs"
    )
    population: int = Field(2000, ge=4, le=20_000, description="Networks in each epoch")
    hidden: int = Field(20, ge=1, le=64, description="Units in the hidden layer")
    mutation: float = Field(0.3, ge=0, le=10, description="A child's noise, as a share of a newcomer's weights")
    parents: int = Field(8, ge=1, le=MAX_PARENTS, description="How many relatives a child is the mean of")
    deals: int = Field(
        1500, ge=10, le=10**6, description="In the first round; the next two have 4 and 12 times as many"
    )
    bot_weight: float = Field(0.25, ge=0, le=100, description="How much returns count at tables with bots")
    test_deals: int = Field(600, ge=2, le=10**7, description="For each point of each learning curve")

    def player(self, game: Game) -> Network:
        return Network(hidden=self.hidden)

    def check(self, game: Game) -> None:
        encoding_of(game)

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        from .evolution import Evolution

        return Evolution(self, game, seed, bench, state)
