"""Many games at once: self-play, and matches."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.rules import OVER, CompiledGame, Rules
from ....engine.compiled.streams import CARDS_LANE, MAX_SEED, STREAM, open_stream
from ....engine.compiled.tokens import ILLEGAL
from .search import Searcher

AT_ONCE = 2048
_MOST_NODES = 80_000
_TRUST_IN_LATER = 0.5
_NEARLY_BEST = 0.2
_SMALL = 6  # positions with fewer tokens are few and come up all the time, so only some are kept


class Samples(NamedTuple):
    """Positions with what the network should say of them."""

    kinds: np.ndarray
    relations: np.ndarray
    legal: np.ndarray
    policy: np.ndarray
    """All zero where every move is known to lose."""
    move_values: np.ndarray
    """NaN for moves that the search did not try."""
    value: np.ndarray

    def pick(self, chosen: np.ndarray | slice) -> "Samples":
        return Samples(*(column[chosen] for column in self))

    @classmethod
    def join(cls, groups: Sequence["Samples"]) -> "Samples":
        return cls(*(np.concatenate(columns) for columns in zip(*groups, strict=True)))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> "Samples":
        return cls(*(tensors[name] for name in cls._fields))


@cache
def _kernels(rules: Rules) -> tuple[Callable[..., None], Callable[..., None], Callable[..., None]]:
    deal, apply, payoff = rules.deal, rules.apply, rules.payoff

    @kernel
    def deal_all(states: np.ndarray, blank: Record, seed: int) -> None:
        stream = scratch(1, STREAM)[0]
        for game in range(len(states)):
            copy_record(states[game], blank)
            open_stream(stream, seed, game, CARDS_LANE)
            deal(states[game], stream)

    @kernel
    def apply_all(states: np.ndarray, games: np.ndarray, moves: np.ndarray) -> None:
        for row in range(len(games)):
            apply(states[games[row]], float(moves[row]))

    @kernel
    def pay_all(states: np.ndarray, returns: np.ndarray) -> None:
        for game in range(len(states)):
            payoff(states[game], returns[game])

    return deal_all, apply_all, pay_all


def games_at_once(simulations: int) -> int:
    """Many, so that leaves of one size fill the network's batches; fewer where their trees would be large."""
    return min(AT_ONCE, _MOST_NODES // (simulations + 1))


def fresh_games(game: CompiledGame, count: int, rng: np.random.Generator) -> np.ndarray:
    states = np.zeros(count, game.rules.state)
    _kernels(game.rules)[0](states, game.blank_record(), int(rng.integers(MAX_SEED)))
    return states


def play_out(searchers: Sequence[Searcher], starts: np.ndarray) -> np.ndarray:
    """The returns by game and seat, with a searcher for each seat that does its best."""
    (_, apply_all, pay_all), states = _kernels(searchers[0].game.rules), starts.copy()
    while (states["to_move"] != OVER).any():
        for seat, searcher in enumerate(searchers):
            waiting = np.flatnonzero(states["to_move"] == seat)
            for start in range(0, len(waiting), size := games_at_once(searcher.simulations)):
                games = waiting[start : start + size]
                apply_all(states, games, searcher.search(states[games]).played)
    returns = np.zeros((len(states), 2))
    pay_all(states, returns)
    return returns


def self_play(searcher: Searcher, count: int, rng: np.random.Generator) -> Samples:
    """A position's value is the search's, mixed with the next position's unless the move played was an experiment."""
    (_, apply_all, pay_all), states = _kernels(searcher.game.rules), fresh_games(searcher.game, count, rng)
    plies = []
    while len(games := np.flatnonzero(states["to_move"] != OVER)):
        plies.append((games, found := searcher.search(states[games], rng)))
        apply_all(states, games, found.played)
    later, samples = np.zeros((count, 2)), []
    pay_all(states, later)
    for games, found in reversed(plies):
        seats, played_value = found.roots.seats, found.values[np.arange(len(games)), found.chosen]
        trust = _TRUST_IN_LATER * (~found.proven & (played_value >= found.best_value - _NEARLY_BEST))
        value = (1 - trust) * found.best_value + trust * later[games, seats]
        later[games, seats], later[games, 1 - seats] = value, -value
        policy = found.policy * ~(found.proven & (found.best_value < 0))[:, None]
        shown = found.roots.kinds, found.roots.relations, found.moves != ILLEGAL
        ply = Samples(*shown, policy, found.values.astype(np.float32), value.astype(np.float32))
        samples.append(ply.pick(rng.random(len(games)) < (found.roots.sizes / _SMALL) ** 2))
    return Samples.join(samples)
