"""Intervals that hold however often they are looked at, so that a match may stop as soon as one leaves zero."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..match import MATCH_DEALS
from .estimate import LEVEL, Estimate
from .tally import Tally

_TIGHTEST_AT = 1024
"""The intervals are closest to fixed ones after this many deals."""
_NORMAL_95 = 1.96


def widening(deals: int) -> float:
    """Return how many times wider than a fixed 95% interval one must be after so many deals.

    The bound is Robbins's normal mixture, with the variance estimated.
    """
    logarithm = -2 * math.log(LEVEL)
    information = deals * (logarithm + math.log(logarithm + 1)) / _TIGHTEST_AT
    return math.sqrt((1 + 1 / information) * math.log((information + 1) / LEVEL**2)) / _NORMAL_95


def looks(most_deals: int) -> Iterator[range]:
    """Give the deals to play before each look at a match. They double, so that looking costs little."""
    done = 0
    while done < most_deals:
        deals = range(done, min(most_deals, max(2 * done, MATCH_DEALS)))
        yield deals
        done = deals.stop


def widened(tally: Tally, deals: int) -> Tally:
    """Stretch the buckets' errors and keep the means, so that every interval made from them is anytime-valid."""
    expected = {entrant: totals.sum() / tally.games.sum() * tally.games for entrant, totals in tally.totals.items()}
    totals = {entrant: even + widening(deals) * (tally.totals[entrant] - even) for entrant, even in expected.items()}
    return replace(tally, totals=totals)


def is_decided(tally: Tally, deals: int) -> bool:
    """Tell whether every pair at a table is told apart."""
    totals: list[np.ndarray] = list(widened(tally, deals).totals.values())
    return all(Estimate.of_ratio(a - b, tally.games).p_value <= LEVEL for a, b in itertools.combinations(totals, 2))
