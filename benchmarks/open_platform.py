"""CFR on OpenSpiel's games."""

import itertools

import numpy as np
import pyspiel

from sparring.engine import make_game

from .cfr import started_solver
from .measure import race, rate, show


def liars_dice() -> None:
    """CFR+ iterations against OpenSpiel's C++ solver. Ten of each must give the same exploitability."""
    game, peer_game, done = (
        make_game('openspiel(name="liars_dice")'),
        pyspiel.load_game("liars_dice"),
        itertools.count(10),
    )
    show("Flattening, once", 1 / rate(lambda: bool(game.flat_tree()), seconds=1e-4), " s")
    ours, theirs = started_solver(game, "cfr+")[0].updates, pyspiel.CFRPlusSolver(peer_game)
    ours.run(0, 10)
    for _ in range(10):
        theirs.evaluate_and_update_policy()
    assert np.isclose(ours.exploitability(), pyspiel.exploitability(peer_game, theirs.average_policy()), rtol=1e-3)

    def iterate() -> int:
        ours.run(number := next(done), number + 1)
        return 1

    race("Iterations", iterate, lambda: theirs.evaluate_and_update_policy() or 1, target=20, rounds=3)


BENCHMARKS = [liars_dice]
