"""Many games at once: self-play, and matches."""

from collections.abc import Sequence

import numpy as np

from ....engine.env.simulator import Simulator
from ...learning.playing import MAX_PLAIN_DECISIONS, sample_actions
from .samples import Samples
from .search import Found, Searcher

TRUST_IN_LATER = 0.5
"""This is the weight of the next position's value in a position's target."""
NEARLY_BEST = 0.2
"""A move that is worse than the best by more than this was an experiment."""


def openings(simulator: Simulator, count: int, most_moves: int, rng: np.random.Generator) -> np.ndarray:
    """Deal games, and play up to `most_moves` random moves in each. A move that would end the game is taken back."""
    states = simulator.deal(count, rng)
    lengths = rng.integers(most_moves + 1, size=count) if most_moves else np.zeros(count)
    for made in range(most_moves):
        batch = simulator.observe(states)
        games = np.flatnonzero(~batch.done & (lengths > made))
        children = simulator.apply(states[games], sample_actions(batch.legal[games], rng.random(len(games))), rng)
        goes_on = ~simulator.observe(children).done
        states[games[goes_on]] = children[goes_on]
    return states


def play_match(searchers: Sequence[Searcher], starts: np.ndarray) -> np.ndarray:
    """Give the first seat's value in each game, with a searcher for each seat that does its best."""
    simulator = searchers[0].simulator
    states = starts.copy()
    chance = np.random.default_rng(0)
    for _ in range(MAX_PLAIN_DECISIONS):
        for seat, searcher in enumerate(searchers):
            if len(games := np.flatnonzero(simulator.observe(states).seat == seat)):
                states[games] = simulator.apply(states[games], searcher.best_actions(states[games]), chance)
        if (batch := simulator.observe(states)).done.all():
            break
    return searchers[0].first_seats_value(batch.returns)


def self_play(
    searcher: Searcher, starts: np.ndarray, rng: np.random.Generator, *, with_proved: bool = False
) -> Samples:
    """Play each game out, and give every position that was met, and if asked all others that the searches proved."""
    simulator = searcher.simulator
    states = starts.copy()
    plies: list[tuple[np.ndarray, Found]] = []
    samples = [Samples.none(simulator.encoding)]
    while len(games := np.flatnonzero(~(batch := simulator.observe(states)).done)) and len(plies) < MAX_PLAIN_DECISIONS:
        grown = searcher.grow(states[games], rng)
        found = searcher.conclude(grown, rng)
        if with_proved:
            samples.append(Samples.proved_in(grown, simulator))
        plies.append((games, found))
        states[games] = simulator.apply(states[games], found.chosen, rng)
    later = searcher.first_seats_value(batch.returns)
    for games, found in reversed(plies):
        sign = 1 - 2 * found.roots.seat
        value = _value_targets(found, sign * later[games])
        later[games] = sign * value
        samples.append(Samples.of(found, value))
    return Samples.join(samples)


def _value_targets(found: Found, next_value: np.ndarray) -> np.ndarray:
    """A position's value is the search's, mixed with the next position's unless the move played was an experiment."""
    played_value = found.values[np.arange(len(found.chosen)), found.chosen]
    trust = np.where(~found.proven & (played_value >= found.best_value - NEARLY_BEST), TRUST_IN_LATER, 0)
    return np.asarray((1 - trust) * found.best_value + trust * next_value)
