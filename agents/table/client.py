"""A client's end of the connection to a table. After a drop it comes back by itself."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from ...engine.errors import InputError, shortened
from ...engine.game import as_plain
from ...engine.referee import PlayerError
from ..outside.instance import READ_BYTES, LineReader
from .address import SeatAddress
from .messages import Greeting, Message

CONNECT_SECONDS = 10.0
_RETRY_SECONDS = 1.0


class Client:
    """A connection to one seat. `note` is given what its user should be told."""

    def __init__(self, address: SeatAddress, note: Callable[[str], None]) -> None:
        self._address = address
        self._note = note
        self._greeting: Greeting | None = None
        self._give_up_at: float | None = None
        try:
            self._connect()
        except OSError as error:
            cause = error.strerror or error
            raise InputError(f"no table answers at {address.place} ({cause}). Is `sparring table` running?") from None

    def receive(self, keyboard: int | None = None) -> Message | None:
        """Wait for the table's next line. Return None if the file `keyboard` has something to read first."""
        files = [] if keyboard is None else [keyboard]
        while (found := self._lines.next_object()) is None:
            readable, _, _ = select.select([self._link.fileno(), *files], [], [])
            if self._link.fileno() not in readable:
                return None
            self._read()
        try:
            message = Message.model_validate(found)
        except ValidationError:
            raise self._no_table() from None
        if message.goodbye is not None:
            if not self._greeting:
                raise InputError(f"the table refused: {message.goodbye}")
            raise ConnectionError(shortened(f"the table hung up: {message.goodbye}"))
        if message.start:
            self._greeting = message.start
            self._give_up_at = None
        elif not self._greeting:
            raise self._no_table()
        return message

    def answer(self, question: Message, reply: dict[str, Any]) -> None:
        self._send(reply | {"id": question.id})

    def leave(self) -> None:
        """Tell the table not to wait for this seat."""
        self._send({"leave": True})

    def close(self) -> None:
        self._link.close()

    def _send(self, reply: dict[str, Any]) -> None:
        with suppress(OSError):  # the next read finds out
            self._link.sendall(to_json(reply, fallback=as_plain) + b"\n")

    def _connect(self) -> None:
        self._link = socket.create_connection((self._address.host, self._address.port), CONNECT_SECONDS)
        self._link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._link.sendall(f"{self._address.token}\n".encode())
        self._lines = LineReader(bytearray())

    def _read(self) -> None:
        try:
            content = self._link.recv(READ_BYTES)
        except OSError:
            content = b""
        if not content:
            return self._come_back()
        try:
            self._lines.feed(content)
        except PlayerError:
            raise self._no_table() from None

    def _come_back(self) -> None:
        """Connect again, and keep trying for as long as the table would wait."""
        if not self._greeting:
            raise self._no_table()
        self.close()
        if self._give_up_at is None:
            self._give_up_at = time.monotonic() + self._greeting.wait_seconds
            self._note("The connection is lost. Trying to come back.")
            with suppress(OSError):
                return self._connect()
        while time.monotonic() < self._give_up_at:
            time.sleep(_RETRY_SECONDS)
            with suppress(OSError):
                return self._connect()
        raise ConnectionError(f"the table at {self._address.place} no longer answers")

    def _no_table(self) -> InputError:
        return InputError(f"what answers at {self._address.place} is no table of Sparring's; check the address")
