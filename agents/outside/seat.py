"""A seat whose player is another process, spoken to in lines of JSON."""

import time
from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from ...engine.errors import InputError
from ...engine.game import Action, State, View, view_json
from ...engine.referee import GuardedSeat, Limits, PlayerError, private_seed
from .processes import Copy, Host

MOST_RESTARTS = 2
"""In one match. Otherwise a bot that always hangs would cost its whole clock at every move."""
START_SECONDS = 30.0


class RemoteSeat(GuardedSeat):
    def __init__(self, host: Callable[[], Host], greeting: dict[str, Any], limits: Limits) -> None:
        self._host, self._greeting, self._limits, self.raises = host, greeting, limits, limits.debug
        self._copy: Copy | None = None
        self._observes, self._printed = False, bytearray()
        self._losses: list[PlayerError] = []

    def start(self) -> Copy:
        if len(self._losses) > MOST_RESTARTS:
            kind, message, _ = self._losses[-1].args
            raise PlayerError(kind, f"sits out this match after {len(self._losses)} failures; the last: {message}", "")
        seed = self._greeting["seed"]
        greeting = self._greeting | {"seed": private_seed(seed, len(self._losses)) if self._losses else seed}
        try:
            self._copy = copy = Copy(self._host(), self._printed)
            reply = copy.ask(to_json({"start": greeting}) + b"\n", max(START_SECONDS, self._limits.move_seconds))
            self._observes = bool(_checked(reply).get("observes"))
        except InputError as error:
            raise self._lost(PlayerError("crash", str(error), "")) from None
        except PlayerError as error:
            raise self._lost(error) from None
        return copy

    def act(self, view: View) -> Action:
        reply = self._ask(self._copy or self.start(), b'{"view":%b}\n' % view_json(view))
        if "action" not in reply:
            raise PlayerError("illegal", f'an answer needs the key "action", but it was {to_json(reply).decode()}', "")
        return reply["action"]

    def observe(self, state: State) -> None:
        if self._copy and self._observes:
            ending = view_json(state.view(self._seat)), to_json(state.returns())
            self._ask(self._copy, b'{"view":%b,"returns":%b}\n' % ending)

    def _ask(self, copy: Copy, line: bytes) -> dict[str, Any]:
        start = time.perf_counter()
        try:
            reply = copy.ask(line, self._limits.move_seconds)
        except PlayerError as error:
            raise self._lost(error) from None
        finally:
            self.seconds += time.perf_counter() - start
        return _checked(reply)

    def _lost(self, error: PlayerError) -> PlayerError:
        self._losses.append(error)
        self.__exit__()
        return error

    def __exit__(self, *_: object) -> None:
        if self._copy:
            self._copy.close()
        self._copy, self.printed = None, self._printed.decode(errors="replace")


def _checked(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        raise PlayerError("crash", str(reply["error"]), str(reply.get("traceback", "")))
    return reply
