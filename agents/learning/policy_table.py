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
    """It raises InputError in a game that is too large, or whose observations do not tell its decisions apart."""

    def __init__(self, env: BatchEnv) -> None:
        exact = exact_game(env.game, env.encoding.version, False)
        decisions = exact.decisions
        keys = map(_key, decisions.observation, decisions.legal, decisions.seat)
        self._rows = {key: row for row, key in enumerate(keys)}
        if len(self._rows) < len(decisions.seat):
            raise InputError("the game's observations do not tell all of its information sets apart")
        self._exact = exact
        self.policy = decisions.legal / decisions.legal.sum(axis=1, keepdims=True)
        """It is an array like `exact.decisions.legal`, and starts as uniform."""

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        return np.asarray(self.policy[[self._rows[key] for key in map(_key, observation, legal, seat)]])

    def weights(self) -> Tensors:
        """They are those of a solved strategy."""
        return self._exact.tree.weights(self._exact.strategy_of(self.policy))

    def load_weights(self, weights: Tensors) -> None:
        self.policy = self._exact.policy_of(weights["strategy"])

    def agent(self) -> TrainedAgent:
        """Give the agent that plays from `weights`."""
        return self._exact.tree.agent()
