"""Taking a learner's steps, here or on a cluster's worker, and what a checkpoint keeps of each."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import safetensors.numpy

from ...agents.learning.context import Plan
from ...agents.learning.interface import Tensors
from ...agents.learning.packing import pack
from ...agents.learning.trainer import Progress, Trainer
from ...infra.memory_store import MemoryStore
from .job import cores
from .runner import Fetch, Runner, Watcher

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")

ShareUsed = Callable[[int, float], float]
"""A function from a step's number and the seconds at its end to the share of the run's budget that is used."""


@dataclass(frozen=True)
class JobHost:
    """What a job lends to a learner: its threads, and the weights of earlier checkpoints."""

    runner: Runner
    fetch: Fetch

    @property
    def workers(self) -> int:
        return self.runner.workers

    def parallel(self, work: Callable[[_Item], _Done], items: Sequence[_Item], name: str | None = None) -> list[_Done]:
        return self.runner.parallel(work, items, name)

    def check(self) -> None:
        self.runner.check()

    def weights(self, step: int) -> Tensors:
        return safetensors.numpy.load(self.fetch(step))


class Step(NamedTuple):
    """A step that has ended, with only the tensors that its checkpoint keeps."""

    progress: Progress
    """This is what the learner reported, without its tensors."""
    elapsed: float
    weights: Tensors
    state: Tensors | None
    is_large: bool = False
    is_interim: bool = False
    is_last: bool = False
    """This tells whether the step ends the run. It is only set for a large step."""


@dataclass(frozen=True)
class Retention:
    """What a run's checkpoints keep of a learner that lends its state. Of any other learner they keep everything."""

    share_used: ShareUsed
    ends_small: bool
    """This tells whether even the run's last checkpoint has only the interim weights, and then no state."""

    def step(self, number: int, progress: Progress, elapsed: float) -> Step:
        """Choose the tensors that a step's checkpoint keeps."""
        bare = replace(progress, weights={}, state={}, interim_weights=None)
        if progress.interim_weights is None:
            return Step(progress=bare, elapsed=elapsed, weights=progress.weights, state=progress.state)
        is_last = progress.finished or self.share_used(number, elapsed) == 1
        is_interim = self.ends_small or not is_last
        return Step(
            progress=bare,
            elapsed=elapsed,
            weights=progress.interim_weights if is_interim else progress.weights,
            state=None if is_last and self.ends_small else progress.state,
            is_large=True,
            is_interim=is_interim,
            is_last=is_last,
        )


def warm_up_learner(plan: Plan) -> None:
    """Compile what a plan's learner needs."""
    with closing(Trainer(plan, JobHost(Runner(1, Watcher()), MemoryStore("unused").content))) as trainer:
        trainer.warm_up()


@contextmanager
def _trainer_on_worker(plan: Plan, state: Tensors | None, fetch: Fetch, watcher: Watcher) -> Iterator[Trainer]:
    """Open a trainer that has all the cores of a cluster's worker."""
    runner = Runner(cores(), watcher)
    try:
        with closing(Trainer(plan, JobHost(runner, fetch), state)) as trainer:
            yield trainer
    finally:
        runner.stop()


def step_on_worker(plan: Plan, number: int, state: Tensors | None, fetch: Fetch) -> Progress:
    """On a cluster's worker, resume the learner for this one step."""
    with _trainer_on_worker(plan, state, fetch, Watcher()) as trainer:
        return trainer.step(number)


@dataclass(frozen=True)
class _CheckingWatcher(Watcher):
    """A watcher that stops work which is no longer wanted. It is called whenever the learner checks for that."""

    check: Callable[[], None]

    def progress(self, fraction: float) -> None:
        self.check()


def _writable(array: np.ndarray) -> np.ndarray:
    """Return an array that compiled code can write to. One that was sent here may lie in a read-only buffer."""
    return np.require(array, requirements=("ALIGNED", "WRITEABLE"))


@dataclass(frozen=True)
class RemainingSteps:
    """All that is left of a large trial. A worker takes them in one go, so that no state travels between them."""

    plan: Plan
    retention: Retention
    first: int
    state: Tensors | None
    elapsed: float
    """This many seconds had passed before the first of these steps."""

    def __call__(self, check: Callable[[], None]) -> list[Step]:
        steps: list[Step] = []
        state = self.state and {name: _writable(array) for name, array in self.state.items()}
        with _trainer_on_worker(self.plan, state, MemoryStore("unused").content, _CheckingWatcher(check)) as trainer:
            clock = time.perf_counter() - self.elapsed
            for number in itertools.count(self.first):
                progress = trainer.step(number)
                step = self.retention.step(number, progress, time.perf_counter() - clock)
                if step.is_last:
                    break
                steps.append(step._replace(weights=pack(step.weights), state=None))
        return [*steps, step]
