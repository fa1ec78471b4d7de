"""A seat whose player is another process, spoken to in lines of JSON."""

import math
import time
from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from ...engine.errors import InputError
from ...engine.formatting import number_text
from ...engine.game import Action, Game, View, view_json
from ...engine.referee import GuardedSeat, Limits, PlayerError, Stated, private_seed
from .instance import Instance, Launcher

MOST_RESTARTS = 2
"""A bot is started again so often in one match. Otherwise one that always hangs would cost its clock at every move."""
START_SECONDS = 30.0
"""A bot has at least this long to answer its greeting, unless its time bank is smaller."""


def greeting_for(game: Game, seed: int, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return what a player is told at the start of a match."""
    return {"game": game.spec, "seed": seed, "arguments": arguments}


class RemoteSeat(GuardedSeat):
    """A seat that starts an instance of its bot at the first move, and a new one whenever that is lost."""

    def __init__(self, find_launcher: Callable[[], Launcher], greeting: dict[str, Any], limits: Limits) -> None:
        self.raises = limits.debug
        self._find_launcher = find_launcher
        self._greeting = greeting
        self._limits = limits
        self._instance: Instance | None = None
        self._observes = False
        self._printed = bytearray()
        self._losses: list[PlayerError] = []
        """Each of these errors has cost the seat an instance."""
        self._bank = limits.time_bank or math.inf

    def start(self) -> Instance:
        """Start and greet a new instance, or raise PlayerError."""
        if len(self._losses) > MOST_RESTARTS:
            kind, message, _ = self._losses[-1].args
            raise PlayerError(kind, f"sits out this match after {len(self._losses)} failures; the last: {message}", "")
        greeting = dict(self._greeting)
        if self._losses:  # a new instance should not repeat the random draws of the last
            greeting["seed"] = private_seed(greeting["seed"], len(self._losses))
        if self.draws:
            greeting["draws"] = True
        try:
            instance = Instance(self._find_launcher(), self._printed)
            self._instance = instance
            self._observes = bool(self._greet(instance, greeting).get("observes"))
        except InputError as error:
            raise self._lost(PlayerError("crash", str(error), "")) from None
        except PlayerError as error:
            raise self._lost(error) from None
        return instance

    def _greet(self, instance: Instance, greeting: dict[str, Any]) -> dict[str, Any]:
        seconds = min(max(START_SECONDS, self._limits.move_seconds), self._seconds_left)
        start = time.perf_counter()
        try:
            return checked(instance.ask(to_json({"start": greeting}) + b"\n", seconds))
        finally:
            self.start_seconds += time.perf_counter() - start

    def act(self, view: View) -> Action:
        return _action_in(self._reply_to(view))

    def answer(self, view: View) -> Action | Stated:
        reply = self._reply_to(view)
        if self.draws and "probabilities" in reply:
            return Stated(reply["probabilities"])
        return _action_in(reply)

    def _reply_to(self, view: View) -> dict[str, Any]:
        if self._seconds_left <= 0:
            raise self._out_of_time()
        return self._ask(self._instance or self.start(), b'{"view":%b}\n' % view_json(view))

    @property
    def observes(self) -> bool:
        return self._instance is not None and self._observes

    def observe(self, view: View, returns: tuple[float, ...]) -> None:
        assert self._instance
        self._ask(self._instance, b'{"view":%b,"returns":%b}\n' % (view_json(view), to_json(returns)))

    def _ask(self, instance: Instance, line: bytes) -> dict[str, Any]:
        start = time.perf_counter()
        try:
            reply = instance.ask(line, min(self._limits.move_seconds, self._seconds_left))
        except PlayerError as error:
            self.seconds += time.perf_counter() - start
            raise self._lost(error) from None
        self.seconds += time.perf_counter() - start
        return checked(reply)

    @property
    def _seconds_left(self) -> float:
        return self._bank - self.seconds - self.start_seconds

    def _out_of_time(self) -> PlayerError:
        return PlayerError("slow", f"used up its time bank of {number_text(self._bank)} s for this match", "")

    def _lost(self, error: PlayerError) -> PlayerError:
        """End the instance, and return the fault to count."""
        self._losses.append(error)
        self.__exit__()
        return error if self._seconds_left > 0 else self._out_of_time()

    def __exit__(self, *_: object) -> None:
        if self._instance:
            self._instance.close()
        self._instance = None
        self.printed = self._printed.decode(errors="replace")


def _action_in(reply: dict[str, Any]) -> Action:
    if "action" not in reply:
        raise no_action(reply)
    action: Action = reply["action"]
    return action


def no_action(reply: dict[str, Any]) -> PlayerError:
    """Make the fault of an answer that has no action."""
    return PlayerError("illegal", f'an answer needs the key "action", but it was {to_json(reply).decode()}', "")


def checked(reply: dict[str, Any]) -> dict[str, Any]:
    """Return an answer, or raise the crash that it reports."""
    if "error" in reply:
        raise PlayerError("crash", str(reply["error"]), str(reply.get("traceback", "")))
    return reply
