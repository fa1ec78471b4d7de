"""Fit the weights of `expert`'s quick policy: `python -m benchmarks.fit_instinct`.

It uses an evolution strategy. A generation's candidates play the same deals against three copies of their mean.
"""

import numpy as np

from sparring.agents.games.schafkopf.instinct import WEIGHTS, instinct_card
from sparring.engine import make_game
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.pointers import copy_record, scratch
from sparring.engine.compiled.rules import OVER
from sparring.engine.compiled.streams import CARDS_LANE, STREAM, open_stream
from sparring.engine.games.schafkopf.rules import SEATS, STATE, apply, deal, payoff

GENERATIONS = 120
PAIRS = 24
"""A generation has so many pairs of candidates, which lie on opposite sides of the mean."""
DEALS = 5000
NOISE = 0.25
TEST_DEALS = 400_000


@kernel
def mean_return(blank, own, others, seed, deals):
    """Return what the weights `own` win against three seats with the weights `others`, from each seat in turn."""
    state = scratch(1, STATE)[0]
    stream = scratch(1, STREAM)[0]
    returns = scratch(SEATS, np.float64)
    total = 0.0
    for number in range(deals):
        copy_record(state, blank)
        seat = number % SEATS
        open_stream(stream, seed, number, CARDS_LANE)
        deal(state, stream)
        while state.to_move != OVER:
            apply(state, float(instinct_card(state, own if state.to_move == seat else others)))
        payoff(state, returns)
        total += returns[seat]
    return total / deals


def main() -> None:
    blank = make_game("schafkopf").blank_record()
    rng = np.random.default_rng(0)
    weights = WEIGHTS.copy()
    for generation in range(GENERATIONS):
        steps = NOISE * rng.standard_normal((PAIRS, *weights.shape))
        gains = np.zeros(PAIRS)
        for pair, step in enumerate(steps):
            forward = mean_return(blank, weights + step, weights, generation, DEALS)
            backward = mean_return(blank, weights - step, weights, generation, DEALS)
            gains[pair] = forward - backward
        learning_rate = 2 * (1 - 0.8 * generation / GENERATIONS)
        weights += learning_rate * np.tensordot(gains / gains.std(), steps, 1) / PAIRS
    won = mean_return(blank, weights, WEIGHTS, GENERATIONS, TEST_DEALS)
    print(f"{won:+.2f} cents a game from the present weights")
    print(np.round(10 * weights).astype(int).tolist())


if __name__ == "__main__":
    main()
