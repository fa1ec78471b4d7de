"""The inside of a server process: it announces itself, and ends itself when it is no longer wanted."""

import os
import re
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import httpx

from ..garbage import collect_less_often
from ..locks import is_held, lock, try_lock
from .control import ALIVE_LOCK, Server

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"
_HEALTH_POLL_SECONDS = 0.1
_WATCH_SECONDS = 0.2


class Host:
    """The part of a process that makes it the workspace's one server of a name, and ends it when it is not wanted.

    `Server.launch` must have started the process, or else it must lead its process group and bring the lock `alive`. It
    ends after `idle_seconds` without a user, and gets `grace_seconds` between SIGTERM and SIGKILL.
    """

    def __init__(
        self,
        server: Server,
        idle_seconds: float = 0.0,
        grace_seconds: float = 0.0,
        on_stop: Callable[[], None] = lambda: None,
        alive: BinaryIO | None = None,
        address: str = LOOPBACK,
    ) -> None:
        alive = alive or os.fdopen(int(os.environ.pop(ALIVE_LOCK)), "rb")
        os.set_inheritable(alive.fileno(), False)
        collect_less_often()
        self._server = server
        self._locks = [alive]
        self._idle_seconds = idle_seconds
        self._grace_seconds = grace_seconds
        self._on_stop = on_stop
        self._address = address
        self._kept: dict[Path, bytes] = {}
        self.note_use()
        _in_background(self._watch)

    def note_use(self) -> None:
        self._last_use = time.monotonic()

    def bind(self, usual_port: int, keep_last: bool = True) -> socket.socket:
        """Open a socket on the port that this server last had, else on the usual one, else on any."""
        ready = self._server.file("ready")
        last = re.search(rb":(\d{4,5})$", ready.read_bytes()) if keep_last and ready.exists() else None
        ports = [int(last[1]), usual_port] if last else [usual_port]
        for port in ports:
            with suppress(OSError, OverflowError):
                return socket.create_server((self._address, port))
        return socket.create_server((self._address, 0))

    def free_port(self, usual_port: int, keep_last: bool = True) -> int:
        with self.bind(usual_port, keep_last) as probe:
            return int(probe.getsockname()[1])

    def announce(self, address: str) -> None:
        """Tell clients that the server is ready at this address."""
        self._server.file("ready").write_text(address)
        self._locks.append(lock(self._server.file("ready")))
        self.keep(self._server.file("ready"))

    def keep(self, path: Path) -> None:
        """Write a file again whenever it is cut short, since clients need it to reach this server."""
        self._kept[path] = path.read_bytes()

    def _mend_kept_files(self) -> None:
        for path, content in list(self._kept.items()):
            with suppress(OSError):
                if path.stat().st_size < len(content):
                    path.write_bytes(content)

    def announce_when_up(self, port: int, health_path: str) -> None:
        """Announce the server's address as soon as it answers at this path, without waiting for that."""

        def announce() -> None:
            address = f"http://{LOOPBACK if self._address == EVERY_ADDRESS else self._address}:{port}"
            with httpx.Client(trust_env=False) as client:  # making one takes a fifth of the pause between tries
                while not _answers(client, address + health_path):
                    time.sleep(_HEALTH_POLL_SECONDS)
            self.announce(address)

        _in_background(announce)

    def _watch(self) -> None:
        try:
            while not self._unwanted():
                self._mend_kept_files()
                time.sleep(_WATCH_SECONDS)
            self._on_stop()
        finally:
            if self._grace_seconds:
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(self._grace_seconds)
            os.killpg(os.getpid(), signal.SIGKILL)  # this process leads its own group, which has its children

    def _unwanted(self) -> bool:
        """Tell whether the server should end: its workspace has gone, it was asked to stop, or it has been idle."""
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


def _answers(client: httpx.Client, url: str) -> bool:
    try:
        return client.get(url).is_success
    except httpx.TransportError:
        return False


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
