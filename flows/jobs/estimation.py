"""What tournaments, leagues and gates share when they use an estimator: its setting, and its part of their reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from ...agents.estimators import make_estimator
from ...engine.agent import Agent
from ...engine.estimator import Estimator
from ...engine.game import Game
from ...engine.ratings.estimate import Estimate, bucket_sizes
from ...engine.ratings.savings import Estimation, EstimatorName, Knowledge, Saving
from .job import AS_PLAIN_NAME
from .tables_in_play import PlayedTable

EstimatorSetting = Annotated[EstimatorName, AS_PLAIN_NAME]


class ScoredTable(NamedTuple):
    """A table that was played, with the number of its deals."""

    labels: Sequence[str]
    """These name the agents, by slot."""
    played: PlayedTable
    deals: int


def checked_estimator(name: EstimatorName, game: Game, agents: Mapping[str, Agent]) -> Estimator | None:
    """Make an estimator, or raise InputError if it cannot score this game between these agents."""
    estimator = make_estimator(name)
    if estimator:
        estimator.check(game, agents)
    return estimator


def _saving(table: ScoredTable) -> Saving:
    """Compare the first slot's interval under the estimator with its plain one."""
    games = bucket_sizes(0, table.deals) * len(table.labels)
    estimate = Estimate.of_ratio(table.played.totals[0], games)
    plain = Estimate.of_ratio(table.played.plain_totals[0], games)
    return Saving.of(table.labels[0], table.labels[1], int(games.sum()), estimate, plain)


def estimation_of(
    estimator: Estimator | None, game: Game, agents: Mapping[str, Agent], tables: Iterable[ScoredTable]
) -> Estimation:
    """Compare an estimator with the plain one at each of these tables."""
    if estimator is None:
        return Estimation()
    savings = []
    probabilities: dict[str, Knowledge] = {}
    for table in tables:
        savings.append(_saving(table))
        for label, drawn_moves in zip(table.labels, table.played.drawn_moves, strict=True):
            if drawn_moves:
                probabilities[label] = "drawn"
            elif label not in probabilities:
                probabilities[label] = "known" if estimator.knows(game, agents[label]) else "unknown"
    saved = [saving.hands_saved for saving in savings if saving.hands_saved is not None]
    return Estimation(
        estimator=estimator.name,
        hands_saved=sum(saved) if saved else None,
        savings=savings,
        probabilities=probabilities,
    )


def saving_rows(estimation: Estimation) -> Iterator[dict[str, Any]]:
    return (saving.model_dump() | {"estimator": estimation.estimator} for saving in estimation.savings)
