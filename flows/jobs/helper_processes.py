"""Processes that do Python's work for a job's threads, since threads run Python only one at a time."""

import pickle
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Generic, ParamSpec, TypeVar

from ...agents.outside.python_processes import WAIT_SECONDS, ProcessPool, PythonProcess

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_COMMAND = f"from {__name__} import serve; serve()"


class _UnloadableError(Exception):
    """The function names a class that only the job's process has."""


class _Helper(PythonProcess):
    """The job's end of one helper process."""

    def __init__(self, pickled: bytes | None) -> None:
        super().__init__(_COMMAND)
        self._unsent = pickled

    def ask(self, call: object, check: Callable[[], None]) -> Any:
        """Give the result of a call, or raise its error. The function goes along with the first call."""
        with self.talking("helper"):
            self.connection.send((self._unsent, call))
            self._unsent = None
            while not self.connection.poll(WAIT_SECONDS):
                check()
            outcome, value = self.connection.recv()
        if outcome == "failed":
            raise value
        return value


class HelperProcesses(ProcessPool[_Helper], Generic[_Arguments, _Result]):
    """A function's stand-in, which calls it in another process, or in this one if it cannot be sent."""

    def __init__(self, function: Callable[_Arguments, _Result], check: Callable[[], None]) -> None:
        """Prepare to send a function. `check` is called now and then, and raises once no result is wanted."""
        pickled = None
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            pickled = pickle.dumps(function)
        super().__init__(partial(_Helper, pickled))
        self._function = function
        self._check = check
        self._can_be_sent = pickled is not None

    def __call__(self, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if self._can_be_sent:
            with suppress(_UnloadableError), self.borrowed() as helper:
                result: _Result = helper.ask((arguments, keywords), self._check)
                return result
            self._can_be_sent = False
        return self._function(*arguments, **keywords)


def serve() -> None:
    """Be a helper, until the job closes the socket."""
    job = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        pickled, (arguments, keywords) = job.recv()
        try:
            function = pickle.loads(pickled)  # noqa: S301 - the job has just sent it, and it is never stored
        except (ImportError, AttributeError):
            return job.send(("failed", _UnloadableError()))
        while True:
            try:
                job.send(("done", function(*arguments, **keywords)))
            except Exception as error:
                error.add_note(f"In a helper's process:\n{traceback.format_exc()}")
                job.send(("failed", error))
            _, (arguments, keywords) = job.recv()
