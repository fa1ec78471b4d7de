"""Playing many games at once with a search: self-play, and matches."""

from collections.abc import Sequence

import numpy as np

from ....engine.env.simulator import Simulator
from ...learning.playing import MAX_PLAIN_DECISIONS, sample_actions
from .samples import Samples
from .search import Found, Searcher

TRUST_IN_LATER = 0.5
"""This is the weight of the next position's value in a position's target."""
NEARLY_BEST = 0.2
"""A move whose value is below the best by more than this counts as exploration."""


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
    """Play each of `starts` out, with a searcher for each seat and no noise, and return the first seat's values."""
    simulator = searchers[0].simulator
    states = starts.copy()
    chance = np.random.default_rng(0)
    for _ in range(MAX_PLAIN_DECISIONS):
        for seat, searcher in enumerate(searchers):
            games = np.flatnonzero(simulator.observe(states).seat == seat)
            if len(games):
                actions = searcher.best_actions(states[games])
                states[games] = simulator.apply(states[games], actions, chance)
        batch = simulator.observe(states)
        if batch.done.all():
            break
    return searchers[0].first_seats_value(batch.returns)


def self_play(
    searcher: Searcher, starts: np.ndarray, rng: np.random.Generator, *, with_proved: bool = False
) -> Samples:
    """Play each of `starts` out, and return every position that was met, with its training targets.

    With `with_proved`, also return the positions inside the search trees that were proved.
    """
    simulator = searcher.simulator
    states = starts.copy()
    plies: list[tuple[np.ndarray, Found]] = []
    samples = [Samples.none(simulator.encoding)]
    batch = simulator.observe(states)
    while not batch.done.all() and len(plies) < MAX_PLAIN_DECISIONS:
        games = np.flatnonzero(~batch.done)
        grown = searcher.grow(states[games], rng)
        found = searcher.conclude(grown, rng)
        if with_proved:
            samples.append(Samples.proved_in(grown, simulator))
        plies.append((games, found))
        states[games] = simulator.apply(states[games], found.chosen, rng)
        batch = simulator.observe(states)

    # Going backwards, `later` holds the first seat's value of each game's next position.
    later = searcher.first_seats_value(batch.returns)
    for games, found in reversed(plies):
        sign = 1 - 2 * found.roots.seat
        value = _value_targets(found, sign * later[games])
        later[games] = sign * value
        samples.append(Samples.of(found, value))
    return Samples.join(samples)


def _value_targets(found: Found, next_value: np.ndarray) -> np.ndarray:
    """Return each position's value target: the search's value, mixed with that of the next position.

    The next position is ignored where the search proved the value, or where the move played was exploration.
    """
    played_value = found.values[np.arange(len(found.chosen)), found.chosen]
    is_nearly_best = played_value >= found.best_value - NEARLY_BEST
    trust = np.where(~found.proven & is_nearly_best, TRUST_IN_LATER, 0)
    return np.asarray((1 - trust) * found.best_value + trust * next_value)
