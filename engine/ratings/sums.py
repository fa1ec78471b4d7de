"""The games of each entrant and of each pair, added up over their tables."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..game import Game
from .estimate import BUCKETS, Estimate
from .tally import Tally

_Key = TypeVar("_Key", int, tuple[int, int])


class Table(NamedTuple):
    """This is a table's tally, with the figures that each of its entrants and pairs needs from it."""

    tally: Tally
    games: int
    slack: float
    evidence: int


class Sum(NamedTuple):
    """A sum has the games of one entrant, or of one pair, added up over its tables."""

    mean: Estimate
    tables: list[Table]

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
        """The number of games at the table that has played the most."""
        return max(table.games for table in self.tables)


def _sums(tables_of: Mapping[_Key, list[Table]], share: Callable[[_Key, Tally], np.ndarray]) -> dict[_Key, Sum]:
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
    return {key: Sum(mean, tables_of[key]) for key, mean in zip(keys, means, strict=True)}


def add_up(game: Game, tallies: Sequence[Tally]) -> tuple[dict[int, Sum], dict[tuple[int, int], Sum]]:
    """Sum each entrant's returns, and for each pair half the difference of theirs at the tables that they shared."""
    of_entrant: dict[int, list[Table]] = defaultdict(list)
    of_pair: dict[tuple[int, int], list[Table]] = defaultdict(list)
    for tally in tallies:
        table = Table(tally, int(tally.games.sum()), tally.slack(game), tally.evidence(game))
        for entrant in tally.totals:
            of_entrant[entrant].append(table)
        for pair in itertools.combinations(sorted(tally.totals), 2):
            of_pair[pair].append(table)
    by_entrant = _sums(of_entrant, lambda entrant, tally: tally.totals[entrant])
    return by_entrant, pair_sums(of_pair)


def pair_sums(tables_of: Mapping[tuple[int, int], list[Table]]) -> dict[tuple[int, int], Sum]:
    """Sum, for each pair, half the difference of their returns at its tables."""
    return _sums(tables_of, lambda pair, tally: (tally.totals[pair[0]] - tally.totals[pair[1]]) / 2)
