"""Deep counterfactual regret minimisation (Brown et al., 2019).

It is CFR with external sampling, in which networks take the place of the tables of regrets. The seats take turns to
traverse some deals, each trying all of its own actions and one sampled action of the others. The regrets that a seat
finds go into its reservoir, to which its advantage network is then fitted. One more network is fitted to a reservoir of
the strategies that were played. That average approaches an equilibrium, and is saved.

Unlike in the paper, a network goes on from its last weights, which needs far fewer updates than fitting a new one.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:DeepCfr`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sparring.agents import toolkit

MAX_DEPTH = 200
"""A traversal that goes deeper than this many decisions is given up."""
MAX_OBSERVED_NUMBERS = 2**27
"""The observations at one depth of a seat's traversals may have this many features in all."""
STATES_AN_ITERATION = 100_000
PLAIN_STATES_AN_ITERATION = 5000
"""By default an iteration visits about this many states, in a compiled game and in a plain one.

A game in which a single traversal visits more is refused.
"""
PROBES = 12
"""This many traversals among random players measure how large a game's traversals are."""
MAX_PLAIN_PROBE_DEPTH = 40
"""A plain game whose probes go deeper may have no end, as with dice, and then some traversal would be vast."""


Errors = Callable[[toolkit.PolicyNetwork, dict[str, Tensor]], Tensor]
"""Given a network and rows from its reservoir, it returns the loss of each row."""


def _squared_errors(network: toolkit.PolicyNetwork, drawn: dict[str, Tensor]) -> Tensor:
    advantages, _ = network.scores(drawn["observation"], drawn["legal"], drawn["seat"])
    return ((advantages - drawn["target"]) * drawn["legal"]).square().sum(1)


def _cross_entropies(network: toolkit.PolicyNetwork, drawn: dict[str, Tensor]) -> Tensor:
    log_probabilities, _ = network.forward(drawn["observation"], drawn["legal"], drawn["seat"])
    return -(drawn["target"] * log_probabilities).sum(1)


class Model:
    """A network, with the reservoir that it is fitted to."""

    def __init__(self, network: toolkit.PolicyNetwork, capacity: int, errors: Errors) -> None:
        self.network = network
        self.memory = toolkit.Reservoir(capacity)
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)
        self.errors = errors

    def remember(
        self, batch: toolkit.Batch, targets: np.ndarray, rows: np.ndarray, iteration: int, rng: np.random.Generator
    ) -> None:
        """Offer the reservoir the rows of a batch that the mask `rows` picks, with their `targets` [row, action].

        Each row is weighted by its iteration, as in linear CFR.
        """
        self.memory.add(
            rng,
            observation=batch.observation[rows],
            legal=batch.legal[rows],
            seat=batch.seat[rows],
            target=targets[rows].astype(np.float32),
            weight=np.full(np.count_nonzero(rows), iteration, np.float32),
        )

    def fit(
        self, updates: int, batch: int, learning_rate: float, rng: np.random.Generator, context: toolkit.TrainContext
    ) -> float:
        """Train at a rate that falls to zero, and return the last loss."""
        if not len(self.memory):
            return 0.0
        rows = self.memory.merged(rng)
        for update in range(updates):
            context.check()
            drawn = rows.sample(batch, rng, self.network.device)
            loss = (self.errors(self.network, drawn) * drawn["weight"]).sum() / drawn["weight"].sum()
            last_loss = toolkit.descend(self.optimiser, loss, learning_rate * (1 - update / updates))
        return last_loss

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.weights(),
            "optimiser": self.optimiser.state_dict(),
            "memory": self.memory.state(),
        }

    def load(self, state: dict[str, Any]) -> None:
        self.network.load_weights(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.memory.load(state["memory"])


@dataclass(kw_only=True)
class DeepCfr:
    """Deep CFR, for games with hidden information."""

    metrics: ClassVar = {"advantage_loss": {"title": "Squared error of the advantages", "better": "lower"}}
    fixed_settings: ClassVar = ("width",)
    takes: ClassVar = ()

    width: Annotated[
        int, Field(ge=4, le=1024, description="Units in each of the two hidden layers of every network")
    ] = 64
    iterations: Annotated[int, Field(ge=1, le=10**4, description="Iterations of CFR in each step")] = 10
    traversals: Annotated[
        int, Field(ge=1, le=10**6, description="Deals that each seat traverses in each iteration")
    ] = 1500
    reservoir: Annotated[
        int,
        Field(
            ge=64,
            le=10**8,
            description="Rows kept in each seat's reservoir of regrets, and in the reservoir of strategies",
        ),
    ] = 1_000_000
    batch: Annotated[int, Field(ge=8, le=2**14, description="Rows in each update of a network")] = 2048
    advantage_updates: Annotated[
        int, Field(ge=1, le=10**5, description="Updates of each seat's advantage network in each iteration")
    ] = 60
    policy_updates: Annotated[
        int, Field(ge=1, le=10**5, description="Updates of the average policy's network in each step")
    ] = 400
    learning_rate: Annotated[
        float,
        Field(gt=0, le=1, description="Adam's learning rate at the start of each fit, during which it falls to zero"),
    ] = 0.005
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "cpu"

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game. The longer its traversals are, the fewer of them it makes."""
        traversals = _states_an_iteration(env) / (env.seats * _traversal_size(env))
        settings = {
            "traversals": max(1, min(DeepCfr.traversals, int(traversals))),
            "reservoir": toolkit.usual_capacity(env, DeepCfr.reservoir, decisions_a_row=env.seats),
        }
        if toolkit.has_few_situations(env):
            return settings
        return settings | {"iterations": 3, "batch": 512}

    def check(self, env: toolkit.BatchEnv) -> None:
        toolkit.find_device(self.device)
        toolkit.require_room(env, (env.seats + 1) * self.reservoir, self.traversals)
        if self.traversals * _traversal_size(env) * env.observation_size > MAX_OBSERVED_NUMBERS:
            raise toolkit.InputError(f"{self.traversals:,} traversals are too many at once in this game; use fewer")

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        def new_model(errors: Errors) -> Model:
            return Model(toolkit.new_network(env, self.width, rng, self.device), self.reservoir, errors)

        self.advantages = [new_model(_squared_errors) for _ in range(env.seats)]
        self.average = new_model(_cross_entropies)
        self.network = self.average.network
        self.return_scale = toolkit.typical_return(env)
        """Regrets are learnt in units of this typical return."""
        self.iteration = 0

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator, context: toolkit.TrainContext) -> dict[str, float]:
        losses = []
        for _ in range(self.iterations):
            self.iteration += 1
            for seat, advantage in enumerate(self.advantages):
                deals = env.simulator.deal(self.traversals, rng)
                self._traverse(deals, traverser=seat, depth=0, rng=rng, context=context)
                losses.append(advantage.fit(self.advantage_updates, self.batch, self.learning_rate, rng, context))
        policy_loss = self.average.fit(self.policy_updates, self.batch, self.learning_rate, rng, context)
        return {"advantage_loss": float(np.mean(losses)), "policy_loss": policy_loss}

    def _traverse(
        self,
        states: np.ndarray,
        traverser: int,
        depth: int,
        rng: np.random.Generator,
        context: toolkit.TrainContext,
    ) -> np.ndarray:
        """Return each state's value to the traverser, and store the regrets and strategies that are met below it.

        All states of one depth go through the network together.
        """
        context.check()
        simulator = context.env.simulator
        if depth > MAX_DEPTH or len(states) * context.env.observation_size > MAX_OBSERVED_NUMBERS:
            raise toolkit.InputError("deep_cfr's traversals grew too large; use fewer of them, or try nfsp or mmd")
        batch = simulator.observe(states)
        values = batch.returns[:, traverser] / self.return_scale
        waiting = np.flatnonzero(~batch.done)
        if not len(waiting):
            return np.asarray(values)
        context.add_samples(len(waiting))
        batch = batch.pick(waiting)
        strategy = self._matched_regrets(batch)
        is_traverser = batch.seat == traverser
        tried = _tried_actions(batch.legal, strategy, is_traverser, rng)
        rows, actions = tried.nonzero()
        children = simulator.apply(states[waiting[rows]], actions, rng)
        action_values = np.zeros(tried.shape)
        action_values[rows, actions] = self._traverse(children, traverser, depth + 1, rng, context)
        chances = np.where(is_traverser[:, None], strategy, tried)  # another seat's one sampled action counts fully
        values[waiting] = (chances * action_values).sum(axis=1)

        regrets = action_values - values[waiting, None]
        has_choice = batch.legal.sum(axis=1) > 1
        self.advantages[traverser].remember(batch, regrets, has_choice & is_traverser, self.iteration, rng)
        self.average.remember(batch, strategy, has_choice & ~is_traverser, self.iteration, rng)
        return np.asarray(values)

    def _matched_regrets(self, batch: toolkit.Batch) -> np.ndarray:
        """Return the current strategy as [row, action], by regret matching on the predicted advantages.

        Where no advantage is positive, the best action is played. A seat without any regrets yet plays uniformly.
        """
        advantages = batch.legal.astype(float)
        for seat, model in enumerate(self.advantages):
            rows = np.flatnonzero(batch.seat == seat)
            if len(model.memory) and len(rows):
                advantages[rows], _ = model.network.rate(batch.observation[rows], batch.legal[rows], batch.seat[rows])
        best = advantages.max(axis=1, keepdims=True)
        weights = np.where(best > 0, advantages.clip(min=0), advantages == best)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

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
            "advantages": [model.state() for model in self.advantages],
            "average": self.average.state(),
            "iteration": self.iteration,
        }

    def load(self, state: dict[str, Any]) -> None:
        for model, own_state in zip(self.advantages, state["advantages"], strict=True):
            model.load(own_state)
        self.average.load(state["average"])
        self.iteration = state["iteration"]


def _traversal_size(env: toolkit.BatchEnv) -> float:
    """Count the states that a traversal visits among random players, or refuse a game in which they are too many."""
    rng = np.random.default_rng(0)
    states = env.simulator.deal(PROBES, rng)
    traversers = np.arange(PROBES) % env.seats
    visited = 0
    for _ in range(MAX_DEPTH if env.is_compiled else MAX_PLAIN_PROBE_DEPTH):
        visited += len(states)
        if visited > PROBES * _states_an_iteration(env):
            break
        batch = env.simulator.observe(states)
        if batch.done.all():
            return visited / PROBES
        waiting = np.flatnonzero(~batch.done)
        legal = batch.legal[waiting]
        is_traverser = batch.seat[waiting] == traversers[waiting]
        rows, actions = _tried_actions(legal, legal, is_traverser, rng).nonzero()
        states = env.simulator.apply(states[waiting[rows]], actions, rng)
        traversers = traversers[waiting[rows]]
    raise toolkit.InputError(
        f"deep_cfr tries all of one seat's actions in a game, and {env.game.name} is too long for that; try nfsp or mmd"
    )


def _states_an_iteration(env: toolkit.BatchEnv) -> int:
    return STATES_AN_ITERATION if env.is_compiled else PLAIN_STATES_AN_ITERATION


def _tried_actions(
    legal: np.ndarray, strategy: np.ndarray, is_traverser: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return a mask [row, action] of all legal actions for the traverser, and of one drawn action for other seats."""
    tried: np.ndarray = legal & is_traverser[:, None]
    tried[np.arange(len(tried)), toolkit.sample_actions(strategy, rng.random(len(tried)))] = True
    return tried
