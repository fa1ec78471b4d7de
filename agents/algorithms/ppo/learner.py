"""Proximal policy optimisation (Schulman et al., 2017)."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import nn

from ....engine.agent import Agent
from ....engine.compiled.rules import CompiledGame
from ....engine.env.batch_env import BatchEnv
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.torch_tools import SHARDS, Losses, as_tensors, find_device, mean_terms
from .metrics import PPO_METRICS
from .policy_learner import PolicyLearner
from .rollouts import Experience, Rollout, roll_out

GAMES_AT_ONCE = 1024
VALUE_WEIGHT = 0.5
"""The value loss counts this much beside the policy loss."""
GIVEN_OPPONENTS_SHARE = 0.5
"""This share of the games is against the agents named with --against, where there are any."""
RATE_HALVING_STEPS = 8
"""The learning rate is a half after this many steps, a third after twice as many, and so on."""
_LEAST_LOG_PROBABILITY = -30
"""Log probabilities are clipped here. Lower ones add nothing to the entropy, and their exponential is slow."""
_LEAST_SPREAD = 1e-8
_FREE_SEAT = -1
_DECISIONS_A_GAME = 8
"""A small round plays fewer games at once, as if each had this many decisions."""


@dataclass(kw_only=True)
class Ppo(PolicyLearner):
    """Proximal policy optimisation, by self-play and against its own earlier checkpoints."""

    metrics: ClassVar = PPO_METRICS
    renamed_settings: ClassVar = {"trace": "gae_lambda"}
    tests: ClassVar[tuple[str, ...]] = ("bots", "halfway", "exploitability")
    weight_decay = 0.0

    rounds: Annotated[int, Field(ge=1, le=10**4, description="Rounds of playing and then updating in each step")] = 10
    decisions: Annotated[
        int, Field(ge=64, le=10**7, description="The least number of decisions that are played in each round")
    ] = 32_768
    epochs: Annotated[int, Field(ge=1, le=100, description="Passes over each round's decisions")] = 2
    batch: Annotated[int, Field(ge=8, le=10**6, description="Decisions in each update")] = 2048
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's learning rate in the first step; it falls over the steps")
    ] = 0.002
    clip: Annotated[
        float,
        Field(
            gt=0,
            le=1,
            description="The share by which an action's probability may change before PPO's objective is clipped",
        ),
    ] = 0.2
    entropy: Annotated[
        float,
        Field(ge=0, le=10, description="The weight of the entropy bonus, which keeps the policy trying other actions"),
    ] = 0.02
    gae_lambda: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The lambda of generalised advantages: 0 trusts the value network, and 1 only the final return",
        ),
    ] = 0.8
    pool: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The share of games in which the other seats hold one of its own earlier checkpoints",
        ),
    ] = 0.25
    test_games: Annotated[
        int,
        Field(
            ge=2, le=10**6, description="Games in each test of a checkpoint, which gives one point of a learning curve"
        ),
    ] = 4096

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game. A plain Python game is slow, so its rounds are smaller."""
        settings: dict[str, Any] = {}
        if not isinstance(env.game, CompiledGame):
            settings |= {"decisions": 8192, "batch": 512, "test_games": 512}
        if env.encoding.summary_version:
            settings["encoding_version"] = env.encoding.summary_version
        return settings

    def check(self, env: BatchEnv) -> None:
        find_device(self.device)
        self.check_memory(env, self.decisions, self.batch)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        super().start(env, rng, context)
        self.test_deals = max(2, self.test_games // env.seats)
        self.return_scale = 0.0
        """Values are learnt in units of a typical return, which the first step measures."""

    def state(self) -> Tensors:
        return super().state() | {"scale": np.array([self.return_scale])}

    def load(self, state: Tensors) -> None:
        super().load(state)
        self.return_scale = float(state["scale"][0])

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        if not self.return_scale:
            self.return_scale = self._typical_return(context, rng)
        logged = []
        for done in range(self.rounds):
            earlier = self._earlier_network(context, rng)
            shards = context.parallel(partial(self._gather, context, earlier), rng.spawn(SHARDS))
            played = Experience.join([part for shard in shards for part in shard])
            age = context.step - 1 + done / self.rounds
            learning_rate = self.learning_rate / (1 + age / RATE_HALVING_STEPS)
            logged += self._update(played, learning_rate, rng)
        self._choose_best(context, rng)
        return mean_terms(logged)

    def _typical_return(self, context: TrainContext, rng: np.random.Generator) -> float:
        """Measure the spread of the returns in one batch of self-play."""
        rollout = self._play(context, earlier=None, opponents=[], rng=rng)
        return float(rollout.decisions.returns.std()) or 1.0

    def _earlier_network(self, context: TrainContext, rng: np.random.Generator) -> nn.Module | None:
        """Draw the network of an earlier checkpoint to play against. The first step has none."""
        if context.step == 1:
            return None
        checkpoint = context.checkpoint(int(rng.integers(1, context.step)))
        return checkpoint.torch_module(context.env.game).to(find_device(self.device))

    def _play(
        self, context: TrainContext, earlier: nn.Module | None, opponents: list[Agent], rng: np.random.Generator
    ) -> Rollout:
        """Play one batch of games.

        In each game the learner has one seat, in turn. The others all hold the learner too, or the earlier network, or
        one of the opponents.
        """
        seats = context.env.seats
        size = min(GAMES_AT_ONCE, self.decisions // _DECISIONS_A_GAME)
        is_other = np.arange(seats) != np.arange(size)[:, None] % seats
        meets_earlier = rng.random(size) < (self.pool if earlier else 0)
        owners = (is_other & meets_earlier[:, None]).astype(np.int64)  # by game and seat: 1 for the earlier network
        lineups = None
        if opponents:
            meets_opponent = rng.random(size) < GIVEN_OPPONENTS_SHARE
            drawn = rng.integers(len(opponents), size=size)
            seated = np.where(is_other & meets_opponent[:, None], drawn[:, None], _FREE_SEAT)
            choices = np.array([*opponents, None], object)  # so _FREE_SEAT picks None
            lineups = choices[seated].tolist()
        with context.make_env(size, rng, lineups, auto_reset=False, skip_forced=True) as env:
            return roll_out(env, [self.model, earlier or self.model], owners, rng)

    def _gather(self, context: TrainContext, earlier: nn.Module | None, rng: np.random.Generator) -> list[Experience]:
        """Play until there are enough of the learner's decisions for one shard of a round."""
        gathered: list[Experience] = []
        while sum(len(part.action) for part in gathered) < self.decisions / SHARDS:
            rollout = self._play(context, earlier, list(context.opponents.values()), rng)
            gathered.append(rollout.experience(self.return_scale, self.gae_lambda))
        return gathered

    def _update(self, played: Experience, learning_rate: float, rng: np.random.Generator) -> list[dict[str, float]]:
        """Make `epochs` passes over a round's decisions, and return the logged terms of each update."""
        size = len(played.action)
        advantage_spread = float(played.advantage.std()) + _LEAST_SPREAD
        losses = partial(self._losses, played, advantage_spread)
        logged = []
        for _ in range(self.epochs):
            for rows in np.array_split(rng.permutation(size), max(1, size // self.batch)):
                logged.append(self.optimiser.descend(losses, np.array_split(rows, SHARDS), learning_rate))
        return logged

    def _losses(self, played: Experience, advantage_spread: float, rows: np.ndarray) -> Losses:
        """Work out PPO's loss on some rows, with advantages and values in units of the advantages' spread."""
        observation, legal, seat, action, old_log_probability, old_value, advantage = as_tensors(
            self.model, *played.pick(rows)
        )
        log_probabilities, value = self.model(observation, legal, seat)
        log_ratio = log_probabilities.gather(1, action[:, None]).squeeze(1) - old_log_probability
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - self.clip, 1 + self.clip)
        gain = advantage / advantage_spread

        policy_loss = -torch.minimum(ratio * gain, clipped_ratio * gain).mean()
        value_loss = (value - (old_value + advantage)).square().mean()
        floored = log_probabilities.clamp(min=_LEAST_LOG_PROBABILITY)
        entropy = -(floored.exp() * floored).sum(1).mean()
        entropy_bonus = self.entropy * entropy
        loss = policy_loss + VALUE_WEIGHT * value_loss / advantage_spread**2 - entropy_bonus

        with torch.no_grad():
            kl_divergence = (ratio - 1 - log_ratio).mean()  # an estimate without bias that is never negative
            clipped_share = (ratio != clipped_ratio).float().mean()
        return loss, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "kl_divergence": kl_divergence,
            "clipped_share": clipped_share,
        }

    def _choose_best(self, context: TrainContext, rng: np.random.Generator) -> None:
        """Make this step the best one, unless it loses significantly to the best so far."""
        if self.best_step:
            newest = context.agent(self.weights())
            best = context.checkpoint(self.best_step)
            _, upper_bound = context.mean_return(newest, best, self.test_deals, rng).ci95
            if upper_bound < 0:
                return
        self.best_step = context.step
