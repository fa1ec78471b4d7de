"""Magnetic mirror descent (Sokota et al., 2023), in the form that builds on PPO.

It is PPO by self-play with two more terms in the loss. One keeps the policy near the one that played, which makes an
update a step of mirror descent. The other pulls it towards a magnet. With that pull the last policy converges, where
plain self-play circles.

A strong fixed magnet leads to an equilibrium of players who make many mistakes, and a weak one hardly damps the
circles. So the magnet moves, as the paper also proposes: it trails the policy, and can therefore pull hard. A share of
it stays the uniform policy, so that no action dies out. With `uniform_share=1` it is the fixed magnet.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:Mmd`.
"""

import copy
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sparring.agents import toolkit

VALUE_WEIGHT = 0.5
"""The value loss counts this much beside the policy loss."""
RATE_HALVING_STEPS = 4
"""The learning rate is a half after this many steps, a third after twice as many, and so on."""
LEAST_LOG_PROBABILITY = -30
"""Log probabilities are clipped here. Lower ones add nothing to a divergence, and their exponential is slow."""


@dataclass(kw_only=True)
class Mmd:
    """Magnetic mirror descent, for games with hidden information."""

    metrics: ClassVar = {
        "kl_divergence": {"title": "KL divergence from the policy that played", "unit": "nats"},
        "magnet_divergence": {"title": "KL divergence from the magnet", "unit": "nats"},
    }
    fixed_settings: ClassVar = ("width",)
    takes: ClassVar = ("start",)
    env_options: ClassVar = {"auto_reset": False, "skip_forced": True}

    width: Annotated[int, Field(ge=4, le=1024, description="Units in each of the network's two hidden layers")] = 128
    decisions: Annotated[
        int, Field(ge=1, le=10**8, description="The least number of decisions that are played in each step")
    ] = 2_000_000
    games: Annotated[
        int, Field(ge=16, le=10**5, description="Games that are played at once, between rounds of updates")
    ] = 4096
    epochs: Annotated[int, Field(ge=1, le=100, description="Passes over the decisions of each batch of games")] = 1
    batch: Annotated[int, Field(ge=8, le=2**14, description="Decisions in each update")] = 4096
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's learning rate in the first step; it falls over the steps")
    ] = 0.003
    temperature: Annotated[
        float,
        Field(ge=0, le=10, description="How hard the magnet pulls, in units of the spread of returns in random play"),
    ] = 0.2
    magnet_rate: Annotated[
        float,
        Field(ge=0, le=1, description="The share of the way that the magnet moves towards the policy in each update"),
    ] = 0.001
    uniform_share: Annotated[
        float,
        Field(ge=0, le=1, description="The uniform policy's share in the magnet; 1 gives a fixed, uniform magnet"),
    ] = 0.17
    proximity: Annotated[
        float, Field(ge=0, le=100, description="How hard an update is pulled back towards the policy that played")
    ] = 0.05
    clip: Annotated[
        float,
        Field(
            gt=0,
            le=1,
            description="The share by which an action's probability may change before PPO's objective is clipped",
        ),
    ] = 0.2
    gae_lambda: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The lambda of generalised advantages: 0 trusts the value network, and 1 only the final return",
        ),
    ] = 0.3
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "cpu"

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game. The slower it is, the less it plays and the more it learns from that."""
        if toolkit.has_few_situations(env):
            return {}
        if env.is_compiled:
            return {"decisions": 400_000, "games": 1024, "batch": 1024, "gae_lambda": 0.8, "temperature": 0.05}
        return {"decisions": 50_000, "games": 256, "epochs": 2, "batch": 256}

    @property
    def env_size(self) -> int:
        return self.games

    def check(self, env: toolkit.BatchEnv) -> None:
        toolkit.find_device(self.device)
        toolkit.require_room(env, self.batch, self.games)

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        self.network = toolkit.new_network(env, self.width, rng, self.device)
        self.magnet = copy.deepcopy(self.network).requires_grad_(False)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.return_scale = toolkit.typical_return(env)
        """Values are learnt in units of this typical return."""

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator, context: toolkit.TrainContext) -> dict[str, float]:
        learning_rate = self.learning_rate / (1 + (context.step - 1) / RATE_HALVING_STEPS)
        logged = []
        played = 0
        while played < self.decisions:
            experience = self._play(env, rng)
            count = len(experience["action"])
            played += count
            for _ in range(self.epochs):
                for rows in np.array_split(rng.permutation(count), max(1, count // self.batch)):
                    logged.append(self._update(experience, rows, learning_rate))
        return toolkit.mean_terms(logged)

    def _play(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Play each game once, in all seats, and return what the loss needs of each decision."""
        notes = []

        def act(batch: toolkit.Batch, games: np.ndarray) -> np.ndarray:
            scores, value = self.network.rate(batch.observation, batch.legal, batch.seat)
            notes.append((scores, value))
            return np.asarray((scores + rng.gumbel(size=scores.shape)).argmax(axis=1))  # a draw from the softmax

        decisions = toolkit.play_games(env, act)
        scores, value = map(np.concatenate, zip(*notes, strict=True))
        magnet_scores, _ = self.magnet.rate(decisions.observation, decisions.legal, decisions.seat)
        # Shrinking the scores blends the uniform policy in. Illegal actions keep their masked scores.
        magnet_scores = np.where(decisions.legal, (1 - self.uniform_share) * magnet_scores, scores)
        return {
            "observation": decisions.observation,
            "legal": decisions.legal,
            "seat": decisions.seat,
            "action": decisions.action,
            "old_scores": scores,
            "magnet_scores": magnet_scores,
            "old_value": value,
            "advantage": decisions.advantages(value, self.return_scale, self.gae_lambda),
        }

    def _update(self, experience: dict[str, np.ndarray], rows: np.ndarray, learning_rate: float) -> dict[str, float]:
        """Learn from some of the decisions, move the magnet, and return the terms of the loss."""
        device = self.network.device
        drawn = {name: torch.from_numpy(column.take(rows, axis=0)).to(device) for name, column in experience.items()}
        scores, value = self.network.scores(drawn["observation"], drawn["legal"], drawn["seat"])
        log_policy = _log_softmax(scores)
        log_ratios = log_policy - _log_softmax(drawn["old_scores"])

        # These two terms are PPO's.
        ratio = log_ratios.gather(1, drawn["action"][:, None]).squeeze(1).exp()
        clipped_ratio = ratio.clamp(1 - self.clip, 1 + self.clip)
        policy_loss = -torch.minimum(ratio * drawn["advantage"], clipped_ratio * drawn["advantage"]).mean()
        value_loss = (value - (drawn["old_value"] + drawn["advantage"])).square().mean()

        # These two make it magnetic mirror descent.
        policy = log_policy.exp()
        kl_divergence = (policy * log_ratios).sum(1).mean()
        magnet_divergence = (policy * (log_policy - _log_softmax(drawn["magnet_scores"]))).sum(1).mean()

        pulls = self.proximity * kl_divergence + self.temperature * magnet_divergence
        loss = policy_loss + VALUE_WEIGHT * value_loss + pulls
        toolkit.descend(self.optimiser, loss, learning_rate)
        for trailing, leading in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
            trailing.lerp_(leading.detach(), self.magnet_rate)
        return {
            "policy_loss": policy_loss.item(),
            "value_loss": value_loss.item(),
            "kl_divergence": kl_divergence.item(),
            "magnet_divergence": magnet_divergence.item(),
        }

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        return self.network.probabilities(observation, legal, seat)

    def agent(self, env: toolkit.BatchEnv) -> Any:
        """Return the compiled agent that plays as `probabilities` does. Only a built-in learner is asked for it."""
        return toolkit.network_agent(env, self.width, temperature=1)

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights()

    def load_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.network.load_weights(weights)
        self.magnet.load_weights(weights)

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.weights(),
            "magnet": self.magnet.weights(),
            "optimiser": self.optimiser.state_dict(),
        }

    def load(self, state: dict[str, Any]) -> None:
        self.network.load_weights(state["network"])
        self.magnet.load_weights(state["magnet"])
        self.optimiser.load_state_dict(state["optimiser"])


def _log_softmax(scores: Tensor) -> Tensor:
    return scores.log_softmax(1).clamp(min=LEAST_LOG_PROBABILITY)
