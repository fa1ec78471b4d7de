"""Playing games with networks, and what PPO learns from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import Batch
from ...learning.playing import play_out, sample_actions
from ...learning.torch_tools import consult


class Experience(NamedTuple):
    """The learner's decisions, with a row for each."""

    observation: np.ndarray
    legal: np.ndarray
    seat: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    """This is the action's, when it was taken."""
    value: np.ndarray
    advantage: np.ndarray

    def pick(self, rows: np.ndarray) -> "Experience":
        return Experience(*(column[rows] for column in self))

    @classmethod
    def join(cls, groups: Sequence["Experience"]) -> "Experience":
        return cls(*map(np.concatenate, zip(*groups, strict=True)))


class Ply(NamedTuple):
    """The learner's decisions at one step of the environment, and the game of each."""

    games: np.ndarray
    experience: Experience


def roll_out(
    env: BatchEnv, networks: Sequence[nn.Module], owners: np.ndarray, rng: np.random.Generator
) -> tuple[list[Ply], np.ndarray]:
    """Play each game once, and give the first network's decisions and the returns by game and seat.

    `owners[game, seat]` says which network has a free seat.
    """
    plies = []

    def choose(batch: Batch, games: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(games), np.int64)
        movers = owners[games, batch.seat]
        for number, network in enumerate(networks):
            rows = np.flatnonzero(movers == number)
            if not len(rows):
                continue
            seen = batch if len(rows) == len(games) else batch.pick(rows)
            log_probabilities, values = consult(network, seen)
            actions[rows] = taken = sample_actions(np.exp(log_probabilities), rng.random(len(rows)))
            if number == 0:
                of_taken = log_probabilities[np.arange(len(rows)), taken]
                made = Experience(
                    seen.observation, seen.legal, seen.seat, taken, of_taken, values, np.zeros_like(values)
                )
                plies.append(Ply(games[rows], made))
        return actions

    returns = play_out(env, choose)
    return plies, returns


def with_advantages(plies: Sequence[Ply], returns: np.ndarray, gae_lambda: float) -> list[Experience]:
    """Work out generalised advantages (Schulman et al., 2016), with no discount and a reward only at the end.

    A seat's target is its next value, mixed with that one's own target. Its last target is the return.
    """
    targets = returns.copy()
    for games, made in reversed(plies):
        made.advantage[:] = targets[games, made.seat] - made.value
        targets[games, made.seat] = made.value + gae_lambda * made.advantage
    return [ply.experience for ply in plies]
