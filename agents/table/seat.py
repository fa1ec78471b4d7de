"""An open seat, whose player is whoever connects with its token."""

import socket
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import from_json

from ...engine.capabilities import CarriesStacks
from ...engine.errors import IllegalActionError, shortened
from ...engine.game import Action, Game, State, View, view_json
from ...engine.referee import Fault, GuardedSeat, PlayerError
from ...engine.sitting import COMMANDS, help_text, read_typed
from ..outside.instance import too_slow
from ..outside.seat import checked, no_action
from .address import new_token
from .connection import MAX_UNSENT_FOR_NEWS, Connection, say_goodbye
from .messages import Greeting, NewsKind
from .server import Server

MOST_MISSES = 3
"""A client that lets the clock run out so often in a row is dropped. Otherwise it would cost that at every move."""


class ClientSeat(GuardedSeat):
    """The seat of whoever holds its token.

    Each question has two allowances of time: `move_seconds` while the client is connected, and `wait_seconds` while it
    is away.
    """

    def __init__(self, game: Game, server: Server, greeting: Greeting, on_presence: Callable[[str], None]) -> None:
        """`on_presence` is told when the client comes or goes, in words such as "has left"."""
        self.token = new_token()
        self.connection: Connection | None = None
        self.is_ready = False
        """This tells whether the client has answered its greeting. The next four are from that answer."""
        self.wanted_name: object = None
        self.is_person = False
        self.watches = False
        self._observes = False
        self._game = game
        self._server = server
        self._greeting = greeting
        self._on_presence = on_presence
        self._printed = bytearray()
        self._misses = 0
        """This counts how often in a row the clock has run out."""
        self._why_absent = PlayerError("exit", "has not joined", "")
        self._awaited_until = 0.0

    @property
    def has_gone(self) -> bool:
        """Tell whether nobody is here, and nobody is waited for any more."""
        return not self.connection and time.monotonic() >= self._awaited_until

    @property
    def can_start(self) -> bool:
        """Tell whether the client is ready, or has had its time. That is longer than a move's, as it may load a bot."""
        if not self.connection:
            return False
        patience = self._greeting.move_seconds + self._greeting.wait_seconds
        return self.is_ready or time.monotonic() - self.connection.opened > patience

    def arrive(self, link: socket.socket) -> None:
        """Take a new connection in place of the old, which may be dead without either end knowing."""
        self.hang_up("another connection has taken this seat")
        self._misses = 0
        self.connection = Connection(link, self._printed, self.token)
        self.connection.ask({"start": self._greeting})

    def exchange(self) -> None:
        connection = self.connection
        if not connection:
            return
        try:
            connection.read()
            if not self.is_ready and connection.answer is not None:
                self._sit_down(checked(connection.answer))
            connection.flush()
        except PlayerError as error:
            self._drop(error)

    def tell(self, kind: NewsKind, text: str) -> None:
        """Queue some news, if the client watches and is not too far behind."""
        if self.connection and self.watches and len(self.connection.unsent) < MAX_UNSENT_FOR_NEWS:
            self.connection.tell({"news": {"kind": kind, "text": text}})

    def hang_up(self, reason: str | None = None) -> None:
        """Close the connection, with a last line if there is a reason to give."""
        if self.connection:
            say_goodbye(self.connection.link, reason, bytes(self.connection.unsent))
        self.connection = None
        self.is_ready = False
        self.watches = False
        self.printed = self._printed.decode(errors="replace")

    def move(self, state: State) -> Fault | None:
        """Keep the state, on which `act` tries a person's move before it accepts it."""
        self._state = state
        return super().move(state)

    def act(self, view: View) -> Action:
        """Ask for a move. A person is asked again after a typo, while the clock runs on."""
        self._start_clock()
        again = ""
        while True:
            reply = self._ask(partial(self._question, view, again))
            if "action" not in reply:
                raise no_action(reply)
            if not self.is_person:
                return reply["action"]
            try:
                action = read_typed(self._game, view, reply["action"])
                self._state.copy().apply(action)
            except (IllegalActionError, OverflowError) as error:
                again = shortened(str(error))
            else:
                return action

    @property
    def observes(self) -> bool:
        return self.is_ready and self._observes

    def observe(self, view: View, returns: tuple[float, ...]) -> None:
        self._start_clock()
        ending = {"view": from_json(view_json(view)), "returns": returns}
        self._ask(lambda: ending)

    def _question(self, view: View, again: str) -> dict[str, Any]:
        question = {"view": from_json(view_json(view))}
        if self.is_person:
            advice = help_text(self._game, view, COMMANDS)
            if isinstance(self._game, CarriesStacks):
                advice += "\n\nAt this table stacks do not carry over: each game starts with the same."
            question |= {"text": str(view), "help": advice, "again": again}
        return question

    def _start_clock(self) -> None:
        self._move_seconds_left = self._greeting.move_seconds
        self._wait_seconds_left = self._greeting.wait_seconds
        self._lap_start = time.monotonic()

    def _lap(self) -> float:
        """Return the seconds since the clock was started or last read."""
        start = self._lap_start
        self._lap_start = time.monotonic()
        return self._lap_start - start

    def _ask(self, question: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Wait for an answer. Whoever comes back is asked afresh, and the clock stops while nobody is connected."""
        asked = None
        while True:
            connection = self.connection
            if connection and self.is_ready and connection is not asked:
                connection.ask(question())
                asked = connection
            if not connection and (self.has_gone or self._wait_seconds_left <= 0):
                raise PlayerError(*self._why_absent.args)
            if connection and self._move_seconds_left <= 0:
                raise self._missed()
            if connection:
                self._server.serve(self._move_seconds_left)
                self._move_seconds_left -= self._lap()
            else:
                self._server.serve(self._wait_seconds_left)
                self._wait_seconds_left -= self._lap()
            if asked and asked.answer is not None:
                self._misses = 0
                return checked(asked.answer)

    def _missed(self) -> PlayerError:
        """Count a clock that ran out, and return its fault."""
        self._misses += 1
        if self._misses == MOST_MISSES:
            self._drop(PlayerError("slow", f"has let the clock run out {MOST_MISSES} times in a row", ""))
        return too_slow(self._greeting.move_seconds)

    def _sit_down(self, wishes: dict[str, Any]) -> None:
        """Take the client's answer to its greeting."""
        self.is_ready = True
        self.wanted_name = wishes.get("name")
        self.is_person = bool(wishes.get("person"))
        self.watches = self.is_person or bool(wishes.get("watches"))
        self._observes = bool(wishes.get("observes"))
        self._on_presence("has joined")

    def _drop(self, error: PlayerError) -> None:
        """End the connection after an error. Unless the client chose to leave, it may come back for a while."""
        assert self.connection
        kind, cause, _ = error.args
        if not self.is_ready and kind == "crash":
            cause = "did not start"  # the client's own words are for its fault, and not for the others to read
        self._why_absent = error
        self._awaited_until = time.monotonic() + (0 if self.connection.is_leaving else self._greeting.wait_seconds)
        self.hang_up(f"this seat {cause}")
        self._on_presence(cause)
