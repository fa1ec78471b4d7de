"""The interface of an estimator: it gives each game a score with the mean of its return, and less variance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from .agent import Agent
from .errors import InputError
from .game import Game, State
from .ratings.savings import EstimatorName
from .referee import Limits

_SCORE_STEP = 2.0**-32
"""Scores are multiples of this. It removes rounding errors, which would decide a match between two equal agents."""


class FinishedGame(NamedTuple):
    """A game between two seats that has just ended."""

    state: State
    seed: int
    deal: int
    slots: Sequence[int]
    """This is the slot of the agent in each seat."""
    drawn: Mapping[int, Mapping[str, float]]
    """For each move that the referee drew for a bot, by its place in the history, these are the actions' chances."""


class Scorer(ABC):
    """This scores the games of one table, on one thread."""

    known: Sequence[bool]
    """By slot, this tells whether the scorer follows the agent's probabilities for all of its hands."""

    @abstractmethod
    def first_seats_score(self, game: FinishedGame) -> float:
        """Score a game for the first seat."""

    def scores(self, game: FinishedGame) -> tuple[float, float]:
        """Give both seats' scores, which add up to zero."""
        score = round(self.first_seats_score(game) / _SCORE_STEP) * _SCORE_STEP
        return score, -score


class Estimator(ABC):
    """An estimator is a recipe for scorers. It holds nothing, so it can be sent to another process."""

    name: ClassVar[EstimatorName]
    version: ClassVar[int]
    """This is raised whenever the same games would get other scores, so that a league plays its tables again."""

    @property
    def identity(self) -> str:
        return f"{self.name}#v{self.version}"

    @abstractmethod
    def check(self, game: Game, agents: Mapping[str, Agent]) -> None:
        """Raise InputError if it cannot score this game between these agents, which are given by their labels."""

    @abstractmethod
    def knows(self, game: Game, agent: Agent) -> bool:
        """Tell whether its scorers follow this agent's probabilities for all of its hands."""

    @abstractmethod
    def new_scorer(self, game: Game, agents: Sequence[Agent], limits: Limits) -> Scorer:
        """Make a scorer for one table, whose agents are listed by slot."""

    @abstractmethod
    def warm_up(self, game: Game, agents: Sequence[Agent]) -> None:
        """Compile what scoring will need."""

    @abstractmethod
    def game_cost(self, game: Game) -> float:
        """Guess the seconds that scoring a game takes. Only the size of chunks and estimates of time depend on it."""


def broke_its_word(agent: Agent, deal: int, what: str) -> InputError:
    """Make the error for an agent that did not play by the probabilities which a scorer relies on."""
    return InputError(
        f"{agent.identity} {what} in deal {deal}, so its stated probabilities would bias the estimate;"
        " use --estimator plain"
    )
