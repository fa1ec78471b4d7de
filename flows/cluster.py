"""Work on a Dask cluster. Prefect's tasks stay in this process and wait for it, so workers need no server or disk."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

from ..engine.errors import InputError, needs_extra
from .jobs.runner import Fetch

_Done = TypeVar("_Done")
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 600
"""For a cluster that has lost all of its workers."""


def _fetch_from_flow(mailbox: str, step: int) -> bytes:
    """On a worker."""
    from distributed import Queue

    with closing(Queue(mailbox)) as requests, closing(Queue(reply_to := uuid.uuid4().hex)) as replies:
        requests.put([reply_to, step])
        return bytes(replies.get(timeout=_PATIENCE_SECONDS))


@dataclass(frozen=True)
class DaskCluster:
    client: Any

    @property
    def threads(self) -> int:
        return int(sum(self.client.nthreads().values()))

    def call(
        self, work: Callable[[], _Done], check: Callable[[], None], attend: Callable[[], None] = lambda: None
    ) -> _Done:
        future, manned = self.client.submit(work, pure=False), time.monotonic()
        try:
            while not future.done():
                check()
                attend()
                time.sleep(0.02)
                if time.monotonic() - manned > _PATIENCE_SECONDS:
                    if not self.threads:
                        raise ConnectionError("the cluster has no workers left")
                    manned = time.monotonic()
            done: _Done = future.result()
            return done
        finally:
            future.release()

    def call_fetching(self, work: Callable[[Fetch], _Done], check: Callable[[], None], fetch: Fetch) -> _Done:
        from distributed import Queue

        with closing(Queue(mailbox := uuid.uuid4().hex, client=self.client)) as requests:

            def attend() -> None:
                while requests.qsize():
                    reply_to, step = requests.get()
                    with closing(Queue(reply_to, client=self.client)) as replies:
                        replies.put(fetch(step))

            return self.call(partial(work, partial(_fetch_from_flow, mailbox)), check, attend)


@contextmanager
def joined(address: str) -> Iterator[DaskCluster]:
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
