"""Deep Q-learning (Mnih et al., 2015), with double targets (van Hasselt et al., 2016) and masks of legal actions.

A network learns what each action wins in the end. Each seat is a learner of its own, for which the others' moves are
part of the world: a transition leads from one of its decisions to its next. Against fixed opponents that converges to
a best response. Against itself, in a game with hidden information, it need not converge at all.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:Dqn`.
"""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sparring.agents import toolkit

FIRST_EXPLORATION = 0.5
"""In the first step this share of the moves is random, and it halves in each step until it is `exploration`."""
RATE_HALVING_STEPS = 4
"""The learning rate is a half after this many steps, a third after twice as many, and so on."""


@dataclass(kw_only=True)
class Dqn:
    """Double deep Q-learning, against fixed opponents or against itself."""

    metrics: ClassVar = {
        "td_loss": {"title": "Squared TD error", "better": "lower"},
        "exploration": {"title": "Share of random moves"},
    }
    fixed_settings: ClassVar = ("width",)
    env_options: ClassVar = {"auto_reset": False, "skip_forced": True}

    width: Annotated[int, Field(ge=4, le=1024, description="Units in each of the network's two hidden layers")] = 64
    decisions: Annotated[
        int, Field(ge=1, le=10**8, description="The least number of decisions that are played in each step")
    ] = 200_000
    games: Annotated[
        int, Field(ge=16, le=10**5, description="Games that are played at once, between rounds of updates")
    ] = 512
    buffer: Annotated[
        int, Field(ge=64, le=10**8, description="How many of the latest transitions the replay buffer keeps")
    ] = 200_000
    batch: Annotated[int, Field(ge=8, le=2**14, description="Transitions in each update")] = 512
    reuse: Annotated[float, Field(gt=0, le=1000, description="How often each transition is trained on, on average")] = 2
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's learning rate in the first step; it falls over the steps")
    ] = 0.002
    target_updates: Annotated[
        int, Field(ge=1, description="Updates between copies of the network to the target network")
    ] = 50
    exploration: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The final share of random moves; it starts at 0.5, and halves in each step until it is this",
        ),
    ] = 0.1
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "cpu"

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game. A plain Python game is slow, so it plays less and reuses that more."""
        settings = {"buffer": toolkit.usual_capacity(env, Dqn.buffer, decisions_a_row=2)}
        if env.is_compiled:
            return settings
        return settings | {"decisions": 20_000, "games": 64, "batch": 128, "reuse": 8}

    @property
    def env_size(self) -> int:
        return self.games

    def check(self, env: toolkit.BatchEnv) -> None:
        toolkit.find_device(self.device)
        toolkit.require_room(env, 2 * self.buffer, self.games)  # a transition holds two decisions

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        self.network = toolkit.new_network(env, self.width, rng, self.device)
        self.target = copy.deepcopy(self.network)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.replay = toolkit.ReplayBuffer(self.buffer)
        self.return_scale = toolkit.typical_return(env)
        """Action values are learnt in units of this typical return."""
        self.updates = 0
        self.steps = 0

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> dict[str, float]:
        exploration = max(self.exploration, FIRST_EXPLORATION * 0.5**self.steps)
        learning_rate = self.learning_rate / (1 + self.steps / RATE_HALVING_STEPS)
        logged = []
        played = 0
        while played < self.decisions:
            decisions = toolkit.play_games(env, partial(self._explore, exploration, rng))
            played += len(decisions.action)
            self.remember(decisions, rng)
            updates = max(1, round(self.reuse * len(decisions.action) / self.batch))
            for _ in range(updates):
                logged.append({"td_loss": self.update(learning_rate, rng)})
        self.steps += 1
        return toolkit.mean_terms(logged) | {"exploration": exploration}

    def _explore(self, share: float, rng: np.random.Generator, batch: toolkit.Batch, games: np.ndarray) -> np.ndarray:
        return self.act(batch, share, rng)

    def act(self, batch: toolkit.Batch, exploration: float, rng: np.random.Generator) -> np.ndarray:
        """Take the best action, or with the chance `exploration` any legal one."""
        scores, _ = self.network.rate(batch.observation, batch.legal, batch.seat)
        best = scores.argmax(axis=1)
        random = toolkit.sample_actions(batch.legal, rng.random(len(best)))
        return np.where(rng.random(len(best)) < exploration, random, best)

    def remember(self, decisions: toolkit.Decisions, rng: np.random.Generator) -> None:
        """Store transitions. The one reward is the return, which follows a seat's last decision."""
        is_last = decisions.following < 0
        self.replay.add(
            rng,
            observation=decisions.observation,
            legal=decisions.legal,
            seat=decisions.seat,
            action=decisions.action,
            is_last=is_last,
            reward=(decisions.outcome / self.return_scale).astype(np.float32),
            next_observation=decisions.observation[decisions.following],
            next_legal=decisions.legal[decisions.following],
        )

    def update(self, learning_rate: float, rng: np.random.Generator) -> float:
        """Learn from one batch of transitions, and return the loss."""
        if self.updates % self.target_updates == 0:
            self.target.load_state_dict(self.network.state_dict())
        self.updates += 1
        drawn = self.replay.sample(self.batch, rng, self.network.device)

        # The network picks the next action and the target network values it, so that errors do not flatter it.
        with torch.no_grad():
            goes_on = ~drawn["is_last"]
            following = drawn["next_observation"][goes_on], drawn["next_legal"][goes_on], drawn["seat"][goes_on]
            scores, _ = self.network.scores(*following)
            best = scores.argmax(1)
            targets = drawn["reward"]
            targets[goes_on] = _q_values(self.target, *following, best)

        predicted = _q_values(self.network, drawn["observation"], drawn["legal"], drawn["seat"], drawn["action"])
        td_loss = (predicted - targets).square().mean()
        return toolkit.descend(self.optimiser, td_loss, learning_rate)

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        return self.network.probabilities(observation, legal, seat, temperature=0)

    def agent(self, env: toolkit.BatchEnv) -> Any:
        """Return the compiled agent that plays as `probabilities` does. Only a built-in learner is asked for it."""
        return toolkit.network_agent(env, self.width, temperature=0)

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights()

    def load_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.network.load_weights(weights)

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.weights(),
            "target": self.target.weights(),
            "optimiser": self.optimiser.state_dict(),
            "replay": self.replay.state(),
            "updates": self.updates,
            "steps": self.steps,
        }

    def load(self, state: dict[str, Any]) -> None:
        self.network.load_weights(state["network"])
        self.target.load_weights(state["target"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.replay.load(state["replay"])
        self.updates = state["updates"]
        self.steps = state["steps"]


def _q_values(
    network: toolkit.PolicyNetwork, observation: Tensor, legal: Tensor, seat: Tensor, action: Tensor
) -> Tensor:
    """Return each row's action value, which is the situation's value plus the action's score (a duelling network)."""
    scores, value = network.scores(observation, legal, seat)
    return value + scores.gather(1, action[:, None]).squeeze(1)
