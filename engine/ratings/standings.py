"""The ranking of a field: means, pairs, ratings, Nash weights and cycles."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse.csgraph import connected_components

from ..game import Game
from .cycles import find_cycles
from .estimate import BUCKETS, LEVEL, ROUNDING_ERROR, Estimate
from .fits import Pairs, elo, least_squares
from .nash import nash_weights
from .savings import Estimation
from .sums import Sum, add_up
from .tally import Tally

Interval = tuple[float, float]
RankBy = Literal["rating", "runoff", "matches", "knockout"]

_ROUNDING = 1e-10
"""Ratings that differ by less than this share of the largest one are equal."""
_MOST_DEALS = 1e18


class Standing(BaseModel):
    """A standing is one entrant's row of a ranking."""

    agent: str
    rank: int
    group: int
    """Entrants with no chain of games between them are in different groups, and are not ranked against each other."""
    mean: float
    ci95: Interval
    rating: float
    rating_ci95: Interval
    nash_weight: float | None
    games: int
    tied_with_next: bool
    deals_to_separate: int | None
    """This is about how many more deals would tell it from the next rank, if the gap is real."""
    elo: float | None = None
    elo_ci95: Interval | None = None
    faults: int = 0
    peeks: bool = False
    identity: str = ""
    distinct_games: int | None = None
    """This counts its distinct games. It is None in a game with chance, or with too many to count."""
    wins: int | None = None
    draws: int | None = None
    losses: int | None = None
    points: float | None = None
    """These four are its record in a ranking by matches, where a win is a point and a draw half of one."""


class Pair(BaseModel):
    """A pair is the result of `a` against `b`. A game may add figures of its own."""

    model_config = ConfigDict(extra="allow")
    a: str
    b: str
    mean: float
    ci95: Interval
    games: int
    winner: str | None
    """The winner is whoever won more in these games, significantly or not."""
    distinct_games: int | None = None

    @property
    def is_decided(self) -> bool:
        return self.ci95[0] > 0 or self.ci95[1] < 0


class Tie(BaseModel):
    """A tie is one pairing of a knockout. `a` has the better seed, and `b` is None where `a` has a bye."""

    round: int
    a: str
    a_seed: int
    b: str | None = None
    b_seed: int | None = None
    mean: float | None = None
    ci95: Interval | None = None
    games: int = 0
    winner: str
    decided: bool = False
    """This tells whether the games told the two apart. If not, the better seed went through."""


class Ranking(Estimation):
    """A ranking has all that a tournament or a league found out about its entrants."""

    standings: list[Standing]
    pairs: list[Pair]
    cycles: list[list[str]]
    ranked_by: Literal[RankBy, "return"] = "rating"
    """Where a game is not zero-sum, an entrant's rating is its own mean return."""
    bracket: list[Tie] = Field([])


def rank(game: Game, labels: Sequence[str], tallies: Sequence[Tally], against: int | None = None) -> Ranking:
    """Rank the entrants of these tables. `against` is the yardstick, which gets no row.

    Ratings, Nash weights and cycles all compare an entrant with those beside it. Where a game is not zero-sum that
    says nothing about how well it does, so entrants are ranked by their own returns instead.
    """
    by_entrant, by_pair = add_up(game, tallies)
    return rank_sums(game, labels, by_entrant, by_pair, against)


def rank_sums(
    game: Game,
    labels: Sequence[str],
    by_entrant: Mapping[int, Sum],
    by_pair: Mapping[tuple[int, int], Sum],
    against: int | None = None,
) -> Ranking:
    """Give what `rank` does, from tables that are added up already."""
    pairs = {pair: summed.mean for pair, summed in by_pair.items()}
    cycles = find_cycles(len(labels), pairs) if game.zero_sum else []
    return Ranking(
        standings=_standings(game, labels, by_entrant, by_pair, against),
        pairs=[_pair_row(game, labels, pair, summed, against) for pair, summed in by_pair.items()],
        cycles=[[labels[entrant] for entrant in cycle] for cycle in cycles],
        ranked_by="rating" if game.zero_sum else "return",
    )


def standings_of(game: Game, labels: Sequence[str], tallies: Sequence[Tally]) -> list[Standing]:
    """Give the standings of `rank` alone. In a large field, its pairs and cycles take longer than they do."""
    by_entrant, by_pair = add_up(game, tallies)
    return _standings(game, labels, by_entrant, by_pair, against=None)


def pairs_of(game: Game, labels: Sequence[str], tallies: Sequence[Tally]) -> list[Pair]:
    """Give the pairs of `rank` alone. Among close entrants, its Nash weights take far longer than they do."""
    _, by_pair = add_up(game, tallies)
    return [_pair_row(game, labels, pair, summed, against=None) for pair, summed in by_pair.items()]


def _standings(
    game: Game,
    labels: Sequence[str],
    by_entrant: Mapping[int, Sum],
    by_pair: Mapping[tuple[int, int], Sum],
    against: int | None,
) -> list[Standing]:
    size = len(labels)
    means = [by_entrant[entrant].mean for entrant in range(size)]
    pairs = {pair: summed.mean for pair, summed in by_pair.items()}
    ratings = least_squares(size, pairs, against) if game.zero_sum else means
    weights = _nash(size, pairs) if game.zero_sum and against is None else None
    elos = _elo(size, pairs, by_pair) if game.zero_sum and game.win_lose else None

    standings = []
    for group, members in enumerate(_groups(size, pairs, against)):
        ranks = ranks_of(members, ratings)
        for entrant, below in itertools.zip_longest(ranks, list(ranks)[1:]):
            tied = False
            needed = None
            if below is not None and ranks[below] == ranks[entrant]:
                tied = True
            elif below is not None:
                deals = min(by_entrant[entrant].longest_table, by_entrant[below].longest_table) // game.seats
                tied, needed = separation(ratings[entrant] - ratings[below], deals)
            row = Standing(
                agent=labels[entrant],
                rank=ranks[entrant],
                group=group,
                mean=means[entrant].mean,
                ci95=means[entrant].ci95,
                rating=ratings[entrant].mean,
                rating_ci95=ratings[entrant].ci95,
                nash_weight=None if weights is None else weights[entrant],
                games=by_entrant[entrant].games,
                distinct_games=by_entrant[entrant].distinct_games,
                tied_with_next=tied,
                deals_to_separate=needed,
            )
            if elos:
                row.elo, margin = elos[entrant]
                row.elo_ci95 = (row.elo - margin, row.elo + margin)
            standings.append(row)
    return standings


def _groups(size: int, pairs: Pairs, against: int | None) -> list[list[int]]:
    """Split the entrants into groups that are each linked by chains of games."""
    met = np.zeros((size, size), bool)
    for a, b in pairs:
        met[a, b] = True
    count, groups = connected_components(met, directed=False)
    entrants = [entrant for entrant in range(size) if entrant != against]
    return [[entrant for entrant in entrants if groups[entrant] == group] for group in range(count)]


def ranks_of(members: Sequence[int], ratings: Sequence[Estimate]) -> dict[int, int]:
    """Give each member its rank, best first. Equal ratings share a rank, as in 1, 2, 2, 4."""
    values = np.array([ratings[entrant].mean for entrant in members])
    rounding = max(_ROUNDING * np.abs(values).max(), ROUNDING_ERROR)
    ranks = [1 + int((values > value + rounding).sum()) for value in values]
    return {entrant: place for place, entrant in sorted(zip(ranks, members, strict=True))}


def _pair_row(game: Game, labels: Sequence[str], pair: tuple[int, int], summed: Sum, against: int | None) -> Pair:
    a, b = pair
    mean = summed.mean
    if a == against:  # the yardstick comes second
        a, b = b, a
        mean = -mean
    leader = a if mean.mean > 0 else b
    return Pair(
        a=labels[a],
        b=labels[b],
        mean=mean.mean,
        ci95=mean.ci95,
        games=summed.games,
        distinct_games=summed.distinct_games,
        winner=None if mean.is_zero else labels[leader],
        **game.pair_details(mean.mean, summed.games),
    )


def _elo(size: int, pairs: Pairs, by_pair: Mapping[tuple[int, int], Sum]) -> list[tuple[float, float]]:
    """Elo's own prior already widens the interval of a clean sweep, so it needs the evidence but no slack."""
    without_slack = {pair: replace(mean, slack=0.0) for pair, mean in pairs.items()}
    return elo(size, without_slack, {pair: summed.evidence for pair, summed in by_pair.items()})


def _nash(size: int, pairs: Pairs) -> list[float] | None:
    """Work out the Nash weights, which need a result for every pair."""
    if len(pairs) < size * (size - 1) // 2:
        return None
    means = np.zeros((size, size))
    errors = np.zeros((size, size, BUCKETS))
    slacks = np.zeros((size, size))
    for (a, b), pair in pairs.items():
        slacks[a, b] = pair.slack
        means[a, b] = pair.mean
        means[b, a] = -pair.mean
        errors[a, b] = pair.errors
        errors[b, a] = -pair.errors
    return [float(weight) for weight in nash_weights(means, errors, slacks)]


def separation(gap: Estimate, deals: int) -> tuple[bool, int | None]:
    """Tell whether a gap is within noise, and if so after how many more deals its interval would just leave zero."""
    if gap.p_value <= LEVEL:
        return False, None
    if gap.is_zero or gap.slack >= abs(gap.mean):
        return True, None
    needed = deals * ((gap.margin / gap.mean) ** 2 - 1)
    needed = min(max(needed, 1), _MOST_DEALS)
    return True, int(float(f"{needed:.2g}"))  # it is only a guess, so two digits are enough
