"""Fit the weights of `expert`'s quick policy: `python -m benchmarks.fit_instinct`.

An evolution strategy. Each generation's candidates play the same deals against three copies of the current mean.
"""

import numpy as np

from sparring.agents.games.schafkopf.instinct import WEIGHTS, instinct_card
from sparring.engine import make_game
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.pointers import copy_record, scratch
from sparring.engine.compiled.rules import OVER
from sparring.engine.compiled.streams import STREAM, open_stream
from sparring.engine.games.schafkopf.rules import STATE, apply, deal, payoff

GENERATIONS, PAIRS, DEALS, NOISE = 120, 24, 5000, 0.25


@kernel
def mean_return(blank, own, others, seed, deals):
    state, stream, returns = scratch(1, STATE)[0], scratch(1, STREAM)[0], scratch(4, np.float64)
    total = 0.0
    for number in range(deals):
        copy_record(state, blank)
        open_stream(stream, seed, number, 0)
        deal(state, stream)
        while state.to_move != OVER:
            apply(state, float(instinct_card(state, own if state.to_move == number & 3 else others)))
        payoff(state, returns)
        total += returns[number & 3]
    return total / deals


if __name__ == "__main__":
    blank, rng, weights = make_game("schafkopf").blank_record(), np.random.default_rng(0), WEIGHTS.copy()
    for generation in range(GENERATIONS):
        steps = NOISE * rng.standard_normal((PAIRS, *weights.shape))
        gains = [
            np.subtract(*(mean_return(blank, weights + s, weights, generation, DEALS) for s in (step, -step)))
            for step in steps
        ]
        weights += (1 - 0.8 * generation / GENERATIONS) * 2 * np.tensordot(gains / np.std(gains), steps, 1) / PAIRS
    print(f"{mean_return(blank, weights, WEIGHTS, GENERATIONS, 400_000):+.2f} cents a game from the present weights")
    print(np.round(10 * weights).astype(int).tolist())
