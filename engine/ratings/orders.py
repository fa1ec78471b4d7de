"""Orders of the standings in which winning much from a weak entrant counts for less than it does in a rating."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..game import Game
from .estimate import Estimate
from .runoff import PairSums, runoff
from .standings import RankBy, Ranking, Standing, rank_sums, separation
from .sums import add_up
from .tally import Tally

DRAW_POINTS = 0.5


def rank_by(method: RankBy, game: Game, labels: Sequence[str], tallies: Sequence[Tally]) -> Ranking:
    """Rank a round robin. A knockout is seeded by matches, so that is the order which it gets here."""
    by_entrant, by_pair = add_up(game, tallies)
    ranking = rank_sums(game, labels, by_entrant, by_pair)
    if method == "rating":
        return ranking
    standings: list[Standing] = []
    for _, rows in itertools.groupby(ranking.standings, lambda row: row.group):
        group = _Group({labels.index(row.agent): row for row in rows}, by_pair, game.seats)
        standings += group.by_runoff() if method == "runoff" else group.by_matches()
    return ranking.model_copy(update={"standings": standings, "ranked_by": method})


class _Group:
    """A group has the rows of entrants that are linked by games, by their numbers."""

    def __init__(self, rows: Mapping[int, Standing], by_pair: PairSums, seats: int) -> None:
        self._rows = rows
        self._by_pair = {pair: summed for pair, summed in by_pair.items() if pair[0] in rows}
        self._places = runoff(sorted(rows), self._by_pair)
        longest_tables = [summed.longest_table for summed in self._by_pair.values()]
        self._deals = max(longest_tables, default=0) // seats

    def by_runoff(self) -> list[Standing]:
        ranks = {entrant: place.rank for entrant, place in self._places.items()}
        return list(self._in_order(ranks, counts_own_match=False))

    def by_matches(self) -> list[Standing]:
        wins: Counter[int] = Counter()
        losses: Counter[int] = Counter()
        for (a, b), summed in self._by_pair.items():
            if summed.mean.excludes_zero:
                winner, loser = (a, b) if summed.mean.mean > 0 else (b, a)
                wins[winner] += 1
                losses[loser] += 1
        keys = {}
        for entrant, row in self._rows.items():
            row.wins = wins[entrant]
            row.losses = losses[entrant]
            row.draws = len(self._rows) - 1 - row.wins - row.losses
            row.points = row.wins + DRAW_POINTS * row.draws
            keys[entrant] = (-row.points, self._places[entrant].rank)
        ranks = {entrant: 1 + sum(other < key for other in keys.values()) for entrant, key in keys.items()}
        return list(self._in_order(ranks, counts_own_match=True))

    def _in_order(self, ranks: Mapping[int, int], *, counts_own_match: bool) -> Iterator[Standing]:
        order = sorted(ranks, key=lambda entrant: (ranks[entrant], entrant))
        for entrant, below in itertools.zip_longest(order, order[1:]):
            row = self._rows[entrant]
            row.rank = ranks[entrant]
            row.tied_with_next = below is not None
            row.deals_to_separate = None
            if below is not None and ranks[below] > row.rank:
                self._separate(row, self._gaps(entrant, below, counts_own_match))
            yield row

    def _gaps(self, entrant: int, below: int, counts_own_match: bool) -> list[Estimate]:
        """List the figures that could put one entrant above the next.

        One is the gap between their ratings when the first of them was dropped. In a ranking by matches, their own
        match is another.
        """
        ratings = max(self._places[entrant], self._places[below], key=lambda place: place.rank).ratings
        gaps = [ratings[entrant] - ratings[below]]
        own_match = self._by_pair.get((min(entrant, below), max(entrant, below)))
        if counts_own_match and own_match:
            gaps.append(own_match.mean)
        return gaps

    def _separate(self, row: Standing, gaps: Sequence[Estimate]) -> None:
        """Mark a row as tied with the next, unless one of these gaps is significant."""
        verdicts = [separation(gap, self._deals) for gap in gaps]
        row.tied_with_next = all(is_tied for is_tied, _ in verdicts)
        if row.tied_with_next:
            row.deals_to_separate = min((deals for _, deals in verdicts if deals), default=None)
