"""Sparring's end of a bot's host: the process that starts and ends its instances."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...engine.errors import InputError
from ...engine.referee import PlayerError
from . import host
from .snapshot import Snapshot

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

    def launch(self, files: tuple[int, int, int]) -> int:
        return self._request("fork", files)

    def end(self, instance: int) -> None:
        self._request(f"end {instance}", answered=False)

    def reap(self, instance: int) -> str:
        return ending_text(self._request(f"ask {instance}"))

    def _request(self, text: str, files: tuple[int, ...] = (), answered: bool = True) -> int:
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
