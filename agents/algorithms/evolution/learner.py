"""The epochs of coevolution: select, induct, and describe the champion."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import MAX_SEED
from ....engine.env.batch_env import BatchEnv
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.memory import require_memory
from ...learning.trained import TrainedAgent
from .arena import Arena, Table
from .breeding import IDS_AN_EPOCH, MAX_PARENTS, Hall, Networks, Nursery
from .compiled_arena import CompiledArena
from .env_arena import EnvArena
from .metrics import METRICS
from .network import Network, Shape, has_controls
from .selection import Epoch, Ranked, by_freezeouts, by_trials

_BYTES_A_WEIGHT = 24
"""This covers the pool, the noise and the parents that make it, and a round's picks from it."""


@dataclass(kw_only=True)
class Coevolution:
    """Networks that are selected against their own hall of fame."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("scheme", "hidden")
    takes: ClassVar = ()
    tests: ClassVar = ("bots", "first", "halfway", "exploitability")

    scheme: Annotated[
        Literal["trials", "original"], Field(description="Trials on shared deals, or the original's freeze-outs")
    ] = "trials"
    population: Annotated[int, Field(ge=4, le=20_000, description="Networks in each epoch")] = 2000
    hidden: Annotated[int, Field(ge=1, le=64, description="Units in a hidden layer")] = 20
    mutation: Annotated[
        float, Field(ge=0, le=10, description="A child's noise, as a share of a newcomer's weights")
    ] = 0.3
    parents: Annotated[int, Field(ge=1, le=MAX_PARENTS, description="How many relatives a child is the mean of")] = 8
    deals: Annotated[
        int, Field(ge=10, le=10**6, description="In the first round; the next two have 4 and 12 times as many")
    ] = 1500
    bot_weight: Annotated[float, Field(ge=0, le=100, description="How much returns count at tables with bots")] = 0.25
    test_deals: Annotated[int, Field(ge=2, le=10**7, description="For each point of each learning curve")] = 600

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        """Games in the environment are dearer than those with controls, and plain ones dearest."""
        if has_controls(env.encoding):
            return {}
        if isinstance(env.game, CompiledGame):
            return {"population": 200, "deals": 200, "bot_weight": 1}
        return {"population": 64, "deals": 16, "bot_weight": 4, "test_deals": 100}

    def check(self, env: BatchEnv) -> None:
        weights = self.population * self.hidden * (env.encoding.situation_size + env.action_count + self.hidden)
        require_memory(
            _BYTES_A_WEIGHT * weights, "these settings need", "Use a smaller population or fewer hidden units."
        )

    def agent(self, env: BatchEnv) -> TrainedAgent:
        return Network(hidden=self.hidden) if has_controls(env.encoding) else EnvArena.agent_for(env, self.hidden)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.arena: Arena
        if has_controls(env.encoding) and isinstance(env.game, CompiledGame):
            self.arena = CompiledArena(env.game, Shape.of(env.game, self.hidden), context)
        else:
            self.arena = EnvArena(env, self.hidden, context)
        self.hall = Hall(context.weights)
        self.stock: Networks | None = None
        self.champion = self.arena.scales
        self.inductees: Tensors = {}

    def warm_up(self, context: TrainContext) -> None:
        tables = [Table(context.env.game, [self.champion] * context.env.seats)]
        self.arena.score(tables, self.champion[None], deals=1, seed=0)
        self.arena.style(self.champion, deals=0, seed=0)
        if self.scheme == "original":
            self.arena.play(tables, seed=0)

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        self.style_seed = int(rng.integers(MAX_SEED))
        nursery = Nursery(context.step, self.arena.scales, rng)
        epoch = Epoch(env.game, self.arena, self.hall, nursery, context.bots, rng, self.population)
        if self.scheme == "original":
            ranked = by_freezeouts(epoch)
        else:
            ranked = by_trials(epoch, self.stock, self.deals, self.parents, self.mutation, self.bot_weight)
        new = np.flatnonzero(ranked.inductees.ids // IDS_AN_EPOCH == context.step)
        self.hall.grow(len(new))
        self.stock = ranked.stock
        self.champion = ranked.stock.weights[0]
        self.inductees = ranked.inductees.pick(new).tensors("hall")
        context.rows["hall"] = [_member(ranked, place) for place in new.tolist()]
        return {"hall_of_fame": self.hall.size}

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        if style := self.arena.style(self.champion, 2 * self.test_deals, self.style_seed):
            context.rows["styles"] = style

    def weights(self) -> Tensors:
        """An epoch's inductees stay in its checkpoint, from where the hall draws them."""
        return self.arena.weights(self.champion) | self.inductees

    def state(self) -> Tensors:
        assert self.stock
        return {"hall_sizes": self.hall.sizes} | self.stock.tensors("stock")

    def load(self, state: Tensors) -> None:
        self.hall.sizes = state["hall_sizes"]
        self.stock = Networks.from_tensors(state, "stock")


def _member(ranked: Ranked, place: int) -> dict[str, Any]:
    networks = ranked.inductees
    return {
        "network": int(networks.ids[place]),
        "family": int(networks.families[place]),
        "parents": sorted(set(networks.parents[place].tolist()) - {0}),
        "place": place + 1,
        "score": float(ranked.scores[place]),
        "games": int(ranked.games[place]),
    }
