"""Processes that do Python's work for a job's threads, since threads run Python only one at a time."""

import pickle
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, ParamSpec, Self, TypeVar

from ...engine.errors import StoppedError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_WAIT_SECONDS = 0.1
"""A thread whose helper is silent looks this often whether the job is stopping."""
_STANDARD_ERROR = 2
_COMMAND = f"from {__name__} import serve; serve()"


class HelperProcesses(Generic[_Arguments, _Result]):
    """Calling this calls a function in another process. One is started when none is idle, and all end with the block.

    A function that cannot be sent to another process is called in this one.
    """

    def __init__(self, function: Callable[_Arguments, _Result], check: Callable[[], None]) -> None:
        """`check` is called now and then, and raises once no result is wanted."""
        self._function = function
        self._check = check
        self._idle: list[_Helper] = []
        self._lock = threading.Lock()
        self._is_closed = False
        self._pickled: bytes | None = None
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            self._pickled = pickle.dumps(function)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop().close()

    def __call__(self, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        pickled = self._pickled
        if pickled is None:
            return self._function(*arguments, **keywords)
        with self._lock:
            if self._is_closed:
                raise StoppedError
            helper = self._idle.pop() if self._idle else _Helper(pickled)
        with ExitStack() as stack:
            stack.callback(helper.close)
            outcome, value = helper.ask((arguments, keywords), self._check)
            with self._lock:
                if outcome == "done" and not self._is_closed:
                    self._idle.append(helper)
                    stack.pop_all()
        if outcome == "unloadable":
            self._pickled = None
            return self._function(*arguments, **keywords)
        if outcome == "failed":
            raise value
        result: _Result = value
        return result


class _Helper:
    def __init__(self, pickled: bytes) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _COMMAND, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # for what a user's bot prints
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the job to handle
            )
        self._connection = Connection(ours.detach())
        self._unsent: bytes | None = pickled

    def ask(self, call: object, check: Callable[[], None]) -> tuple[str, Any]:
        """Give how the call ended, and its result or error. The function goes along with the first call."""
        try:
            self._connection.send((self._unsent, call))
            self._unsent = None
            while not self._connection.poll(_WAIT_SECONDS):
                check()
            answer: tuple[str, Any] = self._connection.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError(f"a helper's process ended with status {self._process.wait()}") from None
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


def serve() -> None:
    """Be a helper, until the job closes the socket."""
    job = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        pickled, (arguments, keywords) = job.recv()
        try:
            function = pickle.loads(pickled)  # noqa: S301 - the job has just sent it, and it is never stored
        except (ImportError, AttributeError):  # it names a class that only the job's process has
            return job.send(("unloadable", None))
        while True:
            try:
                job.send(("done", function(*arguments, **keywords)))
            except Exception as error:
                error.add_note(f"In a helper's process:\n{traceback.format_exc()}")
                job.send(("failed", error))
            _, (arguments, keywords) = job.recv()
