"""Solving as a learner. A step runs up to the next round number of iterations."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.capabilities import HasFlatTree
from ....engine.env.batch_env import BatchEnv
from ....engine.game import Game
from ....engine.match import slices
from ....engine.trees.flat_tree import SURELY_TOO_MANY
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent
from .iterations import Tables
from .metrics import METRICS
from .trees import tree_of

_STEP_CELLS = 10**10
"""This much work takes about half a minute, and no step has more."""
_FIRST_SLICE_CELLS = 10**6
_MILESTONES = (1, 2, 3, 5, 7, 10)
_CHECKS_A_DOUBLING = 20
"""A check of the exploitability costs a few iterations, so they come after each further twentieth."""


@dataclass(kw_only=True)
class Cfr:
    """Counterfactual regret minimisation. The result is the average strategy."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("algorithm", "locks")
    takes: ClassVar = ()
    tests: ClassVar = ()
    uses_encoding: ClassVar = False

    algorithm: Annotated[Literal["cfr", "cfr+", "dcfr", "pcfr+", "sampled"], Field(description="The variant")] = "dcfr"
    locks: Annotated[tuple[str, ...], Field(description="Decisions that are held to a given strategy")] = ()

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        game = env.game
        if isinstance(game, HasFlatTree) and not game.has_at_most(SURELY_TOO_MANY):
            tree_of(game).check_solver("cfr", ())  # which says why
        tree_of(game)
        return {}

    @staticmethod
    def default_target(game: Game) -> float:
        return tree_of(game).default_target()

    def check(self, env: BatchEnv) -> None:
        tree_of(env.game).check_solver(self.algorithm, self.locks)

    def agent(self, env: BatchEnv) -> TrainedAgent:
        return tree_of(env.game).agent()

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.tree = tree_of(env.game)
        self.updates = self.tree.iterations(self.algorithm, self.locks, context.seed)
        strategy = self.updates.first_strategy()
        self.tables = Tables(regret=np.zeros_like(strategy), strategy=strategy, average=np.zeros_like(strategy))
        self.updates.use(self.tables)
        self.iterations = 0
        self.finished = False

    def warm_up(self, context: TrainContext) -> None:
        self.updates.run(0, 0)
        self.updates.exploitability()

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        target = context.goal.exploitability
        last_iteration = context.goal.iterations or 2**62
        longest = max(1, _STEP_CELLS // self.updates.cost)
        stop = min(_next_milestone(self.iterations), self.iterations + longest, last_iteration)
        while True:
            stride = max(self.updates.least_stride, self.iterations // _CHECKS_A_DOUBLING)
            self._run_until(stop if target is None else min(stop, self.iterations + stride), context)
            exploitability = self.updates.exploitability()
            is_solved = target is not None and exploitability <= target
            if is_solved or self.iterations == stop:
                break
        self.finished = is_solved or self.iterations >= last_iteration
        return {"exploitability": exploitability, "iterations": self.iterations}

    def _run_until(self, last_iteration: int, context: TrainContext) -> None:
        first_slice = 1 + _FIRST_SLICE_CELLS // self.updates.cost
        for first, last in slices(self.iterations, last_iteration, start_with=first_slice):
            context.check()
            self.updates.run(first, last)
        context.add_samples((last_iteration - self.iterations) * self.updates.samples)
        self.iterations = last_iteration

    def evaluate(self, env: BatchEnv, rng: np.random.Generator) -> dict[str, float]:
        return {"value": self.tree.returns(self.updates.average_strategy())[0]} | self.updates.further_figures()

    def weights(self) -> Tensors:
        return self.tree.weights(self.updates.average_strategy())

    def state(self) -> Tensors:
        return self.tables._asdict() | {"iterations": np.array([self.iterations])}

    def load(self, state: Tensors) -> None:
        self.tables = Tables(*(state[name] for name in Tables._fields))
        self.updates.use(self.tables)
        self.iterations = int(state["iterations"][0])


def _next_milestone(iterations: int) -> int:
    power = 10 ** (len(str(iterations)) - 1)
    return next(int(power * factor) for factor in _MILESTONES if power * factor > iterations)
