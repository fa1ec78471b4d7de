"""Neural fictitious self-play (Heinrich and Silver, 2016).

Each seat has two policies. A DQN learns a best response to the others, and a second network learns the average of all
best responses so far, by imitating a reservoir of their moves. In each game a seat follows its best response with a
small chance, and otherwise the average. It is the average that approaches an equilibrium, and that is saved.

The paper gives each seat networks of its own. Here the seats share them, and the seat is an input.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:Nfsp`.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field

from sparring.agents import Dqn, toolkit

RATE_HALVING_STEPS = 4
"""The learning rates are a half after this many steps, a third after twice as many, and so on."""
RENEWED_SHARE = 0.1
"""Each step blends this share of a new network into the DQN, whose units otherwise die one by one."""
MOST_RESPONSE_SLOWING = 2.5
"""The DQN's rate is divided by at most this. A response that lags behind sends the average round in circles."""


@dataclass(kw_only=True)
class Nfsp:
    """Neural fictitious self-play, for games with hidden information."""

    metrics: ClassVar = {"td_loss": {"title": "Squared TD error", "better": "lower"}}
    fixed_settings: ClassVar = ("width",)
    takes: ClassVar = ()
    env_options: ClassVar = {"auto_reset": False, "skip_forced": True}

    width: Annotated[
        int, Field(ge=4, le=1024, description="Units in each of the two hidden layers of both networks")
    ] = 128
    decisions: Annotated[
        int, Field(ge=1, le=10**8, description="The least number of decisions that are played in each step")
    ] = 4_000_000
    games: Annotated[
        int, Field(ge=16, le=10**5, description="Games that are played at once, between rounds of updates")
    ] = 4096
    anticipation: Annotated[
        float,
        Field(
            gt=0,
            le=1,
            description="The chance that a seat follows its best response in a game, and not the average policy",
        ),
    ] = 0.25
    buffer: Annotated[
        int, Field(ge=64, le=10**8, description="How many of the latest transitions the DQN's replay buffer keeps")
    ] = 100_000
    reservoir: Annotated[
        int,
        Field(
            ge=64,
            le=10**8,
            description="How many moves of all best responses so far are kept for the average policy to imitate",
        ),
    ] = 1_000_000
    batch: Annotated[int, Field(ge=8, le=2**14, description="Rows in each update of either network")] = 4096
    reuse: Annotated[
        float, Field(gt=0, le=1000, description="How often the DQN trains on each transition, on average")
    ] = 1
    learning_rate: Annotated[
        float,
        Field(
            gt=0, le=1, description="The DQN's learning rate in the first step; it falls over the steps, to 40% of that"
        ),
    ] = 0.005
    average_learning_rate: Annotated[
        float,
        Field(gt=0, le=1, description="The average policy's learning rate in the first step; it falls over the steps"),
    ] = 0.002
    target_updates: Annotated[
        int, Field(ge=1, description="Updates between copies of the DQN's network to its target network")
    ] = 10
    exploration: Annotated[float, Field(ge=0, le=1, description="The share of the DQN's moves that are random")] = 0.12
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "cpu"

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game. The slower it is, the less it plays and the more it learns from that."""
        settings: dict[str, Any] = {
            "buffer": toolkit.usual_capacity(env, Nfsp.buffer, decisions_a_row=2),
            "reservoir": toolkit.usual_capacity(env, Nfsp.reservoir),
        }
        if toolkit.has_few_situations(env):
            return settings
        settings |= {"learning_rate": 0.002, "target_updates": 50}
        if env.is_compiled:
            return settings | {"decisions": 200_000, "games": 256, "batch": 512}
        return settings | {"decisions": 50_000, "games": 128, "batch": 256, "reuse": 4}

    @property
    def env_size(self) -> int:
        return self.games

    def check(self, env: toolkit.BatchEnv) -> None:
        toolkit.find_device(self.device)
        toolkit.require_room(env, 2 * self.buffer + self.reservoir, self.games)

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        self.response = Dqn(
            width=self.width,
            buffer=self.buffer,
            batch=self.batch,
            target_updates=self.target_updates,
            device=self.device,
        )
        self.response.start(env, rng)
        self.network = toolkit.new_network(env, self.width, rng, self.device)
        """This is the average policy."""
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.responses = toolkit.Reservoir(self.reservoir)

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator, context: toolkit.TrainContext) -> dict[str, float]:
        slowing = 1 + (context.step - 1) / RATE_HALVING_STEPS
        response_rate = self.learning_rate / min(slowing, MOST_RESPONSE_SLOWING)
        self._renew_response(env, rng)
        logged = []
        played = 0
        while played < self.decisions:
            responds = rng.random((env.size, env.seats)) < self.anticipation
            decisions = toolkit.play_games(env, partial(self._act, responds, rng))
            played += len(decisions.action)
            self._remember(decisions, responds[decisions.game, decisions.seat], rng)
            if not len(self.responses):
                continue
            updates = max(1, round(self.reuse * len(decisions.action) / self.batch))
            td_losses = [self.response.update(response_rate, rng) for _ in range(updates)]
            policy_loss = self._imitate(self.average_learning_rate / slowing, rng)
            logged.append({"td_loss": float(np.mean(td_losses)), "policy_loss": policy_loss})
        return toolkit.mean_terms(logged)

    def _renew_response(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        """Move the DQN's weights a little towards new random ones: shrink and perturb (Ash and Adams, 2020)."""
        new = toolkit.new_network(env, self.width, rng, self.device)
        for weight, new_weight in zip(self.response.network.parameters(), new.parameters(), strict=True):
            weight.detach().lerp_(new_weight.detach(), RENEWED_SHARE)

    def _act(
        self, responds: np.ndarray, rng: np.random.Generator, batch: toolkit.Batch, games: np.ndarray
    ) -> np.ndarray:
        """Choose an action for each waiting game. `responds[game, seat]` says who follows the best response."""
        average = self.network.probabilities(batch.observation, batch.legal, batch.seat)
        actions = toolkit.sample_actions(average, rng.random(len(games)))
        rows = np.flatnonzero(responds[games, batch.seat])
        actions[rows] = self.response.act(batch.pick(rows), self.exploration, rng)
        return actions

    def _remember(self, decisions: toolkit.Decisions, is_response: np.ndarray, rng: np.random.Generator) -> None:
        """Store every decision for the DQN, and those of the best response for the average policy.

        The average is shown the action that the best response preferred, even where it explored. Later responses count
        for more, in proportion to their time, so that the poor first ones fade sooner than in the paper.
        """
        self.response.remember(decisions, rng)
        seen = {name: getattr(decisions, name)[is_response] for name in ("observation", "legal", "seat")}
        scores, _ = self.response.network.rate(**seen)
        preferred = scores.argmax(axis=1)
        weight = np.full(len(preferred), 1 + self.response.updates, np.float32)
        self.responses.add(rng, **seen, action=preferred, weight=weight)

    def _imitate(self, learning_rate: float, rng: np.random.Generator) -> float:
        """Update the average policy once, by its cross-entropy with the best responses' moves, and return that loss."""
        drawn = self.responses.sample(self.batch, rng, self.network.device)
        log_probabilities, _ = self.network(drawn["observation"], drawn["legal"], drawn["seat"])
        cross_entropies = -log_probabilities.gather(1, drawn["action"][:, None]).squeeze(1)
        loss = (cross_entropies * drawn["weight"]).sum() / drawn["weight"].sum()
        return toolkit.descend(self.optimiser, loss, learning_rate)

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        return self.network.probabilities(observation, legal, seat)

    def agent(self, env: toolkit.BatchEnv) -> Any:
        """Return the compiled agent that plays as `probabilities` does. Only a built-in learner is asked for it."""
        return toolkit.network_agent(env, self.width, temperature=1)

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights()

    def load_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.network.load_weights(weights)

    def state(self) -> dict[str, Any]:
        return {
            "response": self.response.state(),
            "network": self.network.weights(),
            "optimiser": self.optimiser.state_dict(),
            "responses": self.responses.state(),
        }

    def load(self, state: dict[str, Any]) -> None:
        self.response.load(state["response"])
        self.network.load_weights(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.responses.load(state["responses"])
