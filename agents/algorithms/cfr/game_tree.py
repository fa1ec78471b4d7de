"""The one interface through which a game is solved and exploited, whatever the form of its tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import StatesProbabilities
from ....engine.errors import InputError, NoExactAnswerError
from ....engine.game import Game, State
from ....engine.trees.flat_tree import MAX_STATES
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent
from .iterations import Iterations, Options
from .walker import Threads

MAX_ASKED_DECISIONS = MAX_STATES
"""An agent is asked at each information set in turn, so a public tree has the same limit as a flat one."""
_Stated = TypeVar("_Stated")
_Key = TypeVar("_Key")
_TOLERANCE = 1e-6
_UNREACHED_WEIGHT = 1e-15
"""At a decision that no member of a mixture ever reaches, this makes them count by their shares alone."""


class Response(NamedTuple):
    """The best response to one strategy, in every seat."""

    exploitability: float
    returns: np.ndarray
    """This is what the response wins in each seat, while the other seats follow the strategy."""
    strategy: np.ndarray
    """This is the response's own pure strategy, laid out like the one that it answers. It is empty unless asked for."""


def exploitability_of(response_returns: np.ndarray, own_returns: np.ndarray | float = 0.0) -> float:
    """Return what a best response gains over a strategy's own returns, as a mean over the seats.

    In a zero-sum game the strategy's own returns cancel, so they may be left out.
    """
    return max(0.0, float(np.mean(response_returns - own_returns)))


class Solvable(ABC, Generic[_Stated]):
    """A game's tree, which can be solved, and in which an agent can be exploited exactly."""

    default_algorithm: ClassVar[str | None] = None
    """A form may name the algorithm that suits it better than the solver's own default."""

    @abstractmethod
    def iterations(self, options: Options, seed: int, threads: Threads) -> Iterations:
        """Make the empty tables of a solve, ready to iterate."""

    @abstractmethod
    def check_solver(self, options: Options) -> None:
        """Raise InputError if the tree cannot be solved with these options, or not in this machine's memory."""

    @abstractmethod
    def default_target(self) -> float:
        """Return the exploitability at which a solve stops unless it is told otherwise."""

    @abstractmethod
    def count_decisions(self) -> int:
        """Count the information sets."""

    @abstractmethod
    def agent(self, locks: tuple[str, ...] = ()) -> TrainedAgent:
        """Return the agent that plays from the weights of a solve or of a best response."""

    @abstractmethod
    def stated_strategy(self, agent: Agent) -> _Stated:
        """Ask an agent for its probabilities at every decision."""

    @abstractmethod
    def respond_to(self, stated: _Stated) -> tuple[Response, Tensors]:
        """Find the best response to what an agent has stated, and the weights from which `agent` plays it."""


class GameTree(Solvable[np.ndarray]):
    """A tree whose strategy is an array of `shape`, with a cell for each action at each information set."""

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
        """Return the strategy that plays just as drawing one of these for each game does, by Kuhn's theorem."""
        weights = np.zeros(self.shape)
        for strategy, share in zip(strategies, shares, strict=True):
            weights += share * (self.own_reach(strategy) + _UNREACHED_WEIGHT * strategy)
        return self.normalised(weights)

    @abstractmethod
    def returns(self, strategy: np.ndarray) -> np.ndarray:
        """Work out each seat's expected return."""

    @abstractmethod
    def best_response(self, strategy: np.ndarray) -> Response:
        """Work out the best response to a strategy, and with it the strategy's exploitability."""

    def respond_to(self, stated: np.ndarray) -> tuple[Response, Tensors]:
        response = self.best_response(stated)
        return response, self.weights(response.strategy)

    @abstractmethod
    def decision_states(self) -> Iterator[tuple[State, dict[str, int]]]:
        """Yield a state of each information set, with each action's place in a flattened strategy, by its text."""

    @abstractmethod
    def weights(self, strategy: np.ndarray) -> Tensors:
        """Convert a strategy into the weights from which `agent` plays it."""


def refuse_postflop_options(options: Options) -> None:
    """Raise InputError if a setting that only post-flop solves have is not at its default."""
    if options.bits != Options().bits or not options.merge_suits:
        raise InputError("bits and merge_suits are settings for postflop; other games are solved in 64 bits")


def stating_player(game: Game, agent: Agent) -> StatesProbabilities:
    """Return an agent's player, or raise NoExactAnswerError if that cannot state its probabilities."""
    player = agent.new_player(game)
    if not isinstance(player, StatesProbabilities):
        raise NoExactAnswerError(
            "it cannot state its probabilities; a bot needs a method action_probabilities(self, view)"
        )
    return player


def checked_chances(
    player: StatesProbabilities, view: Any, key_of: Callable[[str], _Key], where: str
) -> dict[_Key, float]:
    """Ask a player for its probabilities, and add up those of the actions that `key_of` gives the same key.

    Whatever goes wrong becomes an InputError, which names the decision by `where`.
    """
    chances: dict[_Key, float] = {}
    try:
        for action, chance in player.action_probabilities(view).items():
            key = key_of(str(action))
            chances[key] = chances.get(key, 0.0) + float(chance)
        adds_up = abs(sum(chances.values()) - 1) < _TOLERANCE  # false for NaN too
        if not adds_up or min(chances.values()) < 0:
            raise InputError(f"{list(chances.values())} are not probabilities that add up to 1")
    except NoExactAnswerError:
        raise
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"action_probabilities {where}: {cause}") from None
    return chances


def stated_chances(player: StatesProbabilities, view: Any, place_of: Callable[[str], int], where: str) -> np.ndarray:
    """Ask a player for the probability of each legal action. `place_of` gives an action's place among those."""
    chances = np.zeros(len(view.legal_actions))
    for place, chance in checked_chances(player, view, place_of, where).items():
        chances[place] = chance
    return chances
