"""A policy in a small game as a table, which a learner can use as it would a network."""

import numpy as np

from ...engine.env.batch_env import BatchEnv
from ...engine.errors import InputError
from .exact import exact_game
from .interface import Tensors
from .trained import TrainedAgent


def _key(observation: np.ndarray, legal: np.ndarray, seat: int) -> tuple[bytes, bytes, int]:
    return observation.tobytes(), legal.tobytes(), int(seat)


class PolicyTable:
    """A table with the probability of each action at each information set.

    Making one raises InputError if the game is too large, or if its observations do not tell its decisions apart.
    """

    def __init__(self, env: BatchEnv) -> None:
        exact = exact_game(env.game, env.encoding.version, False)  # without history
        decisions = exact.decisions
        keys = map(_key, decisions.observation, decisions.legal, decisions.seat)
        self._rows = {key: row for row, key in enumerate(keys)}
        if len(self._rows) < len(decisions.seat):
            raise InputError("the game's observations do not tell all of its information sets apart")
        self._exact = exact
        self.policy = decisions.legal / decisions.legal.sum(axis=1, keepdims=True)
        """This is the table, as [information set, action]. It starts as the uniform policy."""

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        """Look up the probabilities [row, action] of a batch."""
        rows = [self._rows[key] for key in map(_key, observation, legal, seat)]
        return np.asarray(self.policy[rows])

    def weights(self) -> Tensors:
        """Return the policy in the form in which a solved strategy is saved."""
        return self._exact.tree.weights(self._exact.strategy_of(self.policy))

    def load_weights(self, weights: Tensors) -> None:
        self.policy = self._exact.policy_of(weights["strategy"])

    def agent(self) -> TrainedAgent:
        """Return the agent that plays from `weights`."""
        return self._exact.tree.agent()
