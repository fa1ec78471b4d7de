"""What the solver needs of CFR's iterations, whatever the form of the tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ...learning.interface import Tensors

_MILESTONES = (1, 2, 3, 5, 7, 10)
"""Checkpoints come at these numbers of iterations, times each power of ten."""
_STEP_CELLS = 10**10
"""A step updates at most this many cells, which takes about half a minute."""
_CHECK_DIVISOR = 20
"""Checking the exploitability costs a few iterations, so it waits for those so far, divided by this."""


class Options(NamedTuple):
    """The settings of a solve, which `Cfr` in solver.py describes."""

    algorithm: str = "dcfr"
    locks: tuple[str, ...] = ()
    bits: Literal[32, 16] = 32
    merge_suits: bool = True


class Iterations(ABC):
    """The tables of CFR on one tree, and their updates."""

    cost: int
    """This is the work of one iteration, in cells of the tables."""
    samples: int
    """This is how many information sets one iteration updates."""
    least_stride = 10
    """Exploitability is checked after no fewer iterations than this."""
    lends_state = False
    """If this is set, `state` and `weights` are too large to be copied, and `interim_weights` are smaller."""

    @abstractmethod
    def run(self, first: int, last: int) -> None:
        """Run iterations first + 1 to last."""

    @abstractmethod
    def exploitability(self) -> float:
        """Work out the exploitability of the average strategy."""

    @abstractmethod
    def figures(self) -> dict[str, float]:
        """Work out the average strategy's `value`, and whatever else is worth a curve."""

    @abstractmethod
    def weights(self) -> Tensors:
        """Return the average strategy, as its agent takes it."""

    def interim_weights(self) -> Tensors:
        """Return what stands in for the weights in all checkpoints but a run's last."""
        return self.weights()

    @abstractmethod
    def state(self) -> Tensors: ...

    @abstractmethod
    def load(self, state: Tensors, iterations: int) -> None:
        """Restore what `state` returned after this many iterations."""

    def warm_up(self) -> None:
        """Compile the kernels."""
        self.run(0, 0)
        self.exploitability()

    def next_checkpoint(self, done: int) -> int:
        """Return the iteration at which a step ends, unless it reaches its goal before."""
        return min(next_milestone(done), done + self.iterations_a_step)

    @property
    def iterations_a_step(self) -> int:
        return max(1, _STEP_CELLS // self.cost)

    def next_check(self, done: int, target: float) -> int:
        """Return the iteration after which to see whether the target is reached."""
        return done + max(self.least_stride, done // _CHECK_DIVISOR)


def next_milestone(iterations: int) -> int:
    """Return the first of 1, 2, 3, 5, 7, 10, 20, 30 and so on that is above `iterations`."""
    power = 10 ** (len(str(iterations)) - 1)
    return next(int(power * factor) for factor in _MILESTONES if power * factor > iterations)


class PlainTables(NamedTuple):
    """Tables in the shape of a strategy, for updates that visit one information set at a time."""

    regret: np.ndarray
    strategy: np.ndarray
    average: np.ndarray
    """This sums the strategies, each weighted by the player's own reach."""

    @classmethod
    def empty(cls, shape: tuple[int, int], strategy_from: Callable[[np.ndarray], np.ndarray]) -> "PlainTables":
        return cls(regret=np.zeros(shape), strategy=strategy_from(np.zeros(shape)), average=np.zeros(shape))

    @classmethod
    def of(cls, state: Tensors) -> "PlainTables":
        return cls(*(state[name] for name in cls._fields))
