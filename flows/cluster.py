"""Work on a Dask cluster. Prefect's tasks stay in this process and wait for it, so workers need no server or disk."""

import logging
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from ..agents.learning.memory import bytes_text
from ..engine.errors import InputError, StoppedError, needs_extra
from ..infra.locks import try_lock
from .jobs.runner import Fetch, Stoppable

_Done = TypeVar("_Done")
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 600
"""A job waits this long for a cluster that has lost all of its workers."""

_POLL_SECONDS = 0.02
_MACHINE_POLL_SECONDS = 0.2
_USABLE_SHARE = 0.8
"""Dask pauses a worker at this share of its memory limit, and kills it soon after."""


def _fetch_from_flow(mailbox: str, step: int) -> bytes:
    """On a worker, ask the job's process for the weights of an earlier step."""
    from distributed import Queue

    reply_to = uuid.uuid4().hex
    with closing(Queue(mailbox)) as requests, closing(Queue(reply_to)) as replies:
        requests.put([reply_to, step])
        return bytes(replies.get(timeout=_PATIENCE_SECONDS))


def _work_alone(work: Stoppable[_Done]) -> _Done:
    """On a worker, wait for the machine's lock, which also keeps the large work of different jobs apart."""
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()

    def check() -> None:
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled":
            raise StoppedError

    machine_lock = Path(tempfile.gettempdir(), f"sparring-{os.getuid()}-large-work.lock")
    while (held := try_lock(machine_lock)) is None:
        check()
    with held:
        return work(check)


@dataclass(frozen=True)
class DaskCluster:
    """The runner's `Cluster`, on Dask."""

    client: Any
    _busy_hosts: set[str] = field(default_factory=set)
    _choosing: threading.Lock = field(default_factory=threading.Lock)
    _receiving: threading.Lock = field(default_factory=threading.Lock)

    @property
    def threads(self) -> int:
        return int(sum(self.client.nthreads().values()))

    def call(
        self, work: Callable[[], _Done], check: Callable[[], None], serve_requests: Callable[[], None] = lambda: None
    ) -> _Done:
        with self._finished(work, check, serve_requests) as future:
            done: _Done = future.result()
            return done

    @contextmanager
    def _finished(
        self, work: Callable[[], Any], check: Callable[[], None], serve_requests: Callable[[], None], **placement: Any
    ) -> Iterator[Any]:
        """Submit work, and yield its future once it is done. Meanwhile call `check` and `serve_requests` often."""
        future = self.client.submit(work, pure=False, **placement)
        workers_seen = time.monotonic()
        try:
            while not future.done():
                check()
                serve_requests()
                time.sleep(_POLL_SECONDS)
                if time.monotonic() - workers_seen > _PATIENCE_SECONDS:
                    if not self.threads:
                        raise ConnectionError("the cluster has no workers left")
                    workers_seen = time.monotonic()
            yield future
        finally:
            future.release()

    def call_fetching(self, work: Callable[[Fetch], _Done], check: Callable[[], None], fetch: Fetch) -> _Done:
        from distributed import Queue

        mailbox = uuid.uuid4().hex
        with closing(Queue(mailbox, client=self.client)) as requests:

            def serve_requests() -> None:
                while requests.qsize():
                    reply_to, step = requests.get()
                    with closing(Queue(reply_to, client=self.client)) as replies:
                        replies.put(fetch(step))

            return self.call(partial(work, partial(_fetch_from_flow, mailbox)), check, serve_requests)

    @contextmanager
    def call_alone(
        self, make_work: Callable[[], Stoppable[_Done]], memory: int, check: Callable[[], None]
    ) -> Iterator[_Done]:
        with self._free_machine(memory, check) as workers:
            work = partial(_work_alone, make_work())
            placement = {"workers": workers, "allow_other_workers": True}  # so that a lost machine's work moves on
            with self._finished(work, check, lambda: None, **placement) as future, self._receiving:
                yield future.result()

    @contextmanager
    def _free_machine(self, memory: int, check: Callable[[], None]) -> Iterator[list[str]]:
        """Wait for a machine that has none of this job's large work, and give those of its workers that have room."""
        with self._choosing:
            while True:
                workers = self._workers_by_host(memory)
                free = workers.keys() - self._busy_hosts
                if free:
                    break
                check()
                time.sleep(_MACHINE_POLL_SECONDS)
            host = min(free)
            self._busy_hosts.add(host)
        try:
            yield workers[host]
        finally:
            self._busy_hosts.remove(host)

    def _workers_by_host(self, memory: int) -> dict[str, list[str]]:
        """List the workers whose memory limit allows so many bytes, or raise if there is none."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        if not workers:
            raise ConnectionError("the cluster has no workers left")
        by_host: dict[str, list[str]] = {}
        for address, about in workers.items():
            if not about["memory_limit"] or memory <= _USABLE_SHARE * about["memory_limit"]:
                by_host.setdefault(about["host"], []).append(address)
        if not by_host:
            largest = max(about["memory_limit"] for about in workers.values())
            raise InputError(
                f"a trial needs a worker with a memory limit of {bytes_text(memory / _USABLE_SHARE)}, and the cluster's"
                f" largest is {bytes_text(largest)}. Start one worker on each machine, or raise its --memory-limit"
            )
        return by_host


@contextmanager
def joined(address: str) -> Iterator[DaskCluster]:
    """Connect to a Dask scheduler, or raise InputError unless it has workers with this version of Sparring."""
    with needs_extra("dask", "--cluster"):
        from prefect_dask.client import PrefectDaskClient
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client: Any = PrefectDaskClient(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        for worker, theirs in client.run(version, "sparring", on_error="return").items():
            if theirs != version("sparring"):
                raise InputError(f"the worker {worker} needs Sparring {version('sparring')}, but has: {theirs}")
        yield DaskCluster(client)
