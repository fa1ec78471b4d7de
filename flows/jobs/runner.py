"""What a job is given to do its work with. This runner is a plain thread pool, and records nothing."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from ...agents.table.address import Invitation
from ...engine.errors import InputError, StoppedError
from ...engine.match import OnProgress

_CHUNKS_AHEAD_PER_WORKER = 4


class Watcher:
    """A listener that is told how a job is going, from any thread. This base class ignores it all."""

    def stage(self, text: str) -> None:
        """Hear what the job is doing now."""

    def note(self, text: str) -> None:
        """Hear something that the user should read before the job ends."""

    def started(self, run_id: str) -> None:
        """Hear the id of a recorded run, as soon as it has one."""

    def progress(self, fraction: float) -> None:
        """Hear how much of the job is done, from 0 to 1."""

    def invite(self, invitations: Sequence[Invitation]) -> None:
        """Show a table's open seats to its owner. They have tokens, so they must reach no log."""
        raise InputError("somebody must hand out a table's seats, so start it in a terminal with `sparring table`")


class CurveEntry(NamedTuple):
    """The metrics of one step of a curve."""

    step: int
    time: datetime
    metrics: Mapping[str, float]


class Journal:
    """Where a job records its results as it goes. This base class records nothing."""

    run_id: str | None = None
    mlflow_run_id: str | None = None
    scratch: Path | None = None
    """What a job puts in this folder outlasts an interruption, and goes when the run completes."""

    @contextmanager
    def child(self, name: str | None, parameters: Mapping[str, Any]) -> Iterator[str | None]:
        """Open an MLflow run below the job's own for a block, and yield its id. Without a name, yield the job's own."""
        yield None

    def log(self, mlflow_run_id: str | None, metrics: Mapping[str, float]) -> None:
        """Log final figures to an MLflow run."""

    def tag(self, mlflow_run_id: str | None, name: str, value: str) -> None:
        """Set a tag of an MLflow run."""

    def fail_child(self, mlflow_run_id: str | None, error: str) -> None:
        """Mark a child run as failed, while the job goes on."""

    def log_curve(self, mlflow_run_id: str | None, entries: Iterable[CurveEntry]) -> None:
        """Log figures by step to an MLflow run."""

    def log_model(self, mlflow_run_id: str | None, name: str, step: int, *, register: bool, upload_large: bool) -> None:
        """Log a saved agent's checkpoint as a model, and perhaps register it under the agent's name."""

    def move_champion(self, mlflow_run_id: str | None, name: str, *, upload_large: bool) -> None:
        """Point the registered model's alias at the agent's champion."""

    def keep_starting_state(self, name: str, read: Callable[[], bytes]) -> None:
        """Keep the state from which an agent is continued, so that the run can be repeated later."""

    def keep_table_seeds(self, seeds: Mapping[str, int]) -> None:
        """Keep the seeds of tables with fresh deals, so that the run can be repeated without their secret."""

    def store(self, table: str, rows: Iterable[Mapping[str, Any]], part: str) -> None:
        """Write rows to a result table, in place of any that this run wrote as the same part."""


class Chunk(Protocol):
    """A piece of a job's work, whose result is stored as soon as it is done."""

    @property
    def name(self) -> str:
        """This names its stored result, so it must be the same whenever the work is the same."""

    @property
    def title(self) -> str:
        """This has a few words on what is in it."""

    @property
    def size(self) -> float:
        """This is its share of the job, which its reports of progress add up to."""


_Chunk = TypeVar("_Chunk", bound=Chunk)
_Done = TypeVar("_Done", bound=BaseModel)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


Fetch = Callable[[int], bytes]
"""A function that returns the weights of an earlier step."""

Stoppable = Callable[[Callable[[], None]], _Result]
"""Such work is given a function to call now and then, which raises once its result is no longer wanted."""


class Cluster(Protocol):
    """Other machines that do a job's work. Work is pickled, and is given up when `check` raises."""

    @property
    def threads(self) -> int: ...

    def call(self, work: Callable[[], _Result], check: Callable[[], None]) -> _Result:
        """Do work on any worker, and return its result."""

    def call_fetching(self, work: Callable[[Fetch], _Result], check: Callable[[], None], fetch: Fetch) -> _Result:
        """Do work on any worker, which may call `fetch` in this process meanwhile."""

    def call_alone(
        self, make_work: Callable[[], Stoppable[_Result]], memory: int, check: Callable[[], None]
    ) -> AbstractContextManager[_Result]:
        """Do large work on a machine that does no other such work meanwhile, and give its result for a block.

        The work is only made once a machine is free, and only one result is held at a time.
        """


def _unwatched(share: float) -> None:
    pass


class Runner:
    """A pool of threads for a job's work, which also counts its progress and can stop it."""

    def __init__(self, workers: int, watcher: Watcher, cluster: Cluster | None = None) -> None:
        if cluster:
            workers = 2 * cluster.threads + 2  # so that no worker of the cluster waits for work
        self.workers = workers
        self.cluster = cluster
        self.watcher = watcher
        self.journal = Journal()
        self._pool = ThreadPoolExecutor(workers)
        self._stopping = threading.Event()
        self._counting = threading.Lock()
        self._done = 0.0

    def advance(self, share: float) -> None:
        """Count a share of the job as done."""
        if self._stopping.is_set():
            raise StoppedError
        with self._counting:
            self._done += share
            self._report(min(self._done, 1.0))

    def check(self) -> None:
        """Raise StoppedError if the job has been stopped."""
        self.advance(0)

    def stop(self) -> None:
        self._stopping.set()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def map(
        self, work: Callable[[_Chunk, OnProgress], _Done], chunks: Iterable[_Chunk], model: type[_Done]
    ) -> Iterator[tuple[_Chunk, _Done]]:
        """Work on chunks in parallel, and yield their results in order. Few are in memory at a time."""
        waiting: deque[tuple[_Chunk, Callable[[], _Done]]] = deque()
        for chunk in chunks:
            waiting.append((chunk, self._start(chunk, partial(self._work_on, work, chunk), model)))
            if len(waiting) >= _CHUNKS_AHEAD_PER_WORKER * self.workers:
                oldest, result = waiting.popleft()
                yield oldest, result()
        for chunk, result in waiting:
            yield chunk, result()

    def train_step(self, agent: str, step: int, work: Callable[[], _Result]) -> _Result:
        """Take one step of a learner. The work must be safe to call again after it has failed."""
        return work()

    def rank(self, entrants: int, work: Callable[[], _Result]) -> _Result:
        """Work out figures from the games that were played."""
        return work()

    def parallel(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], name: str | None = None
    ) -> list[_Result]:
        """Do pieces of work side by side, within a step. With a name, a recorded run makes each piece a task too."""
        return list(self._pool.map(work, items))

    def _work_on(self, work: Callable[[_Chunk, OnProgress], _Done], chunk: _Chunk) -> _Done:
        if self.cluster is None:
            return work(chunk, self.advance)
        done = self.cluster.call(partial(work, chunk, _unwatched), self.check)
        self.advance(chunk.size)
        return done

    def _start(self, chunk: Chunk, work: Callable[[], _Done], model: type[_Done]) -> Callable[[], _Done]:
        """Start work on a chunk, and return a function that waits for its result."""
        return self._pool.submit(work).result

    def _report(self, fraction: float) -> None:
        self.watcher.progress(fraction)
