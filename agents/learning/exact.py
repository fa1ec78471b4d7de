"""Exact returns and best responses in a small game, for a policy that is given as an array."""

from typing import NamedTuple

import numpy as np

from ...engine.env.encoding import encoding_of
from ...engine.env.simulator import simulator_for
from ...engine.errors import InputError
from ...engine.game import Game
from ..algorithms.cfr.trees import small_tree
from .remembering import remember_last


class BestResponse(NamedTuple):
    exploitability: float
    """This is what a best response gains over the policy itself, as a mean over the seats."""
    returns: np.ndarray
    """By seat, this is what it wins against the policy in the others."""
    probabilities: np.ndarray
    """This is its own policy, with a one for its action at each decision."""


class ExactGame:
    """A policy is an array like `decisions.legal`: the probability of each action at each information set."""

    def __init__(self, game: Game, version: int | None, history: bool) -> None:
        tree = small_tree(game)
        if tree is None:
            raise InputError(f"{game.spec} is too large for exact returns and best responses")
        encoding = encoding_of(game, version, history)
        simulator = simulator_for(game, version)
        states, cells = zip(*tree.decision_states(), strict=True)
        self._tree = tree
        self.states = simulator.from_states(states)
        """There is one of each information set."""
        self.decisions = encoding.batch_of(states, game.seats)
        self._cells = np.array(
            [
                cells_by_action[str(encoding.action_for(state, number))]
                for state, cells_by_action, legal in zip(states, cells, self.decisions.legal, strict=True)
                for number in np.flatnonzero(legal).tolist()
            ]
        )
        """For each legal action of each decision, this is its place in the tree's strategy."""
        self._simulator = simulator

    @property
    def keys(self) -> np.ndarray:
        """The key of each decision, as the simulator's `information_sets` gives them."""
        return self._simulator.information_sets(self.states)

    def _strategy(self, policy: np.ndarray) -> np.ndarray:
        legal = self.decisions.legal
        if np.shape(policy) != legal.shape or not (np.asarray(policy) >= 0).all():
            raise InputError(f"a policy is an array of probabilities of shape {legal.shape}, like decisions.legal")
        weights = np.zeros(self._tree.shape)
        weights.flat[self._cells] = np.asarray(policy)[legal]
        return self._tree.normalised(weights)

    def returns(self, policy: np.ndarray) -> np.ndarray:
        """Work out each seat's expected return when all of them follow the policy."""
        return self._tree.returns(self._strategy(policy))

    def best_response(self, policy: np.ndarray) -> BestResponse:
        response = self._tree.best_response(self._strategy(policy))
        probabilities = np.zeros(self.decisions.legal.shape)
        probabilities[self.decisions.legal] = response.strategy.flat[self._cells]
        return BestResponse(response.exploitability, response.returns, probabilities)


@remember_last
def exact_game(game: Game, version: int | None, history: bool) -> ExactGame:
    """The last is remembered, since listing a game's decisions takes far longer than a best response."""
    return ExactGame(game, version, history)
