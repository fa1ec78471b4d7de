"""A running ACPC bot: its process, and its connection over loopback."""

import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

CONNECT_SECONDS = 25
"""A bot has this long to connect and send its version. It is less than a seat allows, so that the cause is told."""
LEAVE_SECONDS = 1.0
"""A bot has this long to finish once its connection has ended."""

_HOST = "127.0.0.1"
_VERSION = "VERSION:2."
_COMMENTS = ("#", ";")
_MAX_LINE = 4096
_POLL_SECONDS = 0.05
_INTERPRETERS = {".sh": ["bash"], ".pl": ["perl"], ".rb": ["ruby"], ".js": ["node"], ".jar": ["java", "-jar"]}
"""These run a file that has no #! line."""


class NotStartedError(Exception):
    """The bot did not get as far as its first hand. The message says why."""


class Program:
    """A bot that was started as `file HOST PORT` in its own folder, with which lines are exchanged.

    The bot prints where this process does, and stays in its process group, so whatever ends the one ends the other.
    """

    def __init__(self, file: Path) -> None:
        deadline = time.monotonic() + CONNECT_SECONDS
        with socket.create_server((_HOST, 0)) as listener:
            self._start(file, port=listener.getsockname()[1])
            self._socket = self._accept(listener, deadline)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self._socket.makefile("rb")
        self._check_version(deadline)

    def _start(self, file: Path, port: int) -> None:
        # A start script may leave the bot in the background. All that it starts inherits one end of this pipe.
        self._lifeline, inherited = os.pipe()
        search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        command = [*_interpreter_for(file), f"./{file.name}", _HOST, str(port)]
        try:
            self._process = subprocess.Popen(
                command,
                cwd=file.parent,
                env=os.environ | {"PATH": search_path, "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                pass_fds=[inherited],
            )
        except OSError as error:
            raise NotStartedError(
                f"cannot run {command[0]} ({error.strerror}); a program must be built for this machine, "
                "and a script needs a #! line, Unix line endings and its interpreter"
            ) from None
        finally:
            os.close(inherited)

    def _accept(self, listener: socket.socket, deadline: float) -> socket.socket:
        listener.settimeout(_POLL_SECONDS)
        while time.monotonic() < deadline:
            has_ended = self._process.poll() is not None and self._all_have_ended(seconds=0)
            with suppress(TimeoutError):
                return listener.accept()[0]
            if has_ended:
                status = self._process.returncode
                raise NotStartedError(f"it ended with status {status} before it connected to the HOST and PORT given")
        raise NotStartedError(f"it did not connect to the HOST and PORT given within {CONNECT_SECONDS} s")

    def _all_have_ended(self, *, seconds: float) -> bool:
        """Wait so long for the bot and all that it started to end, and tell whether they have."""
        readable, _, _ = select.select([self._lifeline], [], [], seconds)
        return bool(readable)

    def _check_version(self, deadline: float) -> None:
        wanted = "its first line must be VERSION:2.0.0"
        self._socket.settimeout(max(deadline - time.monotonic(), _POLL_SECONDS))
        try:
            line = self.receive()
        except TimeoutError:
            raise NotStartedError(f"{wanted}, but it sent no whole line within {CONNECT_SECONDS} s") from None
        except ConnectionError:
            self.hang_up()
            raise NotStartedError(f"{wanted}, but it closed its connection") from None
        if not line.startswith(_VERSION):
            raise NotStartedError(f"{wanted}, but it sent {line!r}")
        self._socket.settimeout(None)

    def send(self, lines: list[str]) -> None:
        """Send these lines, or raise ConnectionError."""
        self._socket.sendall("".join(f"{line}\r\n" for line in lines).encode())

    def receive(self) -> str:
        """Wait for the next line that is neither blank nor a comment, or raise ConnectionError."""
        while True:
            if sys.platform == "linux":
                # Otherwise a bot that writes its answer in two parts waits 40 ms for the first to be acknowledged.
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            content = self._lines.readline(_MAX_LINE)
            if not content:
                raise ConnectionError
            line = content.decode(errors="replace").rstrip()
            if line and not line.startswith(_COMMENTS):
                return line

    def hang_up(self) -> int | None:
        """End the connection, and let the bot finish. Return its exit status, or None if it is still running."""
        deadline = time.monotonic() + LEAVE_SECONDS
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._all_have_ended(seconds=LEAVE_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(deadline - time.monotonic())
        return self._process.returncode


def _interpreter_for(file: Path) -> list[str]:
    """Return the words that come before a file in its command. A program, or a script with a #! line, has none."""
    suffix = file.suffix.lower()
    if suffix == ".py":
        return [sys.executable]
    with file.open("rb") as content:
        if content.read(2) == b"#!":
            return []
    return _INTERPRETERS.get(suffix, [])
