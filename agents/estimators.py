"""The estimators that a tournament, a league or a gate can choose, and the games that each of them scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..engine.agent import Agent
from ..engine.capabilities import IsPublicTree
from ..engine.errors import InputError
from ..engine.estimator import Estimator, Scorer
from ..engine.game import Game
from ..engine.games.holdem.game import Holdem
from ..engine.games.small_poker.games import SmallPoker
from ..engine.match import Match
from ..engine.ratings.savings import EstimatorName
from ..engine.referee import Limits
from .algorithms.tree_aivat import MAX_CELLS, TreeScorer, states_its_table
from .games.holdem.aivat.scorer import HoldemScorer, states_ranges_quickly
from .uniform import Random

_HOLDEM_GAME_SECONDS = 4e-3
_TREE_GAME_SECONDS = 100e-6
_CELL_SECONDS = 2e-9
"""These three are guesses of the time to score one game, from which a job plans its chunks."""


@dataclass(frozen=True)
class Aivat(Estimator):
    """The action-informed value assessment tool of Burch and others (2018)."""

    name: ClassVar[EstimatorName] = "aivat"
    version: ClassVar[int] = 1

    def check(self, game: Game, agents: Mapping[str, Agent]) -> None:
        is_one_hand = isinstance(game, Holdem) and game.seats == 2 and not game.freezeout
        if not (is_one_hand or isinstance(game, SmallPoker)):
            raise InputError(
                f"--estimator aivat cannot score {game.spec}. It is for single hands of holdem with two players, and"
                " for kuhn_poker, leduc_poker, one_card_poker, two_card_poker and river_poker"
            )
        cells = _cells(game)
        if cells > MAX_CELLS:
            raise InputError(
                f"--estimator aivat takes trees of up to {MAX_CELLS:,} nodes × hands, and {game.spec} has {cells:,};"
                " use fewer bet sizes or narrower ranges"
            )
        for label, agent in agents.items():
            if agent.peeks:
                raise InputError(f"{label} sees hidden cards, which would bias --estimator aivat; use the plain one")

    def knows(self, game: Game, agent: Agent) -> bool:
        return states_ranges_quickly(agent) if isinstance(game, Holdem) else states_its_table(game, agent)

    def new_scorer(self, game: Game, agents: Sequence[Agent], limits: Limits) -> Scorer:
        return HoldemScorer(game, agents) if isinstance(game, Holdem) else TreeScorer(game, agents, limits)

    def warm_up(self, game: Game, agents: Sequence[Agent]) -> None:
        """Score a deal between the first known agents. Any other may remember what it sees, so it is left alone."""
        known = [agent for agent in agents if self.knows(game, agent)]
        Match(game, [*known, Random(), Random()][:2], seed=0, estimator=self).play(0, 1)

    def game_cost(self, game: Game) -> float:
        if isinstance(game, Holdem):
            return _HOLDEM_GAME_SECONDS
        return _TREE_GAME_SECONDS + _CELL_SECONDS * _cells(game)


def _cells(game: Game) -> int:
    """Count a public tree's nodes × hands. A game without one has none."""
    if not isinstance(game, IsPublicTree):
        return 0
    nodes, hands = game.public_tree.shape
    return nodes * hands


def make_estimator(name: EstimatorName) -> Estimator | None:
    """Make the estimator of this name. The plain one is None, since it only adds up the returns."""
    return Aivat() if name == Aivat.name else None
