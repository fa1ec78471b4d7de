"""Outcome accuracy: the agent plays itself twice, once with each seat starting, and that is set beside the truth."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ....engine.capabilities import HasOutcomes, HasSizes, OutcomeTest
from ....engine.game import Action, Game, State
from ...learning.metrics import Measurement
from .games import play_match
from .search import Searcher

_SMALLER_TESTS = 3
_SIZE_STEP = 4
_LEAST_TESTED_SIZE = 6


class MoveValue(NamedTuple):
    """A move, the state that it leads to, and what a search makes of that for the mover."""

    action: Action
    after: State
    value: float


def smaller_tests(game: Game, positions: int) -> dict[int, OutcomeTest]:
    """Give the tests of a few smaller sizes, such as 6, 10 and 14 nodes for a game of 18."""
    if not isinstance(game, HasSizes):
        return {}
    tests = {}
    for size in sorted(range(game.size - _SIZE_STEP, _LEAST_TESTED_SIZE - 1, -_SIZE_STEP)[:_SMALLER_TESTS]):
        smaller = game.smaller(size)
        if isinstance(smaller, HasOutcomes) and (test := smaller.outcome_test(positions)):
            tests[size] = test
    return tests


def starters_win(searcher: Searcher, starts: np.ndarray) -> list[tuple[bool, bool]]:
    """Tell whether each seat wins when it starts, for `starts` by position and starting seat."""
    values = play_match([searcher] * 2, starts.ravel()).reshape(-1, 2)
    return [(first > 0, second < 0) for first, second in values.tolist()]


def predict(searcher: Searcher, test: OutcomeTest, parallel: Callable[..., Iterable[Any]] = map) -> list[str]:
    """Predict each position's outcome. The two halves of the test may be played side by side."""
    halves = [starts for starts in np.array_split(test.starts, 2) if len(starts)]
    return [test.name(*wins) for half in parallel(partial(starters_win, searcher), halves) for wins in half]


def move_values(searcher: Searcher, state: State) -> list[MoveValue]:
    """Search on from each legal move of a state."""
    mover = state.to_move
    if mover is None:
        return []
    moves = []
    for action in state.legal_actions():
        after = state.copy()
        after.apply(action)
        if after.to_move is None:
            value = float(np.sign(after.returns()[mover]))
        else:
            next_movers = float(searcher.search(searcher.simulator.from_states([after])).best_value[0])
            value = next_movers if after.to_move == mover else -next_movers
        moves.append(MoveValue(action, after, value))
    return moves


def error_rate(truths: Sequence[str], predictions: Sequence[str]) -> Measurement:
    """Errors per 100 positions, with Wilson's interval."""
    errors = sum(truth != prediction for truth, prediction in zip(truths, predictions, strict=True))
    from scipy import stats  # slow to import, and every command imports this module

    low, high = stats.binomtest(errors, len(truths)).proportion_ci(method="wilson")
    return Measurement(value=100 * errors / len(truths), ci95=(100 * low, 100 * high))


def commonest_rate(test: OutcomeTest) -> Measurement:
    return error_rate(test.truths, [Counter(test.truths).most_common(1)[0][0]] * len(test.truths))


def confusions(simulations: int, truths: Sequence[str], predictions: Sequence[str]) -> list[dict[str, Any]]:
    """Count the positions for each pair of a truth and a prediction, as rows of the confusions table."""
    counts = Counter(zip(truths, predictions, strict=True))
    return [
        {"simulations": simulations, "truth": truth, "prediction": prediction, "positions": positions}
        for (truth, prediction), positions in sorted(counts.items())
    ]


def mistakes(simulations: int, truths: Sequence[str], predictions: Sequence[str]) -> list[dict[str, Any]]:
    """List the wrong predictions, as rows of the mistakes table. Positions count from 1."""
    return [
        {"simulations": simulations, "position": position, "truth": truth, "prediction": prediction}
        for position, (truth, prediction) in enumerate(zip(truths, predictions, strict=True), start=1)
        if truth != prediction
    ]
