"""The ranking of a field: means, pairs, ratings, Nash weights and cycles."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.sparse.csgraph import connected_components

from ..game import Game
from .cycles import find_cycles
from .estimate import BUCKETS, Estimate
from .fits import Pairs, elo, least_squares
from .nash import nash_weights

Interval = tuple[float, float]


@dataclass(frozen=True)
class Tally:
    """All that was played at one table."""

    games: np.ndarray
    """By bucket."""
    totals: dict[int, np.ndarray]
    """By entrant and bucket: the sum of returns, averaged over the entrant's seats where it has several."""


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

    @property
    def is_decided(self) -> bool:
        return self.ci95[0] > 0 or self.ci95[1] < 0


class Ranking(BaseModel):
    standings: list[Standing]
    pairs: list[Pair]
    cycles: list[list[str]]


def rank(game: Game, labels: Sequence[str], tallies: Sequence[Tally], against: int | None = None) -> Ranking:
    """Rank the entrants of these tables. `against` is the yardstick: it is rated zero and gets no row."""
    means, games = _means(tallies)
    pairs, pair_games = _pairs(tallies)
    size = len(labels)
    met = np.zeros((size, size), bool)
    for a, b in pairs:
        met[a, b] = True
    _, groups = connected_components(met, directed=False)
    ratings = least_squares(size, pairs, against)
    weights = _nash(size, pairs) if against is None else None
    elos = elo(size, pairs, pair_games) if game.win_lose else None

    standings: list[Standing] = []
    order = sorted(set(range(size)) - {against}, key=lambda e: (groups[e], -round(ratings[e].mean, 12), e))
    for group, members in enumerate(list(run) for _, run in itertools.groupby(order, key=lambda e: groups[e])):
        for place, (entrant, below) in enumerate(itertools.zip_longest(members, members[1:]), start=1):
            tied, needed = False, None
            if below is not None:
                deals = _deals(tallies, entrant, below) // game.seats
                tied, needed = _separation(ratings[entrant] - ratings[below], deals)
            row = Standing(
                agent=labels[entrant],
                rank=place,
                group=group,
                mean=means[entrant].mean,
                ci95=means[entrant].ci95,
                rating=ratings[entrant].mean,
                rating_ci95=ratings[entrant].ci95,
                nash_weight=None if weights is None else weights[entrant],
                games=games[entrant],
                tied_with_next=tied,
                deals_to_separate=needed,
            )
            if elos:
                row.elo, margin = elos[entrant]
                row.elo_ci95 = (row.elo - margin, row.elo + margin)
            standings.append(row)

    rows = []
    for (a, b), pair in pairs.items():
        count = pair_games[a, b]
        if a == against:
            a, b, pair = b, a, -pair
        winner = None if pair.is_zero else labels[a if pair.mean > 0 else b]
        details = game.pair_details(pair.mean, count)
        rows.append(
            Pair(a=labels[a], b=labels[b], mean=pair.mean, ci95=pair.ci95, games=count, winner=winner, **details)
        )
    cycles = [[labels[entrant] for entrant in cycle] for cycle in find_cycles(size, pairs)]
    return Ranking(standings=standings, pairs=rows, cycles=cycles)


def _means(tallies: Sequence[Tally]) -> tuple[dict[int, Estimate], dict[int, int]]:
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros((2, BUCKETS)))
    for tally in tallies:
        for entrant, totals in tally.totals.items():
            sums[entrant] += totals, tally.games
    return {e: Estimate.of_ratio(*both) for e, both in sums.items()}, {e: int(s[1].sum()) for e, s in sums.items()}


def _pairs(tallies: Sequence[Tally]) -> tuple[dict[tuple[int, int], Estimate], dict[tuple[int, int], int]]:
    """Half the difference of two entrants' returns at the tables they shared."""
    sums: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros((2, BUCKETS)))
    for tally in tallies:
        for a, b in itertools.combinations(sorted(tally.totals), 2):
            sums[a, b] += (tally.totals[a] - tally.totals[b]) / 2, tally.games
    return {p: Estimate.of_ratio(*sums[p]) for p in sorted(sums)}, {p: int(s[1].sum()) for p, s in sums.items()}


def _nash(size: int, pairs: Pairs) -> list[float] | None:
    if len(pairs) < size * (size - 1) // 2:
        return None
    means, errors = np.zeros((size, size)), np.zeros((size, size, BUCKETS))
    for (a, b), pair in pairs.items():
        means[a, b], means[b, a], errors[a, b], errors[b, a] = pair.mean, -pair.mean, pair.errors, -pair.errors
    return [float(weight) for weight in nash_weights(means, errors)]


def _deals(tallies: Sequence[Tally], *entrants: int) -> int:
    """The games at the best-played table of the less played entrant."""
    return min(max(int(tally.games.sum()) for tally in tallies if entrant in tally.totals) for entrant in entrants)


def _separation(gap: Estimate, deals: int) -> tuple[bool, int | None]:
    """Whether a gap is within noise, and then the extra deals at which its interval would just leave zero."""
    if gap.p_value <= 0.05:
        return False, None
    if gap.is_zero:
        return True, None
    needed = deals * ((gap.margin / gap.mean) ** 2 - 1)
    return True, int(float(f"{min(max(needed, 1), 1e18):.2g}"))
