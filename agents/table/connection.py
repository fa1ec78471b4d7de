"""The table's end of one client's connection. Nothing here ever blocks."""

import socket
import time
from contextlib import suppress
from typing import Any

from ...engine.referee import PlayerError
from ..outside.instance import MAX_LINE, READ_BYTES, LineReader
from .messages import line_of

MAX_UNSENT = 1_000_000
"""A client that leaves more bytes than this unread is dropped."""
MAX_UNSENT_FOR_NEWS = 250_000
"""One that is further behind than this is sent no news, which it can do without."""


def say_goodbye(link: socket.socket, reason: str | None, unsent: bytes = b"") -> None:
    """Close a socket, after a last line if there is room for that."""
    last_line = line_of({"goodbye": reason}) if reason else b""
    with link, suppress(OSError):
        link.send(unsent + last_line)
        link.recv(READ_BYTES)  # closing with unread input would reset the connection, and might lose that line


class Connection(LineReader):
    """One client's socket. It numbers its questions, so that a late answer is never taken for a later one's."""

    def __init__(self, link: socket.socket, printed: bytearray, token: str) -> None:
        super().__init__(printed)
        self.link = link
        self.opened = time.monotonic()
        self.unsent = bytearray()
        self.answer: dict[str, Any] | None = None
        """This is the answer to the latest question, once it has come."""
        self.is_leaving = False
        self._token = token.encode()
        self._asked = 0
        self._answered = 0
        self._bytes_since_answer = 0

    def ask(self, question: dict[str, Any]) -> None:
        """Queue a question. Its answer will be in `answer`."""
        self._asked += 1
        self.answer = None
        self.tell(question | {"id": self._asked})

    def tell(self, message: dict[str, Any]) -> None:
        """Queue a line for `flush`."""
        self.unsent += line_of(message)

    def flush(self) -> None:
        """Send as much as the client takes. A PlayerError from here or from `read` ends the connection."""
        try:
            sent = self.link.send(self.unsent)
            del self.unsent[:sent]
        except BlockingIOError:
            pass
        except OSError:
            raise _closed() from None
        if len(self.unsent) > MAX_UNSENT:
            raise PlayerError("exit", "does not read what it is sent", "")

    def read(self) -> None:
        """Take in whatever the client has sent."""
        try:
            content = self.link.recv(READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            raise _closed() from None
        if not content:
            raise _closed()
        self._bytes_since_answer += len(content)
        if self._bytes_since_answer > MAX_LINE:
            raise PlayerError("crash", f"wrote more than {MAX_LINE:,} bytes without an answer", "")
        self.feed(content)
        self._unread = self._unread.replace(self._token, b"TOKEN")  # what a client says may be stored
        while (reply := self.next_object()) is not None:
            self._take_reply(reply)

    def _take_reply(self, reply: dict[str, Any]) -> None:
        """Match a reply with its question. One without an `id` belongs to the oldest question that has no answer."""
        if reply.get("leave"):
            self.is_leaving = True
            raise PlayerError("exit", "has left", "")
        number = reply.get("id", self._answered + 1)
        if isinstance(number, int) and self._answered < number <= self._asked:
            self._answered = number
            self._bytes_since_answer = 0
            if number == self._asked:
                self.answer = reply


def _closed() -> PlayerError:
    return PlayerError("exit", "has lost the connection", "")
