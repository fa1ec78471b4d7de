"""Fit the range network: `python -m benchmarks.fit_range_network HANDS.phhs FILE.npy`. It takes about three minutes.

It learns from the first four fifths of the hand histories, and from the games of networks that it evolves without
ranges, heads-up and at eight seats. So it never sees a bot that agents are judged against.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
import torch

from sparring.agents.algorithms.evolution.network import Shape
from sparring.engine import make_game
from sparring.engine.files import TextFile
from sparring.engine.games.holdem.range_network import NETWORK

from .in_memory import steps_of
from .lookup_fitting import fit
from .range_examples import examples_in, played_states, recorded_states

TEACHER = "coevolution(scheme=challenge, encoding_version=3)"
TEACHER_EPOCHS = 3
TEACHER_SEEDS = (100, 101, 102)
MUTANTS = 40
MUTATION = 0.3
PLAYED_STATES = {"holdem": {2: 60_000, 3: 10_000}, "holdem(players=8)": {6: 20_000, 9: 30_000}}
"""The teachers of each game make so many decisions, at tables of these sizes."""
HISTORY_REPEATS = 2
"""A recorded hand counts so many times, as there are few of them."""


def cross_entropy(outputs, tiers):
    """Return the loss. The network's chances are its outputs' sigmoids over their sum."""
    return torch.nn.functional.cross_entropy(torch.nn.functional.logsigmoid(outputs), tiers, label_smoothing=0.02)


def teachers_of(spec: str, seed: int) -> list:
    """Evolve a champion, and return mutants of it. It plays each hand one way, so its own bets would tell too much."""
    game = make_game(spec)
    *_, last = itertools.islice(steps_of(game, TEACHER, seed), TEACHER_EPOCHS)
    champion = last.best.weights["champion"]
    scales = Shape.of(game, last.best.hidden, last.best.encoding_version).scales
    noise = np.random.default_rng(seed).standard_normal((MUTANTS, len(scales)), np.float32) * scales
    return [last.best.with_weights(game, {"champion": champion + np.float32(MUTATION) * row}) for row in noise]


def main(histories: str, target: str) -> None:
    training, _ = recorded_states(TextFile.read(Path(histories)))
    parts = [examples_in(training)] * HISTORY_REPEATS
    for spec, counts in PLAYED_STATES.items():
        teachers = [teacher for seed in TEACHER_SEEDS for teacher in teachers_of(spec, seed)]
        for seats, count in counts.items():
            game = make_game(f"holdem(players={seats})")
            parts.append(examples_in(played_states(game, teachers, count, seed=seats)))
    values = np.concatenate([part.values for part in parts])
    tiers = np.concatenate([part.tiers for part in parts])
    np.save(target, fit(NETWORK, values, tiers, cross_entropy, epochs=8, decay=0.1))


if __name__ == "__main__":
    main(*sys.argv[1:])
