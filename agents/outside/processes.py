"""Sparring's end of a bot's processes: its host, and the copies that play."""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ...engine.errors import InputError
from ...engine.formatting import number_text
from ...engine.referee import MAX_PRINTED, PlayerError
from . import host
from .snapshot import Snapshot

_MAX_LINE = 1_000_000
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def ending_text(status: int) -> str:
    return f"was ended: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"


class Host:
    """One bot, loaded. Its process ends with this object."""

    def __init__(self, snapshot: Snapshot, **bot: Any) -> None:
        folder = tempfile.mkdtemp(prefix="sparring-bot-")
        snapshot.write(Path(folder))
        self._control, theirs = socket.socketpair()
        self._answers, self._lock = self._control.makefile("rb"), threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-PBu",
                    "-m",
                    host.__name__,
                    json.dumps(bot | {"entry": snapshot.entry, "folder": folder}),
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        weakref.finalize(self, _close, self._control, self._process, folder)
        if not (answer := self._answers.readline()):
            late = self._process.wait() == -signal.SIGALRM
            cause = f"took over {host.LOAD_SECONDS} s" if late else ending_text(self._process.wait())
            raise InputError(f"{snapshot.entry} {cause} while it was loading")
        if problem := json.loads(answer):
            raise InputError(problem)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def request(self, text: str, files: tuple[int, ...] = (), answered: bool = True) -> int:
        with self._lock:
            try:
                socket.send_fds(self._control, [text.encode().ljust(host.REQUEST_BYTES)], files)
                return int(self._answers.readline()) if answered else 0
            except (OSError, ValueError):
                raise PlayerError("exit", "the process that loaded it has ended", "") from None


def _close(control: socket.socket, process: subprocess.Popen[bytes], folder: str) -> None:
    with suppress(OSError):
        control.shutdown(socket.SHUT_RDWR)
    with suppress(subprocess.TimeoutExpired):
        process.wait(1)
    process.kill()
    shutil.rmtree(folder, ignore_errors=True)


class Copy:
    """One running instance of a bot. It answers each line with a line."""

    def __init__(self, source: Host, printed: bytearray) -> None:
        self._host, self._printed, self._unread = source, printed, b""
        (stdin, self._requests), (self._replies, stdout), (self._log, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._id: int | None = None
        try:
            self._id = source.request("fork", (stdin, stdout, stderr))
        finally:
            for file in (stdin, stdout, stderr, *(self._requests, self._replies, self._log) * (self._id is None)):
                os.close(file)
        self._poll = select.poll()
        for file in (self._requests, self._replies, self._log):
            os.set_blocking(file, False)
        for file in (self._replies, self._log):
            self._poll.register(file, select.POLLIN)

    def ask(self, line: bytes, seconds: float) -> dict[str, Any]:
        """A PlayerError from here means that this copy is of no more use."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                line = line[os.write(self._requests, line) :] if line else line
            except BlockingIOError:
                pass
            except BrokenPipeError:
                raise self._gone() from None
            if not line and self._unread and (reply := self._next_reply()) is not None:
                return reply
            if (left := deadline - time.monotonic()) <= 0:
                raise PlayerError("slow", f"gave no answer within the limit of {number_text(seconds)} s", "")
            for file, _ in self._poll.poll(1 if line else 1000 * min(left, 60)):
                self._read(file)

    def _read(self, file: int) -> None:
        content = os.read(file, 65_536)
        if file == self._log:
            self._keep(content)
            if not content:
                self._poll.unregister(file)
        elif not content:
            raise self._gone()
        elif len(self._unread) > _MAX_LINE:
            raise PlayerError("crash", f"wrote more than {_MAX_LINE:,} bytes as an answer", "")
        else:
            self._unread += content

    def _next_reply(self) -> dict[str, Any] | None:
        """A line that is not a JSON object counts as printing."""
        *lines, self._unread = self._unread.split(b"\n")
        for number, line in enumerate(lines):
            try:
                reply = from_json(line)
            except ValueError:
                reply = None
            if isinstance(reply, dict):
                self._unread = b"\n".join([*lines[number + 1 :], self._unread])
                return reply
            self._keep(line + b"\n")
        return None

    def _keep(self, content: bytes) -> None:
        self._printed += content[: max(0, MAX_PRINTED - len(self._printed))]

    def _last_words(self) -> None:
        with suppress(BlockingIOError):
            self._keep(os.read(self._log, 65_536))

    def _gone(self) -> PlayerError:
        copy, self._id = self._id, None
        ending = ending_text(self._host.request(f"ask {copy}"))
        self._last_words()
        return PlayerError("exit", f"its process {ending}", self._printed[-2000:].decode(errors="replace"))

    def close(self) -> None:
        self._last_words()
        if self._id:
            with suppress(PlayerError):
                self._host.request(f"end {self._id}", answered=False)
        for file in (self._requests, self._replies, self._log):
            os.close(file)
