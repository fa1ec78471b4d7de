"""Who sits at which table."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

Table = tuple[int, ...]
"""A table has the number of an entrant for each slot."""

MAX_TABLES = 200
"""With more than two seats, larger fields play a balanced sample of their combinations."""
_PATTERN_TRIES = 200


def distinct_names(names: Sequence[str]) -> list[str]:
    """Tell copies of one agent apart by a letter in front, where a name plate cannot cut it off."""
    uses = Counter(names)
    letters = itertools.cycle(ascii_uppercase)
    return [f"{next(letters)}: {name}" if uses[name] > 1 else name for name in names]


def plan_tables(identities: Sequence[str], seats: int, against: int | None = None) -> list[Table]:
    """Plan the tables of a round robin, or seat each entrant alone among copies of `against`.

    Slots are sorted by identity, so neither labels nor the order of entry change any game.
    """
    field = sorted(range(len(identities)), key=identities.__getitem__)
    if against is not None:
        tables = [(entrant, *[against] * (seats - 1)) for entrant in field if entrant != against]
    else:
        copies, spare = divmod(seats, len(field))
        tables = [(*field * copies, *(field[i] for i in extra)) for extra in _combinations(len(field), spare)]
    return [tuple(sorted(table, key=field.index)) for table in tables]


def carry_tables(names: Sequence[str], seats: int, earlier: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Plan a league's next tables: the earlier ones whose entrants are all still in, and more only for newcomers."""
    names = sorted(names)
    tables = [tuple(table) for table in earlier if len(set(table).intersection(names)) == seats]
    if not tables:
        return [tuple(names[entrant] for entrant in table) for table in plan_tables(names, seats)]
    sittings = Counter(name for table in tables for name in table)
    newcomers = [name for name in names if name not in sittings]
    if seats == 2 or math.comb(len(names), seats) <= MAX_TABLES:
        return tables + [table for table in itertools.combinations(names, seats) if set(table).intersection(newcomers)]
    meetings = Counter(pair for table in tables for pair in itertools.permutations(table, 2))
    wanted = max(statistics.median(sittings.values()), (len(names) - 1) / (seats - 1))
    while newcomers:
        neediest = min(newcomers, key=sittings.__getitem__)
        if sittings[neediest] >= wanted:
            break
        table = [neediest]
        while len(table) < seats:  # add those who have met the others least, and then have sat least
            free = [name for name in names if name not in table]
            *_, chosen = min((sum(meetings[name, other] for other in table), sittings[name], name) for name in free)
            table.append(chosen)
        tables.append(tuple(sorted(table)))
        sittings.update(table)
        meetings.update(itertools.permutations(table, 2))
    return list(dict.fromkeys(tables))


def _combinations(size: int, chosen: int) -> list[tuple[int, ...]]:
    if chosen <= 2 or math.comb(size, chosen) <= MAX_TABLES:
        return list(itertools.combinations(range(size), chosen))
    return _balanced_sample(size, chosen)


def _balanced_sample(size: int, chosen: int) -> list[tuple[int, ...]]:
    """Pick combinations in which everyone sits equally often, and pairs meet about equally often.

    Each is a pattern turned through all positions of a circle. A pair meets once for each gap of its distance in a
    pattern, so patterns are picked to fill the distances that have come up least.
    """
    rng = np.random.default_rng(0)
    meetings = np.zeros(size)
    tables: set[tuple[int, ...]] = set()
    while len(tables) + size <= MAX_TABLES or not meetings[1:].all():
        patterns = np.array([rng.permutation(size)[:chosen] for _ in range(_PATTERN_TRIES)])
        gaps = [np.bincount(((p[:, None] - p) % size).ravel(), minlength=size) for p in patterns]
        for best in np.argsort([((meetings + gap)[1:] ** 2).sum() for gap in gaps], kind="stable"):
            turned = {tuple(sorted(((patterns[best] + turn) % size).tolist())) for turn in range(size)}
            if tables.isdisjoint(turned):
                tables |= turned
                meetings += gaps[best] * len(turned) / size
                break
    return sorted(tables)
