"""Magnetic mirror descent (Sokota et al., 2023), in the form that builds on PPO.

It is PPO by self-play with two more terms in the loss. One keeps the policy near the one that played, which makes an
update a step of mirror descent. The other pulls it towards a magnet, here the uniform policy. With that pull the last
policy converges, where plain self-play circles, to an equilibrium of players who make small mistakes. The pull is then
weakened slowly, which leads towards a Nash equilibrium.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:Mmd`.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sparring.agents import toolkit

VALUE_WEIGHT = 0.5
RATE_HALVING_STEPS = 4
LEAST_LOG_PROBABILITY = -30
"""Less than this adds nothing to a divergence, and the exponential of a masked action's is slow."""


@dataclass(kw_only=True)
class Mmd:
    """Magnetic mirror descent, for games with hidden information."""

    metrics: ClassVar = {
        "kl_divergence": {"title": "KL divergence from the policy that played", "unit": "nats"},
        "magnet_divergence": {"title": "KL divergence from the magnet", "unit": "nats"},
        "temperature": {"title": "Pull of the magnet"},
    }
    fixed_settings: ClassVar = ("width",)
    takes: ClassVar = ("start",)
    env_options: ClassVar = {"auto_reset": False, "skip_forced": True}

    width: Annotated[int, Field(ge=4, le=1024, description="Of the network's two hidden layers")] = 64
    decisions: Annotated[int, Field(ge=1, le=10**8, description="At least so many are played in each step")] = 1_000_000
    games: Annotated[int, Field(ge=16, le=10**5, description="Played at once, between updates")] = 2048
    epochs: Annotated[int, Field(ge=1, le=100, description="Passes over those games' decisions")] = 1
    batch: Annotated[int, Field(ge=8, le=2**14, description="Decisions in each update")] = 2048
    learning_rate: Annotated[float, Field(gt=0, le=1, description="Adam's at first; it falls over the steps")] = 0.002
    temperature: Annotated[float, Field(ge=0, le=10, description="The magnet's pull at first, in typical returns")] = (
        0.1
    )
    annealing: Annotated[float, Field(ge=0, le=2, description="The pull falls as the step to this power")] = 0.5
    proximity: Annotated[float, Field(ge=0, le=100, description="The pull of the policy that played")] = 0.05
    clip: Annotated[float, Field(gt=0, le=1, description="How far a probability may move, as a share")] = 0.2
    gae_lambda: Annotated[float, Field(ge=0, le=1, description="The lambda of generalised advantages")] = 0.8
    device: Annotated[Literal["auto", "cpu", "cuda"], Field(description="auto uses a GPU where there is one")] = "cpu"

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """A game in plain Python is slow, so it plays less and learns more from each decision."""
        return {} if env.is_compiled else {"decisions": 50_000, "games": 256, "epochs": 2, "batch": 256}

    @property
    def env_size(self) -> int:
        return self.games

    def check(self, env: toolkit.BatchEnv) -> None:
        toolkit.find_device(self.device)
        toolkit.require_room(env, self.batch, self.games)

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        self.network = toolkit.new_network(env, self.width, rng, self.device)
        self.optimiser = torch.optim.Adam(
            self.network.parameters(), fused=True
        )
        self.return_scale = toolkit.typical_return(env)

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator, context: toolkit.TrainContext) -> dict[str, float]:
        temperature = self.temperature / context.step**self.annealing
        learning_rate = self.learning_rate / (1 + (context.step - 1) / RATE_HALVING_STEPS)
        logged = []
        played = 0
        while played < self.decisions:
            experience = self._play(env, temperature, rng)
            count = len(experience["action"])
            played += count
            for _ in range(self.epochs):
                for rows in np.array_split(rng.permutation(count), max(1, count // self.batch)):
                    drawn = {
                        name: torch.from_numpy(column.take(rows, axis=0)).to(self.network.device)
                        for name, column in experience.items()
                    }
                    loss, terms = self._loss(drawn, temperature)
                    toolkit.descend(self.optimiser, loss, learning_rate)
                    logged.append({name: term.item() for name, term in terms.items()})
        return toolkit.mean_terms(logged) | {"temperature": temperature}

    def _play(self, env: toolkit.BatchEnv, temperature: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Play each game once, in all seats, and give what the loss needs of each decision.

        The magnet's pull is part of the game: a seat pays the others for its divergence at each of its decisions.
        """
        notes = []
        paid = np.zeros((env.size, env.seats), np.float32)

        def act(batch: toolkit.Batch, games: np.ndarray) -> np.ndarray:
            scores, value = self.network.rate(batch.observation, batch.legal, batch.seat)
            log_policy = torch.from_numpy(scores).log_softmax(1).clamp(min=LEAST_LOG_PROBABILITY)
            payment = temperature * _magnet_divergences(log_policy, torch.from_numpy(batch.legal)).numpy()
            share = payment / max(1, env.seats - 1)
            paid[games] -= share[:, None]
            paid[games, batch.seat] += share + payment
            notes.append((log_policy.numpy(), value, paid[games, batch.seat]))
            return toolkit.sample_actions(log_policy.exp().numpy() * batch.legal, rng.random(len(games)))

        decisions = toolkit.play_games(env, act)
        log_policy, value, paid_so_far = map(np.concatenate, zip(*notes, strict=True))
        paid_later = paid[decisions.game, decisions.seat] - paid_so_far
        return {
            "observation": decisions.observation,
            "legal": decisions.legal,
            "seat": decisions.seat,
            "action": decisions.action,
            "old_log_policy": log_policy,
            "old_value": value,
            "advantage": decisions.advantages(value + paid_later, self.return_scale, self.gae_lambda),
        }

    def _loss(self, drawn: dict[str, Tensor], temperature: float) -> tuple[Tensor, dict[str, Tensor]]:
        log_policy, value = self.network(drawn["observation"], drawn["legal"], drawn["seat"])
        log_policy = log_policy.clamp(min=LEAST_LOG_PROBABILITY)
        log_ratios = log_policy - drawn["old_log_policy"]

        # These two are PPO's.
        ratio = log_ratios.gather(1, drawn["action"][:, None]).squeeze(1).exp()
        clipped_ratio = ratio.clamp(1 - self.clip, 1 + self.clip)
        policy_loss = -torch.minimum(ratio * drawn["advantage"], clipped_ratio * drawn["advantage"]).mean()
        value_loss = (value - (drawn["old_value"] + drawn["advantage"])).square().mean()

        # These two make it magnetic mirror descent.
        kl_divergence = (log_policy.exp() * log_ratios).sum(1).mean()
        magnet_divergence = _magnet_divergences(log_policy, drawn["legal"]).mean()

        loss = (
            policy_loss + VALUE_WEIGHT * value_loss + self.proximity * kl_divergence + temperature * magnet_divergence
        )
        return loss, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "kl_divergence": kl_divergence,
            "magnet_divergence": magnet_divergence,
        }

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        return self.network.probabilities(observation, legal, seat)

    def agent(self, env: toolkit.BatchEnv) -> Any:
        """This plays as `probabilities` does, in compiled code."""
        return toolkit.network_agent(env, self.width, temperature=1)

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights()

    def load_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.network.load_weights(weights)

    def state(self) -> dict[str, Any]:
        return {"network": self.network.weights(), "optimiser": self.optimiser.state_dict()}

    def load(self, state: dict[str, Any]) -> None:
        self.network.load_weights(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])


def _magnet_divergences(log_policy: Tensor, legal: Tensor) -> Tensor:
    """Give each decision's KL divergence from the uniform policy."""
    return (log_policy.exp() * log_policy).sum(1) + legal.sum(1).log()
