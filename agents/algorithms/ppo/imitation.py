"""Imitation's loop. Of every ten recorded games, seven are learnt from, one chooses the best step, and two test."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from ....engine.game import Game
from ....engine.ratings.estimate import Estimate
from ...learning.interface import Bench, Learner, Measurement, Progress, in_parts, part_of
from ...learning.torch_tools import SHARDS, Optimiser, weights_of
from .learner import first_network
from .lessons import lessons_from
from .networks import consult
from .settings import Imitation


class Imitator(Learner):
    def __init__(
        self, method: Imitation, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        self._method, self._seed, self._lessons = method, seed, lessons_from(game, method.materials.histories)
        self._network = first_network(method, game, seed, state)
        self._optimiser = Optimiser(self._network, bench, part_of(state, "optimiser"))
        self._best, self._least_loss = (int(state["best"][0]), float(state["loss"][0])) if state else (0, np.inf)
        tenth = self._lessons.games % 10
        self._learnt, self._checked, self._tested = map(np.flatnonzero, (tenth < 7, tenth == 7, tenth > 7))

    def warm_up(self) -> None:
        """Reading the games has compiled all that it needs."""

    def _losses(self, rows: np.ndarray) -> list[Tensor]:
        logits, _ = self._network(self._lessons.decisions.pick(rows))
        return [
            torch.nn.functional.nll_loss(logits, torch.from_numpy(self._lessons.choices[rows]).to(logits.device))
        ] * 2

    def _accuracy(self, right: np.ndarray) -> Measurement:
        """One game is one sample, since its moves depend on each other."""
        games = self._lessons.games[self._tested]
        return Measurement.of(Estimate.of_ratio(np.bincount(games, 100.0 * right), np.bincount(games)), is_return=False)

    def step(self, number: int) -> Progress:
        lessons, order = self._lessons, np.random.default_rng([self._seed, number]).permutation(self._learnt)
        batches, rate = (
            np.array_split(order, max(1, len(order) // self._method.batch)),
            self._method.learning_rate / number**0.7,
        )
        losses = [
            self._optimiser.descend(self._losses, np.array_split(rows, SHARDS), rate, alone=True) for rows in batches
        ]
        with torch.inference_mode():
            checked = self._losses(self._checked)[0].item()
        if checked < self._least_loss:
            self._best, self._least_loss = number, checked
        guesses = consult(self._network, lessons.decisions.pick(self._tested))[0].argmax(axis=1)
        commonest = np.bincount(lessons.actions[self._learnt]).argmax()
        figures = {
            "accuracy": self._accuracy(guesses == lessons.choices[self._tested]),
            "commonest_action": self._accuracy(lessons.actions[self._tested] == commonest),
            "policy_loss": Measurement(value=float(np.mean(losses))),
            "validation_loss": Measurement(value=checked),
        }
        state = in_parts(network=weights_of(self._network), optimiser=self._optimiser.moments())
        progress = {"best": np.array([self._best]), "loss": np.array([self._least_loss])}
        return Progress(weights_of(self._network), state | progress, figures, self._best)
