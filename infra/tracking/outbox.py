"""Updates for MLflow that must outlast an outage, a refusal and the process that made them."""

import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..damage import damaged, warn_of
from ..locks import try_lock
from ..workspace import write_atomically
from .store import cause_of

Message = Sequence[Any]
"""A message has its kind, the id of a run, and then whatever that kind needs."""

MAX_TRIES = 5
_RETRY_SECONDS = 30
_FINAL_STATUSES = (400, 404)
"""With these the server says that a message can never be taken, as when the user has deleted its run."""


class Outbox:
    """A queue of messages on disk.

    During an outage they wait in order. One that is refused is set aside, so that it holds up no other.
    """

    def __init__(
        self, folder: Path, deliver: Callable[[Message], None], find_outage: Callable[[], Exception | None]
    ) -> None:
        self.folder = folder
        self.refusals: dict[str, str] = {}
        """For each kind of message that was refused, this has the latest cause."""
        self._refused = folder / "refused"
        self._deliver = deliver
        self._find_outage = find_outage
        self._next_try = 0.0
        self._posting = threading.RLock()

    @property
    def is_behind(self) -> bool:
        return any(self.folder.glob("*.json"))

    def post(self, *message: Any) -> None:
        """Deliver a message after those that are waiting, or keep it for later if the server is away."""
        with self._posting:
            may_try = time.monotonic() >= self._next_try
            if may_try and self._catch_up() and self._is_dealt_with(message):
                return
            write_atomically(self.folder / _new_name(), json.dumps(message))

    def retry_refused(self) -> None:
        """Try once more what earlier jobs were refused, since the cause may have been mended."""
        held = try_lock(self._refused / "lock", patience=0) if self._refused.is_dir() else None
        if held is None:
            return
        with held, self._posting:
            for path in sorted(self._refused.glob("*.json")):
                tries = int(path.suffixes[0][1:]) + 1
                try:
                    self._deliver(json.loads(path.read_bytes()))
                except Exception:
                    if tries < MAX_TRIES:
                        path.rename(path.with_name(f"{path.name.partition('.')[0]}.{tries}.json"))
                        continue
                path.unlink()

    def _catch_up(self) -> bool:
        """Deliver the waiting messages in order, and tell whether none is left."""
        for path in sorted(self.folder.glob("*.json")):
            with suppress(FileNotFoundError):  # another job has delivered it
                try:
                    message = json.loads(path.read_bytes())
                except ValueError:
                    warn_of(damaged(path, "MLflow will miss that one update, and the file is removed"))
                else:
                    if not self._is_dealt_with(message):
                        return False
                path.unlink()
        return True

    def _is_dealt_with(self, message: Message) -> bool:
        """Deliver a message or set it aside, and return False only if there is an outage.

        An error's type does not tell an outage from a refusal, so the server is asked whether it is there.
        """
        try:
            self._deliver(message)
        except Exception as error:  # each artifact store has errors of its own
            if self._find_outage():
                self._next_try = time.monotonic() + _RETRY_SECONDS
                return False
            self._set_aside(message, error)
        return True

    def _set_aside(self, message: Message, error: Exception) -> None:
        from mlflow.exceptions import MlflowException

        self.refusals[message[0]] = cause_of(error)
        is_final = isinstance(error, MlflowException) and error.get_http_status_code() in _FINAL_STATUSES
        is_soon_stale = message[0] == "status" and message[2] == "running"
        if not (is_final or is_soon_stale):
            write_atomically(self._refused / _new_name(".1"), json.dumps(message))


def _new_name(tries: str = "") -> str:
    """Make a file name that sorts by time. That of a refused message also counts its tries, as in `NAME.1.json`."""
    return f"{time.time_ns()}-{os.getpid()}{tries}.json"
