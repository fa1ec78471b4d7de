"""Further Python processes for a job's threads, which run Python only one at a time themselves."""

import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import Generic, Self, TypeVar

from ...engine.errors import StoppedError

WAIT_SECONDS = 0.1
"""A thread whose process is silent looks this often whether the job is stopping."""
_STANDARD_ERROR = 2


class PythonProcess:
    """A process that runs some code, whose first argument is the file descriptor of the far end of `connection`."""

    def __init__(self, code: str) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # for what a user's code prints
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the job to handle
            )
        self.connection = Connection(ours.detach())

    @contextmanager
    def talking(self, role: str) -> Iterator[None]:
        """Turn a broken connection into an error that says how the process ended."""
        try:
            yield
        except (EOFError, ConnectionError):
            raise ChildProcessError(f"a {role}'s process ended with status {self._process.wait()}") from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.connection.close()


_Process = TypeVar("_Process", bound=PythonProcess)


class ProcessPool(Generic[_Process]):
    """Lends processes to threads, and starts one whenever none is idle. They all end with the `with` block."""

    def __init__(self, start: Callable[[], _Process]) -> None:
        self._start = start
        self._idle: list[_Process] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def borrowed(self) -> Iterator[_Process]:
        """Lend a process to one thread. After an error it is ended, since it may be half-way through some work."""
        with self._lock:
            if self._is_closed:
                raise StoppedError
            process = self._idle.pop() if self._idle else self._start()
        with ExitStack() as stack:
            stack.callback(process.close)
            yield process
            with self._lock:
                if not self._is_closed:
                    self._idle.append(process)
                    stack.pop_all()
