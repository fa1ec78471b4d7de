"""Imitation. Of every ten recorded games, seven are learnt from, one chooses the best step, and two are the test."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field

from ....engine.env.batch_env import BatchEnv
from ....engine.ratings.estimate import Estimate
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.metrics import Measurement
from ...learning.torch_tools import SHARDS, Losses, as_tensors, consult, find_device, mean_terms
from .lessons import Lessons, lesson_reader, lessons_from
from .metrics import IMITATION_METRICS
from .policy_learner import PolicyLearner

_VALIDATION_TENTH = 7
"""A game whose number ends in this digit is for validation. Lower digits are for training, and higher for the test."""
_RATE_DECAY = 0.7
"""The learning rate falls with this power of the step's number."""


@dataclass(kw_only=True)
class Imitation(PolicyLearner):
    """Learns to predict the moves of recorded games. A step is one pass over them."""

    metrics: ClassVar = IMITATION_METRICS
    takes: ClassVar = ("histories", "start")
    tests: ClassVar = ()
    weight_decay = 0.01

    batch: Annotated[int, Field(ge=8, le=10**6, description="Decisions in each update")] = 128
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's learning rate in the first step; it falls over the steps")
    ] = 0.003

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        lesson_reader(env.game)  # which refuses a game without recorded games
        return {}

    def _read(self, env: BatchEnv, context: TrainContext) -> Lessons:
        return lessons_from(env.game, context.histories, env.encoding.version, self.reads_history)

    def check(self, env: BatchEnv, context: TrainContext) -> None:
        find_device(self.device)
        self.check_memory(env, len(self._read(env, context).actions), self.batch)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        super().start(env, rng, context)
        self.lessons = self._read(env, context)
        self.least_loss = np.inf
        tenth = self.lessons.games % 10
        self.training_rows = np.flatnonzero(tenth < _VALIDATION_TENTH)
        self.validation_rows = np.flatnonzero(tenth == _VALIDATION_TENTH)
        self.test_rows = np.flatnonzero(tenth > _VALIDATION_TENTH)

    def state(self) -> Tensors:
        return super().state() | {"loss": np.array([self.least_loss])}

    def load(self, state: Tensors) -> None:
        super().load(state)
        self.least_loss = float(state["loss"][0])

    def _losses(self, rows: np.ndarray) -> Losses:
        seen = self.lessons.decisions.pick(rows)
        *inputs, actions = as_tensors(self.model, seen.observation, seen.legal, seen.seat, self.lessons.actions[rows])
        log_probabilities, _ = self.model(*inputs)
        loss = torch.nn.functional.nll_loss(log_probabilities, actions)
        return loss, {"policy_loss": loss}

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        order = rng.permutation(self.training_rows)
        learning_rate = self.learning_rate / context.step**_RATE_DECAY
        logged = []
        for rows in np.array_split(order, max(1, len(order) // self.batch)):
            shards = np.array_split(rows, SHARDS)
            logged.append(self.optimiser.descend(self._losses, shards, learning_rate, alone=True))
        context.add_samples(len(order))
        with torch.inference_mode():
            validation_loss = self._losses(self.validation_rows)[0].item()
        if validation_loss < self.least_loss:
            self.best_step = context.step
            self.least_loss = validation_loss
        return mean_terms(logged) | {"validation_loss": validation_loss}

    def evaluate(self, env: BatchEnv, rng: np.random.Generator) -> dict[str, Measurement]:
        actions = self.lessons.actions
        log_probabilities, _ = consult(self.model, self.lessons.decisions.pick(self.test_rows))
        guesses = log_probabilities.argmax(axis=1)
        commonest = np.bincount(actions[self.training_rows]).argmax()
        return {
            "accuracy": self._accuracy(guesses == actions[self.test_rows]),
            "commonest_action": self._accuracy(actions[self.test_rows] == commonest),
        }

    def _accuracy(self, right: np.ndarray) -> Measurement:
        """Return the percentage of the test's moves that are `right`.

        Its interval counts each game as one sample, since a game's moves depend on each other.
        """
        games = self.lessons.games[self.test_rows]
        return Measurement.of(Estimate.of_ratio(np.bincount(games, 100.0 * right), np.bincount(games)))
