"""The ranking of a field: means, pairs, ratings, Nash weights and cycles."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.sparse.csgraph import connected_components

from ..game import Game
from .cycles import find_cycles
from .estimate import BUCKETS, Estimate
from .fits import Pairs, elo, least_squares
from .nash import nash_weights
from .tally import Tally

Interval = tuple[float, float]
_Key = TypeVar("_Key", int, tuple[int, int])

_ROUNDING = 1e-10
"""Ratings that differ by less than this share of the largest one are equal."""


class Standing(BaseModel):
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
    """About how many more deals would tell it from the next rank, if the gap is real."""
    elo: float | None = None
    elo_ci95: Interval | None = None
    faults: int = 0
    peeks: bool = False
    identity: str = ""
    distinct_games: int | None = None
    """How many of its games differ from each other. It is None in a game with chance, and for too many to count."""


class Pair(BaseModel):
    """`a` against `b`. A game may add figures of its own."""

    model_config = ConfigDict(extra="allow")
    a: str
    b: str
    mean: float
    ci95: Interval
    games: int
    winner: str | None
    """Who won more in these games, significantly or not."""
    distinct_games: int | None = None

    @property
    def is_decided(self) -> bool:
        return self.ci95[0] > 0 or self.ci95[1] < 0


class Ranking(BaseModel):
    standings: list[Standing]
    pairs: list[Pair]
    cycles: list[list[str]]
    ranked_by: Literal["rating", "return"] = "rating"
    """Where a game is not zero-sum, an entrant's rating is its own mean return."""


class _Table(NamedTuple):
    """A tally, with the figures that each of its entrants and pairs needs from it."""

    tally: Tally
    games: int
    slack: float
    evidence: int


class _Sum(NamedTuple):
    """The games of one entrant, or of one pair, added up over its tables."""

    mean: Estimate
    tables: list[_Table]

    @property
    def games(self) -> int:
        return sum(table.games for table in self.tables)

    @property
    def evidence(self) -> int:
        return sum(table.evidence for table in self.tables)

    @property
    def distinct_games(self) -> int | None:
        """The number of distinct games, or None if any table's is unknown."""
        counts = [table.tally.distinct_games for table in self.tables]
        return None if None in counts else sum(filter(None, counts))

    @property
    def longest_table(self) -> int:
        """The games at its best-played table."""
        return max(table.games for table in self.tables)


def _sums(tables_of: Mapping[_Key, list[_Table]], share: Callable[[_Key, Tally], np.ndarray]) -> dict[_Key, _Sum]:
    """Add up each key's `share` of the totals at its tables. The keys come out in order."""
    keys = sorted(tables_of)
    totals = np.zeros((len(keys), BUCKETS))
    counts = np.zeros((len(keys), BUCKETS))
    slacks = []
    for key, its_totals, its_counts in zip(keys, totals, counts, strict=True):
        total_slack = 0.0
        games = 0
        for table in tables_of[key]:
            its_totals += share(key, table.tally)
            its_counts += table.tally.games
            total_slack += table.slack * table.games
            games += table.games
        slacks.append(total_slack / games)
    means = Estimate.of_ratios(totals, counts, slacks)
    return {key: _Sum(mean, tables_of[key]) for key, mean in zip(keys, means, strict=True)}


def _add_up(game: Game, tallies: Sequence[Tally]) -> tuple[dict[int, _Sum], dict[tuple[int, int], _Sum]]:
    """Sum each entrant's returns, and for each pair half the difference of theirs at the tables that they shared."""
    of_entrant: dict[int, list[_Table]] = defaultdict(list)
    of_pair: dict[tuple[int, int], list[_Table]] = defaultdict(list)
    for tally in tallies:
        table = _Table(tally, int(tally.games.sum()), tally.slack(game), tally.evidence(game))
        for entrant in tally.totals:
            of_entrant[entrant].append(table)
        for pair in itertools.combinations(sorted(tally.totals), 2):
            of_pair[pair].append(table)
    by_entrant = _sums(of_entrant, lambda entrant, tally: tally.totals[entrant])
    by_pair = _sums(of_pair, lambda pair, tally: (tally.totals[pair[0]] - tally.totals[pair[1]]) / 2)
    return by_entrant, by_pair


def rank(game: Game, labels: Sequence[str], tallies: Sequence[Tally], against: int | None = None) -> Ranking:
    """Rank the entrants of these tables. `against` is the yardstick, which gets no row.

    Ratings, Nash weights and cycles all compare an entrant with those beside it. Where a game is not zero-sum that
    says nothing about how well it does, so entrants are ranked by their own returns instead.
    """
    by_entrant, by_pair = _add_up(game, tallies)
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
    by_entrant, by_pair = _add_up(game, tallies)
    return _standings(game, labels, by_entrant, by_pair, against=None)


def _standings(
    game: Game,
    labels: Sequence[str],
    by_entrant: Mapping[int, _Sum],
    by_pair: Mapping[tuple[int, int], _Sum],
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
        ranks = _ranks(members, ratings)
        for entrant, below in itertools.zip_longest(ranks, list(ranks)[1:]):
            tied, needed = False, None
            if below is not None and ranks[below] == ranks[entrant]:
                tied = True
            elif below is not None:
                deals = min(by_entrant[entrant].longest_table, by_entrant[below].longest_table) // game.seats
                tied, needed = _separation(ratings[entrant] - ratings[below], deals)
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
    return [[e for e in range(size) if groups[e] == group and e != against] for group in range(count)]


def _ranks(members: Sequence[int], ratings: Sequence[Estimate]) -> dict[int, int]:
    """Give each member its rank, best first. Equal ratings share a rank, as in 1, 2, 2, 4."""
    values = np.array([ratings[entrant].mean for entrant in members])
    rounding = max(_ROUNDING * np.abs(values).max(), 1e-12)
    ranks = [1 + int((values > value + rounding).sum()) for value in values]
    return {entrant: place for place, entrant in sorted(zip(ranks, members, strict=True))}


def _pair_row(game: Game, labels: Sequence[str], pair: tuple[int, int], summed: _Sum, against: int | None) -> Pair:
    a, b = pair
    mean = summed.mean
    if a == against:
        a, b, mean = b, a, -mean
    return Pair(
        a=labels[a],
        b=labels[b],
        mean=mean.mean,
        ci95=mean.ci95,
        games=summed.games,
        distinct_games=summed.distinct_games,
        winner=None if mean.is_zero else labels[a if mean.mean > 0 else b],
        **game.pair_details(mean.mean, summed.games),
    )


def _elo(size: int, pairs: Pairs, by_pair: Mapping[tuple[int, int], _Sum]) -> list[tuple[float, float]]:
    """Elo's own prior already widens the interval of a clean sweep, so it needs the evidence but no slack."""
    without_slack = {pair: replace(mean, slack=0.0) for pair, mean in pairs.items()}
    return elo(size, without_slack, {pair: summed.evidence for pair, summed in by_pair.items()})


def _nash(size: int, pairs: Pairs) -> list[float] | None:
    if len(pairs) < size * (size - 1) // 2:
        return None
    means, errors = np.zeros((size, size)), np.zeros((size, size, BUCKETS))
    slacks = np.zeros((size, size))
    for (a, b), pair in pairs.items():
        slacks[a, b] = pair.slack
        means[a, b], means[b, a], errors[a, b], errors[b, a] = pair.mean, -pair.mean, pair.errors, -pair.errors
    return [float(weight) for weight in nash_weights(means, errors, slacks)]


def _separation(gap: Estimate, deals: int) -> tuple[bool, int | None]:
    """Whether a gap is within noise, and then the extra deals at which its interval would just leave zero."""
    if gap.p_value <= 0.05:
        return False, None
    if gap.is_zero or gap.slack >= abs(gap.mean):
        return True, None
    needed = deals * ((gap.margin / gap.mean) ** 2 - 1)
    return True, int(float(f"{min(max(needed, 1), 1e18):.2g}"))
