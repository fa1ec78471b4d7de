"""An instant runoff: the entrant with the worst rating is dropped, and the others are rated again without it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from .estimate import Estimate
from .fits import least_squares
from .standings import ranks_of
from .sums import Sum, pair_sums

PairSums = Mapping[tuple[int, int], Sum]


class Place(NamedTuple):
    """This is where the runoff puts one entrant."""

    rank: int
    ratings: Mapping[int, Estimate]
    """These are the ratings of all who were still in when this entrant was dropped."""


def runoff(members: Sequence[int], by_pair: PairSums) -> dict[int, Place]:
    """Give each member its place, best first. Those who are equally the worst are dropped together."""
    return dict(sorted(_dropped_in_turn(list(members), by_pair), key=lambda item: (item[1].rank, item[0])))


def _dropped_in_turn(left: list[int], by_pair: PairSums) -> Iterator[tuple[int, Place]]:
    worst: list[int] = []
    while left:
        by_pair = _without(by_pair, left, worst)
        ratings = _ratings(left, by_pair)
        ranks = ranks_of(range(len(left)), ratings)
        last_rank = max(ranks.values())
        worst = [left[number] for number, rank in ranks.items() if rank == last_rank]
        place = Place(last_rank, dict(zip(left, ratings, strict=True)))
        yield from ((entrant, place) for entrant in worst)
        left = [entrant for entrant in left if entrant not in worst]


def _ratings(left: Sequence[int], by_pair: PairSums) -> list[Estimate]:
    if not by_pair:
        return [Estimate.exactly(0.0)] * len(left)
    numbers = {entrant: number for number, entrant in enumerate(left)}
    return least_squares(len(left), {(numbers[a], numbers[b]): summed.mean for (a, b), summed in by_pair.items()})


def _without(by_pair: PairSums, left: Collection[int], dropped: Collection[int]) -> PairSums:
    """Keep the pairs that are left. With more than two seats, each also forgets the tables where the dropped sat.

    Otherwise what it won from them would still count. A pair that met at no other table keeps those.
    """
    still_in = set(left)
    kept = {pair: summed for pair, summed in by_pair.items() if still_in.issuperset(pair)}
    fewer_tables = {}
    for pair, summed in kept.items():
        tables = [table for table in summed.tables if table.tally.totals.keys().isdisjoint(dropped)]
        if 0 < len(tables) < len(summed.tables):
            fewer_tables[pair] = tables
    return kept | pair_sums(fewer_tables)
