"""CFR on OpenSpiel's games."""

import itertools

import numpy as np
import pyspiel

from sparring.engine import make_game

from .cfr import started_solver
from .measure import counted, race, rate, show

COMPARED_ITERATIONS = 10


def liars_dice() -> None:
    """CFR+ iterations against OpenSpiel's C++ solver. Ten of each must give the same exploitability."""
    game = make_game('openspiel(name="liars_dice")')
    peer_game = pyspiel.load_game("liars_dice")
    show("Flattening, once", 1 / rate(counted(game.flat_tree), seconds=1e-4), " s")
    solver, _ = started_solver(game, "cfr+")
    ours = solver.updates
    theirs = pyspiel.CFRPlusSolver(peer_game)
    ours.run(0, COMPARED_ITERATIONS)
    for _ in range(COMPARED_ITERATIONS):
        theirs.evaluate_and_update_policy()
    assert np.isclose(ours.exploitability(), pyspiel.exploitability(peer_game, theirs.average_policy()), rtol=1e-3)
    numbers = itertools.count(COMPARED_ITERATIONS)

    def iterate() -> int:
        number = next(numbers)
        ours.run(number, number + 1)
        return 1

    race("Iterations", iterate, counted(theirs.evaluate_and_update_policy), target=20, rounds=3)


BENCHMARKS = [liars_dice]
