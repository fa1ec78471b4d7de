"""Who sits at which table."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

Table = tuple[int, ...]
"""An entrant for each slot."""

MAX_TABLES = 200
"""With more than two seats, larger fields play a balanced sample of their combinations."""


def plan_tables(identities: Sequence[str], seats: int, against: int | None = None) -> list[Table]:
    """The tables of a round robin, or each entrant alone among copies of `against`.

    Slots are sorted by identity, so neither labels nor the order of entry change any game.
    """
    field = sorted(range(len(identities)), key=identities.__getitem__)
    if against is not None:
        tables = [(entrant, *[against] * (seats - 1)) for entrant in field if entrant != against]
    else:
        copies, spare = divmod(seats, len(field))
        tables = [(*field * copies, *(field[i] for i in extra)) for extra in _combinations(len(field), spare)]
    return [tuple(sorted(table, key=field.index)) for table in tables]


def _combinations(size: int, chosen: int) -> list[tuple[int, ...]]:
    if chosen <= 2 or math.comb(size, chosen) <= MAX_TABLES:
        return list(itertools.combinations(range(size), chosen))
    return _balanced_sample(size, chosen)


def _balanced_sample(size: int, chosen: int) -> list[tuple[int, ...]]:
    """Combinations in which everyone sits equally often, and pairs meet about equally often.

    Each is a pattern turned through all positions of a circle. A pair meets once for each gap of its distance in a
    pattern, so patterns are picked to fill the distances that have come up least.
    """
    rng = np.random.default_rng(0)
    meetings = np.zeros(size)
    tables: set[tuple[int, ...]] = set()
    while len(tables) + size <= MAX_TABLES or not meetings[1:].all():
        patterns = np.array([rng.permutation(size)[:chosen] for _ in range(200)])
        gaps = [np.bincount(((p[:, None] - p) % size).ravel(), minlength=size) for p in patterns]
        for best in np.argsort([((meetings + gap)[1:] ** 2).sum() for gap in gaps], kind="stable"):
            turned = {tuple(sorted(((patterns[best] + turn) % size).tolist())) for turn in range(size)}
            if tables.isdisjoint(turned):
                tables |= turned
                meetings += gaps[best] * len(turned) / size
                break
    return sorted(tables)
