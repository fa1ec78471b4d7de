"""Outcome accuracy: the agent predicts a position's outcome by playing itself twice, once with each seat starting."""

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
    """Return the tests of a few smaller sizes, such as 6, 10 and 14 nodes for a game of 18."""
    if not isinstance(game, HasSizes):
        return {}
    tests = {}
    largest_first = range(game.size - _SIZE_STEP, _LEAST_TESTED_SIZE - 1, -_SIZE_STEP)
    for size in sorted(largest_first[:_SMALLER_TESTS]):
        smaller = game.smaller(size)
        test = smaller.outcome_test(positions) if isinstance(smaller, HasOutcomes) else None
        if test:
            tests[size] = test
    return tests


def starters_win(searcher: Searcher, starts: np.ndarray) -> list[tuple[bool, bool]]:
    """Tell for each position whether each seat wins when it starts. `starts` are states, as [position, seat]."""
    values = play_match([searcher] * 2, starts.ravel()).reshape(-1, 2)
    return [(first > 0, second < 0) for first, second in values.tolist()]


def predict(searcher: Searcher, test: OutcomeTest, parallel: Callable[..., Iterable[Any]] = map) -> list[str]:
    """Predict each position's outcome. The two halves of the test may be played side by side."""
    halves = [starts for starts in np.array_split(test.starts, 2) if len(starts)]
    played = parallel(partial(starters_win, searcher), halves)
    return [test.name(*wins) for half in played for wins in half]


def move_values(searcher: Searcher, state: State) -> list[MoveValue]:
    """Value each legal move of a state, by a search from the state that it leads to."""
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
            value_to_next_mover = float(searcher.search(searcher.simulator.from_states([after])).best_value[0])
            value = value_to_next_mover if after.to_move == mover else -value_to_next_mover
        moves.append(MoveValue(action, after, value))
    return moves


def error_rate(truths: Sequence[str], predictions: Sequence[str]) -> Measurement:
    """Return the errors per 100 positions, with Wilson's 95% interval."""
    from scipy import stats  # slow to import, and every command imports this module

    errors = sum(truth != prediction for truth, prediction in zip(truths, predictions, strict=True))
    low, high = stats.binomtest(errors, len(truths)).proportion_ci(method="wilson")
    return Measurement(value=100 * errors / len(truths), ci95=(100 * low, 100 * high))


def commonest_rate(test: OutcomeTest) -> Measurement:
    """Return the error rate of always predicting the test's commonest outcome."""
    commonest, _ = Counter(test.truths).most_common(1)[0]
    return error_rate(test.truths, [commonest] * len(test.truths))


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
