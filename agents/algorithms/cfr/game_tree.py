"""The one interface through which a game is solved and exploited, whatever the form of its tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import StatesProbabilities
from ....engine.errors import InputError, NoExactAnswerError
from ....engine.game import Game, State
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent
from .iterations import Tables

_UNREACHED_WEIGHT = 1e-15
"""Where no member of a mixture ever comes, they count by their shares alone."""


class Response(NamedTuple):
    """A best response to one strategy, for every seat."""

    exploitability: float
    returns: np.ndarray
    strategy: np.ndarray


class Iterations(ABC):
    """The updates of CFR on one tree."""

    cost: int
    """This is the work of one iteration, in cells of the tables."""
    samples: int
    """This is how many information sets one iteration updates."""
    least_stride = 10
    """Exploitability is checked after no fewer iterations than this."""

    @abstractmethod
    def first_strategy(self) -> np.ndarray: ...

    @abstractmethod
    def use(self, tables: Tables) -> None:
        """Take the tables that `run` will update."""

    @abstractmethod
    def run(self, first: int, last: int) -> None:
        """Run iterations first + 1 to last."""

    @abstractmethod
    def average_strategy(self) -> np.ndarray: ...

    @abstractmethod
    def exploitability(self) -> float:
        """Work out that of the average strategy."""

    def further_figures(self) -> dict[str, float]:
        return {}


class GameTree(ABC):
    """A strategy is an array of `shape`, with a cell for each action at each information set."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """Make a strategy in proportion to these weights. Where an information set has none, it is uniform."""

    @abstractmethod
    def own_reach(self, strategy: np.ndarray) -> np.ndarray:
        """For each cell, work out the chance that its player makes that move and all of their own before it."""

    def mixed(self, strategies: Iterable[np.ndarray], shares: np.ndarray) -> np.ndarray:
        """Give the strategy that plays just as drawing one of these for each game does, by Kuhn's theorem."""
        weights = np.zeros(self.shape)
        for strategy, share in zip(strategies, shares, strict=True):
            weights += share * (self.own_reach(strategy) + _UNREACHED_WEIGHT * strategy)
        return self.normalised(weights)

    @abstractmethod
    def returns(self, strategy: np.ndarray) -> np.ndarray:
        """Work out each seat's expected return."""

    @abstractmethod
    def best_response(self, strategy: np.ndarray) -> Response: ...

    @abstractmethod
    def iterations(self, algorithm: str, locks: Sequence[str], seed: int) -> Iterations: ...

    @abstractmethod
    def check_solver(self, algorithm: str, locks: Sequence[str]) -> None:
        """Raise InputError if the tree cannot be solved with these settings, or not in this machine's memory."""

    @abstractmethod
    def default_target(self) -> float:
        """Give the exploitability at which a solve stops unless it is told otherwise."""

    @abstractmethod
    def count_decisions(self) -> int:
        """Count the information sets."""

    @abstractmethod
    def decision_states(self) -> Iterator[tuple[State, dict[str, int]]]:
        """Give a state of each information set, with the place of each action's text in a flattened strategy."""

    @abstractmethod
    def stated_strategy(self, agent: Agent) -> np.ndarray:
        """Ask an agent for its probabilities at every decision."""

    @abstractmethod
    def agent(self) -> TrainedAgent:
        """Give the agent that plays from `weights`."""

    @abstractmethod
    def weights(self, strategy: np.ndarray) -> Tensors: ...


def stating_player(game: Game, agent: Agent) -> StatesProbabilities:
    player = agent.new_player(game)
    if not isinstance(player, StatesProbabilities):
        raise NoExactAnswerError(
            "it cannot state its probabilities; a bot needs a method action_probabilities(self, view)"
        )
    return player


def stated_chances(player: StatesProbabilities, view: Any, place_of: Callable[[str], int], where: str) -> np.ndarray:
    """For each legal action."""
    chances = np.zeros(len(view.legal_actions))
    try:
        for action, chance in player.action_probabilities(view).items():
            chances[place_of(str(action))] += float(chance)
        if not (abs(chances.sum() - 1) < 1e-6 and chances.min() >= 0):
            raise InputError(f"{chances.tolist()} are not probabilities that add up to 1")
    except NoExactAnswerError:
        raise
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"action_probabilities {where}: {cause}") from None
    return chances
