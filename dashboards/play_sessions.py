"""People's sessions at the Play page. The server keeps them, so they outlast a reload or a visit to another page."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..engine.sitting import Sitting
from ..infra.game_runs import PlayRecorder

MOST_SESSIONS = 64


class Table(NamedTuple):
    """What a session is played at. A change to any of it makes another session."""

    game: str
    opponents: tuple[str, ...]
    seed: int | None


@dataclass
class Session:
    """One visitor's games at one table."""

    visitor: str
    table: Table
    sitting: Sitting
    recorder: PlayRecorder | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    choices: dict[str, list[str]] = field(default_factory=dict)
    """These are the URL's parameters that lead to its table."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """This is held while the sitting is read or changed, since two tabs or two quick clicks are two threads."""
    _drawn: tuple[int, str] | None = None

    @property
    def position(self) -> str:
        """Name the position on the table, which no other position in any session shares."""
        return f"{self.id}-{self.sitting.position}"

    def picture(self) -> str:
        """Draw the table, once for each position."""
        sitting = self.sitting
        if self._drawn is None or self._drawn[0] != sitting.position:
            self._drawn = sitting.position, sitting.game.draw(sitting.view, sitting.names)
        return self._drawn[1]


class SessionStore:
    """A store that keeps the sessions which were used most recently."""

    def __init__(self, size: int = MOST_SESSIONS) -> None:
        self._size = size
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, session_id: str) -> Session | None:
        with self._lock:
            return self._sessions.get(session_id)

    def latest(self, visitor: str, table: Table | None = None) -> Session | None:
        """Find the session that a visitor used last, at this table or at any."""
        with self._lock:
            own = (session for session in reversed(self._sessions.values()) if session.visitor == visitor)
            return next((session for session in own if table in (None, session.table)), None)

    def use(self, session: Session) -> None:
        """Keep a session as the most recent. If the store is full, the one that has lain longest makes room."""
        with self._lock:
            self._sessions[session.id] = session
            self._sessions.move_to_end(session.id)
            if len(self._sessions) > self._size:
                _, oldest = self._sessions.popitem(last=False)
                oldest.sitting.close()


SESSIONS = SessionStore()
