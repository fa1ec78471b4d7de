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
GIVEN_OPPONENTS_SHARE = 0.5
"""This share of the games is against the agents named with --against, where there are any."""
RATE_HALVING_STEPS = 8
_LEAST_LOG_PROBABILITY = -30
"""Less than this adds nothing to the entropy, and the exponential of a masked action's is slow."""
_DECISIONS_A_GAME = 8
"""A small round plays fewer games at once, as if each had this many decisions."""


@dataclass(kw_only=True)
class Ppo(PolicyLearner):
    """Proximal policy optimisation, by self-play and against its own earlier checkpoints."""

    metrics: ClassVar = PPO_METRICS
    renamed_settings: ClassVar = {"trace": "gae_lambda"}
    tests: ClassVar[tuple[str, ...]] = ("bots", "halfway", "exploitability")
    weight_decay = 0.0

    rounds: Annotated[int, Field(ge=1, le=10**4, description="Of playing and updating, in each step")] = 10
    decisions: Annotated[int, Field(ge=64, le=10**7, description="At least so many are played in each round")] = 32_768
    epochs: Annotated[int, Field(ge=1, le=100, description="Passes over a round's decisions")] = 2
    batch: Annotated[int, Field(ge=8, le=10**6, description="Decisions in each update")] = 2048
    learning_rate: Annotated[float, Field(gt=0, le=1, description="Adam's at first; it falls over the steps")] = 0.002
    clip: Annotated[float, Field(gt=0, le=1, description="How far a probability may move, as a share")] = 0.2
    entropy: Annotated[float, Field(ge=0, le=10, description="The bonus for keeping options open")] = 0.02
    gae_lambda: Annotated[float, Field(ge=0, le=1, description="The lambda of generalised advantages")] = 0.8
    pool: Annotated[float, Field(ge=0, le=1, description="The share of games against an earlier checkpoint")] = 0.25
    test_games: Annotated[int, Field(ge=2, le=10**6, description="For each point of each learning curve")] = 4096

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        """A game in plain Python is slow, so its rounds are smaller."""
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
            logged += self._update(played, self.learning_rate / (1 + age / RATE_HALVING_STEPS), rng)
        self._choose_best(context, rng)
        return mean_terms(logged)

    def _typical_return(self, context: TrainContext, rng: np.random.Generator) -> float:
        return float(self._play(context, None, [], rng).decisions.returns.std()) or 1.0

    def _earlier_network(self, context: TrainContext, rng: np.random.Generator) -> nn.Module | None:
        if context.step == 1:
            return None
        checkpoint = context.checkpoint(int(rng.integers(1, context.step)))
        return checkpoint.torch_module(context.env.game).to(find_device(self.device))

    def _play(
        self, context: TrainContext, earlier: nn.Module | None, opponents: list[Agent], rng: np.random.Generator
    ) -> Rollout:
        """In each game the learner has one seat, in turn. The rest hold itself, an earlier network or an opponent."""
        seats = context.env.seats
        size = min(GAMES_AT_ONCE, self.decisions // _DECISIONS_A_GAME)
        is_other = np.arange(seats) != np.arange(size)[:, None] % seats
        meets_earlier = rng.random(size) < (self.pool if earlier else 0)
        owners = (is_other & meets_earlier[:, None]).astype(np.int64)
        lineups = None
        if opponents:
            seated = np.where(rng.random(size) < GIVEN_OPPONENTS_SHARE, rng.integers(len(opponents), size=size), -1)
            choices = np.array([*opponents, None], object)
            lineups = choices[np.where(is_other, seated[:, None], -1)].tolist()
        with context.make_env(size, rng, lineups, auto_reset=False, skip_forced=True) as env:
            return roll_out(env, [self.model, earlier or self.model], owners, rng)

    def _gather(self, context: TrainContext, earlier: nn.Module | None, rng: np.random.Generator) -> list[Experience]:
        gathered: list[Experience] = []
        while sum(len(part.action) for part in gathered) < self.decisions / SHARDS:
            rollout = self._play(context, earlier, list(context.opponents.values()), rng)
            gathered.append(rollout.experience(self.return_scale, self.gae_lambda))
        return gathered

    def _update(self, played: Experience, learning_rate: float, rng: np.random.Generator) -> list[dict[str, float]]:
        size = len(played.action)
        losses = partial(self._losses, played, float(played.advantage.std()) + 1e-8)
        return [
            self.optimiser.descend(losses, np.array_split(rows, SHARDS), learning_rate)
            for _ in range(self.epochs)
            for rows in np.array_split(rng.permutation(size), max(1, size // self.batch))
        ]

    def _losses(self, played: Experience, advantage_spread: float, rows: np.ndarray) -> Losses:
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
        """The newest is the best, unless it loses significantly to the best so far."""
        if self.best_step:
            newest = context.agent(self.weights())
            if context.mean_return(newest, context.checkpoint(self.best_step), self.test_deals, rng).ci95[1] < 0:
                return
        self.best_step = context.step
