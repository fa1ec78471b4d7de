"""CFR on OpenSpiel's games, and PPO's environment."""

import itertools
import random

import numpy as np
import pyspiel
import rlcard

from sparring.agents.algorithms.cfr.flat_strategy import FlatCfr
from sparring.agents.algorithms.ppo.environment import Wave
from sparring.engine import make_game

from .measure import race, rate, show


def liars_dice() -> None:
    """CFR+ iterations against OpenSpiel's C++ solver. Ten of each must give the same exploitability."""
    game, peer_game, done = (
        make_game('openspiel(name="liars_dice")'),
        pyspiel.load_game("liars_dice"),
        itertools.count(10),
    )
    show("Flattening, once", 1 / rate(lambda: bool(game.flat_tree), seconds=1e-4), " s")
    ours, theirs = FlatCfr(algorithm="cfr+").learner(game, 0, None, None), pyspiel.CFRPlusSolver(peer_game)
    ours.iterate(0, 10)
    for _ in range(10):
        theirs.evaluate_and_update_policy()
    assert np.isclose(ours.exploitability(), pyspiel.exploitability(peer_game, theirs.average_policy()), rtol=1e-3)

    def iterate() -> int:
        ours.iterate(number := next(done), number + 1)
        return 1

    race("Iterations", iterate, lambda: theirs.evaluate_and_update_policy() or 1, target=20, rounds=3)


def ppo_steps() -> None:
    """Heads-up hold'em with random legal actions and every observation built, against RLCard's no-limit game."""
    game, rng, peer = make_game("holdem"), np.random.default_rng(1), rlcard.make("no-limit-holdem")

    def ours() -> int:
        wave, steps = Wave(game, np.zeros((1024, 2), np.int64), [], int(rng.integers(2**62))), 0
        while len(wave.games):
            steps += len(wave.games)
            wave.step(rng.integers(wave.decisions.counts))
        return steps

    def theirs() -> int:
        (state, _), steps = peer.reset(), 0
        while not peer.is_over():
            (state, _), steps = peer.step(random.choice(list(state["legal_actions"]))), steps + 1
        peer.get_payoffs()
        return steps

    race("Steps", ours, theirs, target=100)


BENCHMARKS = [liars_dice, ppo_steps]
