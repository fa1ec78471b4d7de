"""Where a seat is, written as `HOST:PORT/TOKEN`."""

import re
import secrets
from typing import NamedTuple

from ...engine.errors import InputError

LOOPBACK = "127.0.0.1"
MAX_PORT = 65_535
TOKEN_BYTES = 16

_ADDRESS = re.compile(
    r"(?:\[(?P<ipv6>[\w:.%]+)\]|(?P<host>(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?)):(?P<port>\d{1,5})(?:/(?P<token>.*))?",
    re.ASCII,
)
_TOKEN = re.compile(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}")


def new_token() -> str:
    return secrets.token_hex(TOKEN_BYTES)


class SeatAddress(NamedTuple):
    """A table's host and port, and the secret token of one of its seats."""

    host: str
    port: int
    token: str

    @classmethod
    def read(cls, text: str, token: str | None = None) -> "SeatAddress":
        """Read an address. `token` is for one that has none of its own. No message quotes either."""
        found = _ADDRESS.fullmatch(text.strip())
        if not found or not 0 < int(found["port"]) <= MAX_PORT:
            raise InputError("write the address as HOST:PORT/TOKEN, as `sparring table` prints it")
        token = (found["token"] or token or "").strip().lower()
        if not token:
            raise InputError("a seat needs its token: add /TOKEN to the address, or give --token or SPARRING_TOKEN")
        if not _TOKEN.fullmatch(token):
            raise InputError(f"a token is {2 * TOKEN_BYTES} hexadecimal digits; copy all of it from `sparring table`")
        return cls(found["ipv6"] or found["host"], int(found["port"]), token)

    @property
    def place(self) -> str:
        """This is the address without its secret."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.place}/{self.token}"


class Invitation(NamedTuple):
    """An open seat, for the table's owner to hand out."""

    name: str
    address: SeatAddress
