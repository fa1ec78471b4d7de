"""Coevolution as a learner. Each step is an epoch of one scheme, after which the champion is tested."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import MAX_SEED
from ....engine.env.batch_env import BatchEnv
from ....engine.ratings.estimate import Estimate
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.memory import require_memory_for_settings
from ...learning.trained import TrainedAgent
from .arena import Arena, Table
from .breeding import MAX_PARENTS, Hall, Nursery
from .challenge import Challenge, pairs_in
from .compiled_arena import CompiledArena
from .defaults import new_settings
from .env_arena import EnvArena
from .epoch import Epoch, Scheme, own_table_of
from .matches import gains_over, mean_of, whole_blocks
from .metrics import METRICS, RECENT_GAIN, recent_epoch
from .network import Network, Shape, has_controls
from .selection import Selection, by_freezeouts, by_trials

_BYTES_A_WEIGHT = 24
"""This covers a weight's copies: in the pool, in the noise and the parents that make that, and in a round's picks."""
MAX_POPULATION = 100_000
_RECENT_GAIN_DEALS = 0.005
"""This share of the games that an epoch's networks play is spent again, on measuring whether it still improves."""


@dataclass(kw_only=True)
class Coevolution:
    """Networks that are selected against their own hall of fame."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("scheme", "hidden")
    takes: ClassVar = ()
    tests: ClassVar = ("bots", "first", "halfway", "exploitability")

    scheme: Annotated[
        Literal["challenge", "trials", "original"],
        Field(description="How it breeds: challenge (title matches), trials (a large pool) or original (freeze-outs)"),
    ] = "trials"
    population: Annotated[
        int, Field(ge=4, le=MAX_POPULATION, description="Networks that are bred and tried in each epoch")
    ] = 2000
    hidden: Annotated[int, Field(ge=1, le=64, description="Units in each hidden layer of a network")] = 20
    mutation: Annotated[
        float,
        Field(
            ge=0, le=10, description="The size of a child's noise, as a share of the size of a new network's weights"
        ),
    ] = 0.3
    step_size: Annotated[
        float,
        Field(
            gt=0,
            le=100,
            description="In challenge, how far a family moves towards its better children in each generation",
        ),
    ] = 0.35
    parents: Annotated[
        int,
        Field(
            ge=1,
            le=MAX_PARENTS,
            description="In trials, how many relatives a child is the mean of; naming it alone selects trials",
        ),
    ] = 8
    deals: Annotated[int, Field(ge=10, le=10**6, description="Deals that every network plays when it is tried")] = 1500
    bot_weight: Annotated[
        float,
        Field(
            ge=0,
            le=100,
            description="How much returns count at tables with bots, where they are far larger than among networks",
        ),
    ] = 0.25
    test_deals: Annotated[
        int,
        Field(
            ge=2, le=10**7, description="Deals in each test of a champion, which gives one point of a learning curve"
        ),
    ] = 600

    @staticmethod
    def settings_for(env: BatchEnv, given: Mapping[str, Any]) -> dict[str, Any]:
        return new_settings(env, given)

    def check(self, env: BatchEnv) -> None:
        at_once = 2 * pairs_in(self.population) if self.scheme == "challenge" else self.population
        weights = at_once * self.hidden * (env.encoding.situation_size + env.action_count + self.hidden)
        require_memory_for_settings({"Use a smaller population or fewer hidden units.": _BYTES_A_WEIGHT * weights})

    def agent(self, env: BatchEnv) -> TrainedAgent:
        if has_controls(env.encoding):
            return Network(hidden=self.hidden, encoding_version=env.encoding.version)
        return EnvArena.agent_for(env, self.hidden)

    def _new_scheme(self) -> Scheme:
        if self.scheme == "challenge":
            return Challenge(
                population=self.population,
                deals=self.deals,
                mutation=self.mutation,
                step_size=self.step_size,
                bot_weight=self.bot_weight,
            )
        if self.scheme == "original":
            return Selection(partial(by_freezeouts, population=self.population))
        select = partial(
            by_trials,
            population=self.population,
            deals=self.deals,
            parents=self.parents,
            mutation=self.mutation,
            bot_weight=self.bot_weight,
        )
        return Selection(select)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.arena: Arena
        if has_controls(env.encoding) and isinstance(env.game, CompiledGame):
            self.arena = CompiledArena(env.game, Shape.of(env.game, self.hidden, env.encoding.version), context)
        else:
            self.arena = EnvArena(env, self.hidden, context)
        self.hall = Hall(context.weights)
        self.breeder = self._new_scheme()
        self.champion = self.arena.scales  # any network of the right size serves for warming up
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
        epoch = Epoch(context.step, env.game, self.arena, self.hall, nursery, context.bots, rng)
        outcome = self.breeder.step(epoch)
        self.hall.grow(outcome.inductees.count)
        self.champion = outcome.champion
        self.inductees = outcome.inductees.tensors("hall")
        context.rows |= outcome.rows
        return {"hall_of_fame": self.hall.size}

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, Estimate]:
        """Describe the champion's style, and measure what it gains over a recent champion."""
        style = self.arena.style(self.champion, 2 * self.test_deals, self.style_seed)
        if style:
            context.rows["styles"] = style
        epoch = recent_epoch(context.step)
        if not epoch:
            return {}
        earlier = self.arena.network(context.weights(epoch))
        table = own_table_of(env.game)
        deals = whole_blocks(max(self.test_deals, _RECENT_GAIN_DEALS * self.population * self.deals), table)
        gains = gains_over(self.arena, table, earlier, self.champion[None], deals, int(rng.integers(MAX_SEED)))
        return {RECENT_GAIN: mean_of(gains[0])}

    def weights(self) -> Tensors:
        """Return the champion, and this epoch's inductees, which the hall later draws from its checkpoint."""
        return self.arena.weights(self.champion) | self.inductees

    def state(self) -> Tensors:
        return {"hall_sizes": self.hall.sizes} | self.breeder.state()

    def load(self, state: Tensors) -> None:
        self.hall.sizes = state["hall_sizes"]
        self.breeder.load(state)
