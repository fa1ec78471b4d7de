"""Playing a wave of games with networks, and what PPO learns from it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from .environment import Decisions, Wave
from .networks import consult


class Experience(NamedTuple):
    decisions: Decisions
    choices: np.ndarray
    logits: np.ndarray
    """Of the choices, when they were made."""
    values: np.ndarray
    advantages: np.ndarray

    def pick(self, rows: np.ndarray) -> "Experience":
        return Experience(self.decisions.pick(rows), *(column[rows] for column in self[1:]))

    @classmethod
    def join(cls, groups: Sequence["Experience"]) -> "Experience":
        decisions, *columns = zip(*groups, strict=True)
        return cls(Decisions.join(decisions), *map(np.concatenate, columns))


class Ply(NamedTuple):
    games: np.ndarray
    seats: np.ndarray
    experience: Experience


def play_out(
    wave: Wave,
    players: np.ndarray,
    networks: Sequence[nn.Module],
    temperature: float,
    rng: np.random.Generator,
    check: Callable[[], None],
) -> list[Ply]:
    """Returns the first network's decisions."""
    plies = []
    while len(wave.games):
        check()
        choices, movers = np.zeros(len(wave.games), np.int64), players[wave.games, wave.seats]
        for number, network in enumerate(networks):
            if len(rows := np.flatnonzero(movers == number)):
                decisions = wave.decisions.pick(rows)
                logits, values = consult(network, decisions)
                choices[rows] = chosen = (logits + temperature * rng.gumbel(size=logits.shape)).argmax(axis=1)
                if number == 0:
                    made = Experience(decisions, chosen, logits[np.arange(len(rows)), chosen], values, 0 * values)
                    plies.append(Ply(wave.games[rows], wave.seats[rows], made))
        wave.step(choices)
    return plies


def with_advantages(plies: Sequence[Ply], returns: np.ndarray, trace: float) -> Experience:
    """Each seat's target is its next value, mixed with that one's own target. The last is the return."""
    targets = returns.copy()
    for games, seats, made in reversed(plies):
        made.advantages[:] = targets[games, seats] - made.values
        targets[games, seats] = made.values + trace * made.advantages
    return Experience.join([ply.experience for ply in plies])
