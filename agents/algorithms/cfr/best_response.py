"""The exact best response to an agent, as a learner that is done in one step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import PrivateAttr

from ....engine.errors import located
from ....engine.game import Game
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Bench, Learner, Measurement, Method, Progress, Tensors
from .solver import check_memory
from .strategy import Strategy, solvable, stated_strategy
from .values import Evaluation


def response_progress(weights: Tensors, exploitability: float, by_seat: Sequence[float]) -> Progress:
    figures = {"exploitability": exploitability} | {f"seat/{seat}": value for seat, value in enumerate(by_seat)}
    return Progress(
        weights, {}, {name: Measurement(value=value) for name, value in figures.items()}, best=1, finished=True
    )


@dataclass(frozen=True)
class Responder(Learner):
    tree: PublicTree
    strategy: np.ndarray

    def warm_up(self) -> None:
        Evaluation(self.tree, self.strategy).value()

    def step(self, number: int) -> Progress:
        evaluation = Evaluation(self.tree, self.strategy)
        first, second = evaluation.best_reply(0), evaluation.best_reply(1)
        weights = {"strategy": evaluation.best_response().astype(np.float32)}
        return response_progress(weights, max(0.0, (first + second) / 2), [first, second])


class BestResponse(Method):
    """The pure strategy that wins the most from one agent."""

    name: ClassVar[str] = "best_response"
    takes = ("against",)
    _strategy: np.ndarray = PrivateAttr()

    def player(self, game: Game) -> Strategy:
        return Strategy(game=game.spec)

    def check(self, game: Game) -> None:
        check_memory(game)
        ((label, agent),) = self.materials.against.items()
        with located(label):
            self._strategy = stated_strategy(game, agent)

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Responder:
        return Responder(solvable(game).public_tree, self._strategy)
