"""Outcome accuracy: the agent plays itself twice, once with each seat starting, and that is set beside the truth."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....engine.capabilities import OutcomeTest
from ...learning.metrics import Measurement
from .games import play_match
from .search import Searcher


def starters_win(searcher: Searcher, starts: np.ndarray) -> list[tuple[bool, bool]]:
    """Tell whether each seat wins when it starts, for `starts` by position and starting seat."""
    values = play_match([searcher] * 2, starts.ravel()).reshape(-1, 2)
    return [(first > 0, second < 0) for first, second in values.tolist()]


def error_rate(truths: Sequence[str], predictions: Sequence[str]) -> Measurement:
    """Errors per 100 positions, with Wilson's interval."""
    errors = sum(truth != prediction for truth, prediction in zip(truths, predictions, strict=True))
    from scipy import stats  # slow to import, and every command imports this module

    low, high = stats.binomtest(errors, len(truths)).proportion_ci(method="wilson")
    return Measurement(value=100 * errors / len(truths), ci95=(100 * low, 100 * high))


def commonest_rate(test: OutcomeTest) -> Measurement:
    return error_rate(test.truths, [Counter(test.truths).most_common(1)[0][0]] * len(test.truths))


def confusions(simulations: int, truths: Sequence[str], predictions: Sequence[str]) -> list[dict[str, Any]]:
    counts = Counter(zip(truths, predictions, strict=True))
    return [
        {"simulations": simulations, "truth": t, "prediction": p, "positions": n}
        for (t, p), n in sorted(counts.items())
    ]
