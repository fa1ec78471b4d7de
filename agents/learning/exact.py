"""Exact returns and best responses in a small game, for a policy that is given as an array."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...engine.agent import Agent
from ...engine.env.encoding import encoding_of
from ...engine.env.simulator import simulator_for
from ...engine.errors import InputError
from ...engine.game import Game
from ..algorithms.cfr.trees import small_tree
from .remembering import remember_last
from .trained import EncodedAgent

_DECISIONS_AT_ONCE = 4096


class BestResponse(NamedTuple):
    """The best response to a policy, in every seat."""

    exploitability: float
    """This is what a best response gains over the policy itself, as a mean over the seats."""
    returns: np.ndarray
    """This is what the response wins in each seat, while the other seats follow the policy."""
    probabilities: np.ndarray
    """This is the response's own policy, with a one for its action at each decision."""


class ExactGame:
    """A small game with all of its information sets listed.

    `decisions` is a batch with a row for each information set. A *policy* is an array of probabilities shaped like
    `decisions.legal`, as [information set, action]. A *strategy* has the same numbers in the layout of `tree`.
    """

    def __init__(self, game: Game, version: int | None, history: bool) -> None:
        tree = small_tree(game)
        if tree is None:
            raise InputError(f"{game.spec} is too large for exact returns and best responses")
        encoding = encoding_of(game, version, history)
        simulator = simulator_for(game, version)
        states, cells = zip(*tree.decision_states(), strict=True)
        self._game = game
        self.tree = tree
        self.states = simulator.from_states(states)
        """This has one state from each information set."""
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
        """Return the key of each decision, as the simulator's `information_sets` gives them."""
        return self._simulator.information_sets(self.states)

    def strategy_of(self, policy: np.ndarray) -> np.ndarray:
        """Convert a policy into the tree's layout, or raise InputError if it is no policy."""
        legal = self.decisions.legal
        if np.shape(policy) != legal.shape or not (np.asarray(policy) >= 0).all():
            raise InputError(f"a policy is an array of probabilities of shape {legal.shape}, like decisions.legal")
        weights = np.zeros(self.tree.shape)
        weights.flat[self._cells] = np.asarray(policy)[legal]
        return self.tree.normalised(weights)

    def policy_of(self, strategy: np.ndarray) -> np.ndarray:
        """Convert a strategy in the tree's layout into a policy."""
        policy = np.zeros(self.decisions.legal.shape)
        policy[self.decisions.legal] = strategy.flat[self._cells]
        return policy

    def stated_strategy(self, agent: Agent, check: Callable[[], None] = lambda: None) -> np.ndarray:
        """Ask an agent for its probabilities at every decision, in batches if it can take them."""
        if not isinstance(agent, EncodedAgent):
            return self.tree.stated_strategy(agent)
        policy = agent.batch_policy(self._game)
        parts = []
        for first in range(0, len(self.states), _DECISIONS_AT_ONCE):
            check()
            rows = slice(first, first + _DECISIONS_AT_ONCE)
            parts.append(policy(self.decisions.pick(rows), self.states[rows].copy))
        return self.strategy_of(np.concatenate(parts))

    def returns(self, policy: np.ndarray) -> np.ndarray:
        """Work out each seat's expected return when all of them follow the policy."""
        return self.tree.returns(self.strategy_of(policy))

    def best_response(self, policy: np.ndarray) -> BestResponse:
        """Work out the best response to a policy, and with it the policy's exploitability."""
        response = self.tree.best_response(self.strategy_of(policy))
        return BestResponse(response.exploitability, response.returns, self.policy_of(response.strategy))

    def mix(self, policies: Sequence[np.ndarray], shares: Sequence[float] | np.ndarray) -> np.ndarray:
        """Return the policy that plays just as drawing one of these for each game does."""
        return self.policy_of(self.tree.mixed(map(self.strategy_of, policies), np.asarray(shares)))


@remember_last
def exact_game(game: Game, version: int | None, history: bool) -> ExactGame:
    """Return the game's `ExactGame`. The last one is reused, since making it takes far longer than a best response."""
    return ExactGame(game, version, history)
