"""Solving as a learner. A step runs up to the next round number of iterations."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from ....engine.game import Game
from ....engine.match import slices
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Bench, Learner, Measurement, Method, Progress, Tensors, TrainedAgent
from ...learning.memory import require_memory
from .iterations import VARIANTS, Tables, iterate, iterate_sampled
from .locks import read_locks
from .strategy import Strategy, solvable
from .values import Evaluation, new_blocked, new_reach, spread_reach

BYTES_A_CELL = 250
"""For each node and hand: the solver's tables, an evaluation's, and the checkpoints that a run holds."""
_STEP_CELLS = 10**10  # at most about half a minute between checkpoints
_MILESTONES = (1, 2, 3, 5, 7, 10)


def check_memory(game: Game) -> None:
    nodes, hands = solvable(game).public_tree.shape
    reason = f"the tree has {nodes:,} nodes and {hands:,} hands, which need"
    require_memory(nodes * hands * BYTES_A_CELL, reason, "Use fewer bet sizes or narrower ranges.")


class Cfr(Method):
    """Counterfactual regret minimisation. The result is the average strategy."""

    name: ClassVar[str] = "cfr"
    fixed_keys = ("algorithm", "locks")

    algorithm: Literal["cfr", "cfr+", "dcfr", "pcfr+", "sampled"] = Field("dcfr", description="The variant")
    locks: tuple[str, ...] = Field((), description="Decisions that are held to a given strategy")
    _target: float = PrivateAttr(-1.0)
    _last_iteration: int = PrivateAttr(2**62)

    def stopping_at(self, target: float | None, last_iteration: int | None) -> "Cfr":
        """These are a run's budget, not settings."""
        method = self.model_copy()
        method._target = -1.0 if target is None else target
        method._last_iteration = last_iteration or 2**62
        return method

    def default_target(self, game: Game) -> float:
        return 5e-5 * solvable(game).public_tree.pot

    def player(self, game: Game) -> TrainedAgent:
        return Strategy(game=game.spec)

    def check(self, game: Game) -> None:
        check_memory(game)
        read_locks(solvable(game).public_tree, self.locks)

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> "Solver":
        return PublicSolver(self, solvable(game).public_tree, seed, bench, state)


class Solver(Learner):
    """The schedule of iterations and checks, for any kind of tree."""

    cells: int
    """The work of one iteration."""
    least_stride = 10
    """Iterations between checks."""

    def __init__(self, method: Cfr, first: np.ndarray, bench: Bench, state: Mapping[str, np.ndarray] | None) -> None:
        self.method, self._bench = method, bench
        self.iterations = int(state["iterations"][0]) if state else 0
        self.tables = (
            Tables(*(state[name].copy() for name in Tables._fields)) if state else Tables(0 * first, first, 0 * first)
        )

    @abstractmethod
    def iterate(self, first: int, last: int) -> None: ...

    @abstractmethod
    def exploitability(self) -> float: ...

    @abstractmethod
    def result(self) -> tuple[Tensors, dict[str, float]]:
        """The average strategy as weights, and its other figures."""

    def warm_up(self) -> None:
        self.iterate(0, 0)
        self.exploitability()

    def step(self, number: int) -> Progress:
        target, last_iteration = self.method._target, self.method._last_iteration
        stop = min(
            _next_milestone(self.iterations), self.iterations + max(1, _STEP_CELLS // self.cells), last_iteration
        )
        while True:
            # A check costs a few iterations, so they come after each further 5%.
            pause = min(
                stop, self.iterations + (max(self.least_stride, self.iterations // 20) if target >= 0 else stop)
            )
            for first, last in slices(self.iterations, pause, start_with=1 + 10**6 // self.cells):
                self._bench.check()
                self.iterate(first, last)
            self.iterations, exploitability = pause, self.exploitability()
            if exploitability <= target or pause == stop:
                break
        weights, figures = self.result()
        figures |= {"exploitability": exploitability, "iterations": self.iterations}
        return Progress(
            weights=weights,
            state=self.tables._asdict() | {"iterations": np.array([self.iterations])},
            figures={name: Measurement(value=value) for name, value in figures.items()},
            best=number,
            finished=exploitability <= target or self.iterations >= last_iteration,
        )


class PublicSolver(Solver):
    def __init__(
        self, method: Cfr, tree: PublicTree, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        self._tree, self._seed, self._locks = tree, seed, read_locks(tree, method.locks)
        super().__init__(method, self._strategy_from(np.zeros(tree.shape)), bench, state)
        (nodes, hands), sampled = tree.shape, method.algorithm == "sampled"
        self.cells, self.least_stride = (10 * nodes, 10 * hands) if sampled else (nodes * hands, 10)
        self._locked = np.isin(np.arange(nodes), list(self._locks))
        self._reach, self._values = new_reach(tree), np.zeros(tree.shape)
        self._scratch = new_blocked(tree), np.zeros(hands)
        for player in (0, 1):
            spread_reach(tree.nodes, player, self.tables.strategy, self._reach)

    def _strategy_from(self, weights: np.ndarray) -> np.ndarray:
        strategy = self._tree.normalised(weights)
        for node, chances in self._locks.items():
            strategy[self._tree.children(node)] = chances
        return strategy

    def iterate(self, first: int, last: int) -> None:
        tree, tables = self._tree.arrays, self.tables
        if self.method.algorithm == "sampled":
            iterate_sampled(
                tree, self._seed, self._locked, tables, first, last, self._reach.ravel(), self._values.ravel()
            )
        else:
            variant = VARIANTS[self.method.algorithm]
            iterate(tree, variant, self._locked, tables, first, last, self._reach, self._values, *self._scratch)

    def exploitability(self) -> float:
        return Evaluation(self._tree, self._strategy_from(self.tables.average)).exploitability(self._locked)

    def result(self) -> tuple[Tensors, dict[str, float]]:
        average = Evaluation(self._tree, self._strategy_from(self.tables.average))
        figures = {"value": average.value(), "bet_frequency": bet_frequency(self._tree, average.strategy)}
        if self._locks:
            figures["unlocked_exploitability"] = average.exploitability()
        return {"strategy": average.strategy.astype(np.float32)}, figures


def _next_milestone(iterations: int) -> int:
    power = 10 ** (len(str(iterations)) - 1)
    return next(int(power * factor) for factor in _MILESTONES if power * factor > iterations)


def bet_frequency(tree: PublicTree, strategy: np.ndarray) -> float:
    """How often the first player opens with a bet."""
    weights = tree.holdings.deal_weights
    return float((1 - strategy[tree.children(0)[0]]) @ weights / weights.sum())
