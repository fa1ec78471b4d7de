"""Judge the range network on hands that it never learnt from, beside the guess that all hands are equally likely.

    python -m benchmarks.judge_range_network HANDS.phhs [GAME AGENT]...

It takes the last fifth of the histories, and then each agent's games among its own copies.
"""

import sys
from pathlib import Path

import numpy as np

from sparring.engine import make_game
from sparring.engine.cards.equity_network import TIER_EDGES, TIERS
from sparring.engine.compiled.jit import kernel
from sparring.engine.files import TextFile
from sparring.engine.games.holdem.range_network import predict_tiers
from sparring.engine.ratings.estimate import BUCKETS, Estimate
from sparring.infra import load_agent

from .range_examples import examples_in, played_states, recorded_states

PLAYED_STATES = 20_000
STRONG_SHARE = 0.2
"""Calibration is of the chance that a hand is among this share of the strongest."""
CALIBRATION_BINS = 10
HANDS_LEFT = np.array([1326, 1176, 1128, 1081])
"""The board of each street leaves so many hands."""


@kernel
def _predict(states, places, seats, chances):
    for number in range(len(places)):
        predict_tiers(states[places[number]], seats[number], chances[number])


def mean_by_hand(values: np.ndarray, hands: np.ndarray) -> str:
    """Write a mean with its margin. The guesses within one hand are not independent, so they are one sample."""
    buckets = hands % BUCKETS
    mean = Estimate.of_ratio(np.bincount(buckets, values, BUCKETS), np.bincount(buckets, minlength=BUCKETS))
    return f"{mean.mean:.2f} ± {mean.margin:.2f}"


def calibration_error(chances: np.ndarray, happened: np.ndarray) -> float:
    """Return the mean gap in points between what was foretold and what happened, among guesses that were alike."""
    bins = np.minimum(chances * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(100 * np.abs(np.bincount(bins, chances - happened)).sum() / len(chances))


def judge(title: str, states: np.ndarray) -> None:
    """Print the network's log loss and calibration on these states."""
    examples = examples_in(states)
    chances = np.zeros((len(examples.tiers), TIERS), np.float32)
    _predict(states, examples.states, examples.seats, chances)
    hands = states["hand"][examples.states]
    uniform_loss = np.log(HANDS_LEFT[states["street"][examples.states]])
    gain = np.log(chances[np.arange(len(chances)), examples.tiers] / examples.shares)
    strong_tiers = TIER_EDGES.index(STRONG_SHARE) + 1
    is_strong = examples.tiers < strong_tiers
    own_error = calibration_error(chances[:, :strong_tiers].sum(axis=1), is_strong)
    uniform_error = calibration_error(np.full(len(chances), STRONG_SHARE), is_strong)
    print(f"{title}: {len(chances):,} guesses in {len(np.unique(hands)):,} hands")
    print(
        f"  Log loss in nats: {(uniform_loss - gain).mean():.2f}, and {uniform_loss.mean():.2f} for the uniform guess"
    )
    print(f"  Their difference: {mean_by_hand(gain, hands)}")
    print(f"  Calibration error in points: {own_error:.1f}, and {uniform_error:.1f} for the uniform guess")


def main(histories: str, *games_and_agents: str) -> None:
    _, held_out = recorded_states(TextFile.read(Path(histories)))
    judge("Held-out histories", held_out)
    for spec, agent in zip(games_and_agents[::2], games_and_agents[1::2], strict=True):
        game = make_game(spec)
        judge(f"{agent} in {spec}", played_states(game, [load_agent(game, agent)], PLAYED_STATES, seed=2027))


if __name__ == "__main__":
    main(*sys.argv[1:])
