"""Playing games with networks, and what PPO learns from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import Batch
from ...learning.decisions import Decisions, play_games
from ...learning.playing import sample_actions
from ...learning.torch_tools import consult


class Experience(NamedTuple):
    """The learner's decisions, with a row for each."""

    observation: np.ndarray
    legal: np.ndarray
    seat: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    """This is the log probability that the action had when it was taken."""
    value: np.ndarray
    advantage: np.ndarray

    def pick(self, rows: np.ndarray) -> "Experience":
        return Experience(*(column[rows] for column in self))

    @classmethod
    def join(cls, groups: Sequence["Experience"]) -> "Experience":
        return cls(*map(np.concatenate, zip(*groups, strict=True)))


class Rollout(NamedTuple):
    """Whole games, with what the networks made of each decision."""

    decisions: Decisions
    log_probability: np.ndarray
    value: np.ndarray
    is_learners: np.ndarray
    """This marks the decisions that the learner made, and not an earlier network."""

    def experience(self, return_scale: float, gae_lambda: float) -> Experience:
        """Return the learner's own decisions, with their advantages."""
        made = self.decisions
        advantage = made.advantages(self.value, return_scale, gae_lambda)
        columns = made.observation, made.legal, made.seat, made.action, self.log_probability, self.value, advantage
        everyones = Experience(*columns)
        return everyones if self.is_learners.all() else everyones.pick(self.is_learners)


def roll_out(env: BatchEnv, networks: Sequence[nn.Module], owners: np.ndarray, rng: np.random.Generator) -> Rollout:
    """Play each game once. A free seat is played by `networks[owners[game, seat]]`; the first is the learner's."""
    notes = []

    def choose(batch: Batch, games: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(games), np.int64)
        taken_log_probabilities = np.zeros(len(games), np.float32)
        values = np.zeros(len(games), np.float32)
        movers = owners[games, batch.seat]
        for number, network in enumerate(networks):
            rows = np.flatnonzero(movers == number)
            if not len(rows):
                continue
            own_batch = batch if len(rows) == len(games) else batch.pick(rows)
            log_probabilities, values[rows] = consult(network, own_batch)
            actions[rows] = sample_actions(np.exp(log_probabilities), rng.random(len(rows)))
            taken_log_probabilities[rows] = log_probabilities[np.arange(len(rows)), actions[rows]]
        notes.append((taken_log_probabilities, values, movers == 0))
        return actions

    decisions = play_games(env, choose)
    return Rollout(decisions, *map(np.concatenate, zip(*notes, strict=True)))
