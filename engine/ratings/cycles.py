"""Cycles of wins, which no single rating can describe."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

from .estimate import Estimate, holm

MAX_CYCLES = 20


def find_cycles(size: int, pairs: Mapping[tuple[int, int], Estimate]) -> list[list[int]]:
    """Find cycles in which each entrant beats the next, and every win is significant after Holm's correction.

    These are all the triangles, and one shortest cycle for each tangle without a triangle. A cycle comes earlier the
    wider its narrowest win is.
    """
    margins = np.zeros((size, size))
    are_significant = holm([pair.p_value for pair in pairs.values()])
    for ((a, b), pair), is_significant in zip(pairs.items(), are_significant, strict=True):
        if is_significant:
            winner, loser = (a, b) if pair.mean > 0 else (b, a)
            margins[winner, loser] = abs(pair.mean)
    beats = margins > 0
    cycles = [
        [a, b, c]
        for a, b in np.argwhere(beats).tolist()
        for c in np.flatnonzero(beats[b] & beats[:, a]).tolist()
        if a < min(b, c)
    ]
    _, tangle = connected_components(beats, connection="strong")
    explained = {tangle[cycle[0]] for cycle in cycles}
    for number in np.flatnonzero(np.bincount(tangle) > 1):
        if number not in explained:
            cycles.append(_shortest_cycle(beats & (tangle == number)[:, None]))
    cycles.sort(key=lambda cycle: -margins[cycle, np.roll(cycle, -1)].min())
    return cycles[:MAX_CYCLES]


def _shortest_cycle(beats: np.ndarray) -> list[int]:
    steps, previous = shortest_path(beats, unweighted=True, return_predecessors=True)
    last, first = min(np.argwhere(beats).tolist(), key=lambda win: steps[win[1], win[0]])
    cycle = [last]
    while cycle[0] != first:
        cycle.insert(0, int(previous[first, cycle[0]]))
    start = cycle.index(min(cycle))
    return cycle[start:] + cycle[:start]
