"""One running instance of a bot, as the referee speaks to it."""

import os
import select
import time
from contextlib import suppress
from typing import Any, Protocol

from pydantic_core import from_json

from ...engine.formatting import number_text
from ...engine.referee import MAX_PRINTED, PlayerError

MAX_LINE = 1_000_000
READ_BYTES = 65_536


class Launcher(Protocol):
    """This starts and ends the instances of one bot. Each method may raise PlayerError."""

    def launch(self, files: tuple[int, int, int]) -> int:
        """Start an instance with this standard input, output and error, and give its number."""

    def end(self, instance: int) -> None:
        """End an instance, and all that it has started."""

    def reap(self, instance: int) -> str:
        """End an instance that has stopped answering, and say how it ended, as in "exited with status 3"."""


class LineReader:
    """This finds the JSON objects in what a pipe or a socket delivers. Any other line counts as printing."""

    def __init__(self, printed: bytearray) -> None:
        self._printed = printed
        self._unread = bytearray()

    def feed(self, content: bytes) -> None:
        if len(self._unread) > MAX_LINE:
            raise PlayerError("crash", f"wrote more than {MAX_LINE:,} bytes as an answer", "")
        self._unread += content

    def next_object(self) -> dict[str, Any] | None:
        """Return the next object whose line is complete, if there is one."""
        unread = self._unread
        while end := unread.find(b"\n") + 1:
            line = unread[:end]
            del unread[:end]
            try:
                found = from_json(line)
            except ValueError:
                found = None
            if isinstance(found, dict):
                return found
            self._keep(line)
        return None

    def _keep(self, content: bytes | bytearray) -> None:
        self._printed += content[: max(0, MAX_PRINTED - len(self._printed))]


def too_slow(seconds: float) -> PlayerError:
    return PlayerError("slow", f"gave no answer within the limit of {number_text(seconds)} s", "")


class Instance(LineReader):
    """It answers each line with a line."""

    def __init__(self, source: Launcher, printed: bytearray) -> None:
        super().__init__(printed)
        self._host = source
        (stdin, self._requests), (self._replies, stdout), (self._log, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._id: int | None = None
        try:
            self._id = source.launch((stdin, stdout, stderr))
        finally:
            for file in (stdin, stdout, stderr, *(self._requests, self._replies, self._log) * (self._id is None)):
                os.close(file)
        self._poll = select.poll()
        for file in (self._requests, self._replies, self._log):
            os.set_blocking(file, False)
        for file in (self._replies, self._log):
            self._poll.register(file, select.POLLIN)

    def ask(self, line: bytes, seconds: float) -> dict[str, Any]:
        """A PlayerError from here means that this instance is of no more use."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                line = line[os.write(self._requests, line) :] if line else line
            except BlockingIOError:
                pass
            except BrokenPipeError:
                raise self._gone() from None
            if not line and self._unread and (reply := self.next_object()) is not None:
                return reply
            if (left := deadline - time.monotonic()) <= 0:
                raise too_slow(seconds)
            for file, _ in self._poll.poll(1 if line else 1000 * min(left, 60)):
                self._read(file)

    def _read(self, file: int) -> None:
        content = os.read(file, READ_BYTES)
        if file == self._log:
            self._keep(content)
            if not content:
                self._poll.unregister(file)
        elif not content:
            raise self._gone()
        else:
            self.feed(content)

    def _last_words(self) -> None:
        with suppress(BlockingIOError):
            self._keep(os.read(self._log, READ_BYTES))

    def _gone(self) -> PlayerError:
        assert self._id is not None
        instance, self._id = self._id, None
        ending = self._host.reap(instance)
        self._last_words()
        return PlayerError("exit", f"its process {ending}", self._printed[-2000:].decode(errors="replace"))

    def close(self) -> None:
        self._last_words()
        if self._id is not None:
            with suppress(PlayerError):
                self._host.end(self._id)
        for file in (self._requests, self._replies, self._log):
            os.close(file)
