"""The inside of a server process: it announces itself, and ends itself when it is no longer wanted."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from ..garbage import collect_less_often
from ..locks import is_held, lock, try_lock
from .control import Server

LOOPBACK = "127.0.0.1"


class Host:
    """Makes this process the workspace's one server of that name, or exits if there is one already."""

    def __init__(self, server: Server, idle_seconds: float = 0.0, grace_seconds: float = 0.0) -> None:
        alive = try_lock(server.file("alive"))
        if alive is None:
            sys.exit(0)
        collect_less_often()
        self._server, self._locks = server, [alive]
        self._idle_seconds, self._grace_seconds = idle_seconds, grace_seconds
        self.note_use()
        _in_background(self._watch)

    def note_use(self) -> None:
        self._last_use = time.monotonic()

    def bind(self, usual_port: int, keep_last: bool = True) -> socket.socket:
        """A loopback socket on the port that this server last had, else on the usual one, else on any."""
        ready = self._server.file("ready")
        last = urlsplit(ready.read_text()).port if keep_last and ready.exists() else None
        for port in (last or usual_port, usual_port):
            with suppress(OSError):
                return socket.create_server((LOOPBACK, port))
        return socket.create_server((LOOPBACK, 0))

    def free_port(self, usual_port: int, keep_last: bool = True) -> int:
        with self.bind(usual_port, keep_last) as probe:
            return int(probe.getsockname()[1])

    def announce(self, address: str) -> None:
        self._server.file("ready").write_text(address)
        self._locks.append(lock(self._server.file("ready")))

    def announce_when_up(self, port: int, health_path: str) -> None:
        def announce() -> None:
            address = f"http://{LOOPBACK}:{port}"
            while not _answers(address + health_path):
                time.sleep(0.1)
            self.announce(address)

        _in_background(announce)

    def _watch(self) -> None:
        try:
            while not self._unwanted():
                time.sleep(0.2)
        finally:
            if self._grace_seconds:
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(self._grace_seconds)
            os.killpg(os.getpid(), signal.SIGKILL)  # this process leads its own group, which has its children

    def _unwanted(self) -> bool:
        alive = self._server.file("alive")
        moved = not alive.exists() or not os.path.samestat(alive.stat(), os.fstat(self._locks[0].fileno()))
        if moved or is_held(self._server.file("stop")):
            return True
        unused = try_lock(self._server.file("used"), patience=0)
        if unused is None:
            self.note_use()
        elif time.monotonic() - self._last_use >= self._idle_seconds:
            self._locks.append(unused)  # so that a new user waits for this server to go, and starts another
            return True
        else:
            unused.close()
        return False


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
