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
_QUOTED_BYTES = 2000
"""When an instance ends by itself, its fault quotes so much from the end of its printing."""
_LONGEST_POLL_SECONDS = 60
_WRITE_RETRY_MILLISECONDS = 1


class Launcher(Protocol):
    """Starts and ends the instances of one bot. Each method may raise PlayerError."""

    def launch(self, files: tuple[int, int, int]) -> int:
        """Start an instance with this standard input, output and error, and return its number."""

    def end(self, instance: int) -> None:
        """End an instance, and all that it has started."""

    def reap(self, instance: int) -> str:
        """End an instance that has stopped answering, and say how it ended, as in "exited with status 3"."""


class LineReader:
    """Finds the JSON objects in what a pipe or a socket delivers. Any other line is added to `printed`."""

    def __init__(self, printed: bytearray) -> None:
        self._printed = printed
        self._unread = bytearray()

    def feed(self, content: bytes) -> None:
        """Take newly read bytes, or raise PlayerError if the line so far is already too long."""
        if len(self._unread) > MAX_LINE:
            raise PlayerError("crash", f"wrote more than {MAX_LINE:,} bytes as an answer", "")
        self._unread += content

    def next_object(self) -> dict[str, Any] | None:
        """Return the next object whose line is complete, if there is one."""
        unread = self._unread
        while (newline := unread.find(b"\n")) >= 0:
            line = unread[: newline + 1]
            del unread[: newline + 1]
            try:
                found = from_json(line)
            except ValueError:
                found = None
            if isinstance(found, dict):
                return found
            self._add_to_printed(line)
        return None

    def _add_to_printed(self, content: bytes | bytearray) -> None:
        self._printed += content[: max(0, MAX_PRINTED - len(self._printed))]


def too_slow(seconds: float) -> PlayerError:
    """Make the fault of a player that has let its clock run out."""
    return PlayerError("slow", f"gave no answer within the limit of {number_text(seconds)} s", "")


class Instance(LineReader):
    """A bot's process for one match, which answers each line with a line."""

    def __init__(self, launcher: Launcher, printed: bytearray) -> None:
        super().__init__(printed)
        self._launcher = launcher
        stdin, self._requests = os.pipe()
        self._replies, stdout = os.pipe()
        self._log, stderr = os.pipe()
        try:
            self._number: int | None = launcher.launch((stdin, stdout, stderr))
            """The launcher knows the instance by this number. It is None once the instance has been reaped."""
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for file in (stdin, stdout, stderr):
                os.close(file)
        self._poll = select.poll()
        for file in (self._requests, self._replies, self._log):
            os.set_blocking(file, False)
        for file in (self._replies, self._log):
            self._poll.register(file, select.POLLIN)

    def ask(self, line: bytes, seconds: float) -> dict[str, Any]:
        """Send a line, and wait so long for the answer. After a PlayerError this instance is of no more use."""
        deadline = time.monotonic() + seconds
        unsent = line
        while True:
            if unsent:
                unsent = self._write(unsent)
            if not unsent and self._unread:
                reply = self.next_object()
                if reply is not None:
                    return reply
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                raise too_slow(seconds)
            milliseconds = _WRITE_RETRY_MILLISECONDS if unsent else 1000 * min(seconds_left, _LONGEST_POLL_SECONDS)
            for file, _ in self._poll.poll(milliseconds):
                self._read(file)

    def _write(self, content: bytes) -> bytes:
        """Write as much as the pipe takes without waiting, and return the rest."""
        try:
            written = os.write(self._requests, content)
        except BlockingIOError:
            return content
        except BrokenPipeError:
            raise self._gone() from None
        return content[written:]

    def _read(self, file: int) -> None:
        content = os.read(file, READ_BYTES)
        if file == self._log:
            self._add_to_printed(content)
            if not content:
                self._poll.unregister(file)
        elif not content:
            raise self._gone()
        else:
            self.feed(content)

    def _read_last_printing(self) -> None:
        with suppress(BlockingIOError):
            self._add_to_printed(os.read(self._log, READ_BYTES))

    def _gone(self) -> PlayerError:
        """Reap an instance that has closed its pipes, and return the fault that says how it ended."""
        assert self._number is not None
        number = self._number
        self._number = None
        ending = self._launcher.reap(number)
        self._read_last_printing()
        return PlayerError("exit", f"its process {ending}", self._printed[-_QUOTED_BYTES:].decode(errors="replace"))

    def close(self) -> None:
        """End the instance, and all that it has started."""
        self._read_last_printing()
        if self._number is not None:
            with suppress(PlayerError):
                self._launcher.end(self._number)
        self._close_pipes()

    def _close_pipes(self) -> None:
        for file in (self._requests, self._replies, self._log):
            os.close(file)
