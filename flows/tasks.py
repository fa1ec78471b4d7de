"""The Prefect tasks of a recorded job.

A task's inputs only say which part of which run it is. The games, agents and results stay with the run, in its own
process: Prefect would walk through them for every task, and keep them until the flow ends.
"""

import errno
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

RETRY_DELAYS = [1.0, 5.0]
"""These are the seconds before a task's second and third tries."""

_PERMANENT_ERRORS = {errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.ENOENT, errno.ENOSPC, errno.EPERM, errno.EROFS}
"""These errors of the system need a person to mend them."""


@dataclass
class Work:
    """What a task is to do, and afterwards what came of it."""

    call: Callable[[], Any]
    result: Any = None


_waiting: dict[Hashable, Work] = {}


def _key(of: "Task[..., None]", inputs: Mapping[str, Hashable]) -> Hashable:
    return of.name, frozenset(inputs.items())


@contextmanager
def registered(to: "Task[..., None]", inputs: dict[str, Any], call: Callable[[], Any]) -> Iterator[Work]:
    """Let the task with these inputs find its work, for as many tries as it takes."""
    key = _key(to, inputs)
    work = Work(call)
    _waiting[key] = work
    try:
        yield work
    finally:
        _waiting.pop(key, None)


def _do(own: "Task[..., None]", **inputs: Hashable) -> None:
    """Do the work that is registered for this task and these inputs."""
    work = _waiting[_key(own, inputs)]
    work.result = work.call()


def is_transient(error: object) -> bool:
    """Tell whether an error may pass by itself, as a lack of memory or a hiccup of a disk or a network may."""
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno not in _PERMANENT_ERRORS)


def _is_worth_retrying(task: "Task[..., Any]", task_run: TaskRun, state: State[Any]) -> bool:
    return is_transient(state.result(raise_on_failure=False))


_OPTIONS: dict[str, Any] = {
    "cache_policy": NO_CACHE,
    "persist_result": False,
    "retries": len(RETRY_DELAYS),
    "retry_delay_seconds": RETRY_DELAYS,
    "retry_condition_fn": _is_worth_retrying,
}


@task(name="play-chunk", task_run_name="play {deals}", **_OPTIONS)
def play_chunk(run_id: str, chunk: str, deals: str) -> None:
    """Play about a second's worth of deals."""
    _do(play_chunk, run_id=run_id, chunk=chunk, deals=deals)


@task(name="train-step", task_run_name="train @{agent}, step {step}", **_OPTIONS)
def train_step(run_id: str, agent: str, step: int) -> None:
    """Take a learner from one checkpoint to the next, and test it."""
    _do(train_step, run_id=run_id, agent=agent, step=step)


@task(name="work-in-parallel", task_run_name="{name}-{number}", cache_policy=NO_CACHE, persist_result=False)
def work_in_parallel(run_id: str, name: str, number: int, batch: int) -> None:
    """Do one piece of a step, such as some of its self-play. If it fails, the whole step is tried again."""
    _do(work_in_parallel, run_id=run_id, name=name, number=number, batch=batch)


@task(name="rank", task_run_name="rank {entrants} entrants", **_OPTIONS)
def rank(run_id: str, entrants: int) -> None:
    """Work out the ratings and their intervals."""
    _do(rank, run_id=run_id, entrants=entrants)


@task(name="store", task_run_name="store the results", **_OPTIONS)
def store(run_id: str) -> None:
    """Write the run's rows and its report to the workspace."""
    _do(store, run_id=run_id)


@task(name="publish", task_run_name="publish to MLflow", **_OPTIONS)
def publish(run_id: str) -> None:
    """Log the run's figures, files and models."""
    _do(publish, run_id=run_id)
