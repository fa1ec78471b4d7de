"""The table's sockets. One thread serves them all, whenever the game waits and between its moves."""

import hmac
import ipaddress
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from ...engine.errors import InputError
from .address import SeatAddress
from .connection import Connection, say_goodbye

MAX_STRANGERS = 64
"""So many connections may be waiting to give a token. One more pushes out the oldest."""
TOKEN_SECONDS = 10.0
MAX_TOKEN_LINE = 200
_CHECK_SECONDS = 0.2


class Guest(Protocol):
    """A seat, as the server sees it."""

    token: str
    connection: Connection | None

    def arrive(self, link: socket.socket) -> None:
        """Take over a socket that has given this seat's token."""

    def exchange(self) -> None:
        """Send and read what can be, without waiting."""


@dataclass
class _Stranger:
    """A connection that has not given a token yet."""

    deadline: float
    line: bytes = b""


def listen(address: str, port: int) -> socket.socket:
    """Open a listening socket, or raise InputError."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot serve at {address}, port {port}: {cause}. Give another --address or --port") from None


class Server:
    """Accepts connections, and hands each to the seat whose token it gives."""

    def __init__(self, address: str, port: int, check: Callable[[], None]) -> None:
        """`check` is called several times a second, and raises to stop the table."""
        self.guests: list[Guest] = []
        self._check = check
        self._strangers: dict[socket.socket, _Stranger] = {}
        self._listener = listen(address, port)
        self._listener.setblocking(False)

    def address_of(self, guest: Guest) -> SeatAddress:
        """Return the address to hand out for a seat."""
        host, port, *_ = self._listener.getsockname()
        if ipaddress.ip_address(host).is_unspecified:
            host = socket.gethostname()
        return SeatAddress(host, port, guest.token)

    def serve(self, seconds: float = _CHECK_SECONDS) -> None:
        """Deal with whatever is ready, or wait a short while for something, but no longer than this."""
        self._check()
        poll = select.poll()
        handlers: dict[int, Callable[[], None]] = {}

        def watch(link: socket.socket, handler: Callable[[], None], events: int = select.POLLIN) -> None:
            poll.register(link, events)
            handlers[link.fileno()] = handler

        for guest in self.guests:
            if guest.connection:
                events = select.POLLIN | select.POLLOUT if guest.connection.unsent else select.POLLIN
                watch(guest.connection.link, guest.exchange, events)
        for link in self._strangers:
            watch(link, partial(self._hear, link))
        watch(self._listener, self._accept)
        for file, _ in poll.poll(1000 * max(0.0, min(seconds, _CHECK_SECONDS))):
            handlers[file]()
        for link, stranger in list(self._strangers.items()):
            if time.monotonic() > stranger.deadline:
                self._turn_away(link, "no token was given in time")

    def close(self) -> None:
        for link in list(self._strangers):
            self._turn_away(link, "the table is closed")
        self._listener.close()

    def _accept(self) -> None:
        for _ in range(MAX_STRANGERS):
            try:
                link, _ = self._listener.accept()
            except OSError:
                return
            link.setblocking(False)
            if len(self._strangers) == MAX_STRANGERS:
                self._turn_away(next(iter(self._strangers)), "no token was given in time")
            self._strangers[link] = _Stranger(time.monotonic() + TOKEN_SECONDS)
            self._hear(link)

    def _hear(self, link: socket.socket) -> None:
        """Read up to the end of the first line and no further, since the rest is for the seat."""
        stranger = self._strangers.get(link)
        if not stranger:
            return
        try:
            waiting = link.recv(MAX_TOKEN_LINE, socket.MSG_PEEK)
            start, newline, _ = waiting.partition(b"\n")
            stranger.line += link.recv(len(start) + len(newline))
        except BlockingIOError:
            return
        except OSError:
            waiting = b""
        if not waiting or len(stranger.line) > MAX_TOKEN_LINE:
            self._turn_away(link, "the first line must be a seat's token")
        elif stranger.line.endswith(b"\n"):
            self._admit(link, stranger.line.strip())

    def _admit(self, link: socket.socket, token: bytes) -> None:
        """Hand a connection to the seat that has this token. Every seat's token is compared, in constant time."""
        owners = [guest for guest in self.guests if hmac.compare_digest(guest.token.encode(), token)]
        if not owners:
            return self._turn_away(link, "no seat at this table has that token")
        del self._strangers[link]
        with suppress(OSError):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        owners[0].arrive(link)

    def _turn_away(self, link: socket.socket, reason: str) -> None:
        del self._strangers[link]
        say_goodbye(link, reason)
