"""Sitting at a table elsewhere, as a person in the terminal or with a local agent."""

import os
import sys
import termios
from collections.abc import Mapping
from contextlib import ExitStack, closing, redirect_stdout
from typing import Any

from ..agents.registry import split_label
from ..agents.table.address import SeatAddress
from ..agents.table.client import Client
from ..agents.table.messages import MAX_NAME, Greeting, Message, Totals
from ..agents.table.relay import Relay, game_named, same_as_at_the_table
from ..engine.errors import InputError, shortened
from ..engine.formatting import number_text
from ..engine.referee import PlayerError
from ..engine.specs import split_path
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.job import BotsSpec
from .given_flags import spec_from_flags
from .playing import QUIT_WORDS
from .table_reports import print_totals
from .terminal import print_json, say

_STYLES = {"game": "bold", "result": "bold", "fault": "red", "own_fault": "red", "presence": "dim"}
_AFTER_A_GAP = ("game", "view")
_MOST_FAULTS_SHOWN = 5
_READ_BYTES = 4096


class _Keyboard:
    """Standard input, read without blocking, so that the table's news is shown while a person thinks."""

    def __init__(self) -> None:
        self.file = sys.stdin.fileno()
        self.is_terminal = os.isatty(self.file)
        self._unread = b""

    def read(self) -> None:
        """Take in what has been typed. The end of the input counts as `quit`."""
        content = os.read(self.file, _READ_BYTES)
        if not content:
            content = b"\nquit\n" if self._unread else b"quit\n"
        self._unread += content

    def next_line(self) -> str | None:
        """Return the next whole line that has been read, if there is one."""
        if b"\n" not in self._unread:
            return None
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").strip()

    def forget(self) -> None:
        """Drop what was half typed for an earlier turn. Moves from a pipe or a file wait for their turns."""
        if self.is_terminal:
            termios.tcflush(self.file, termios.TCIFLUSH)
            self._unread = b""


class _Person:
    """A person's seat: it shows the table's messages, and sends what they type."""

    def __init__(self, client: Client, name: str | None) -> None:
        self._client = client
        self._name = name
        self._keyboard = _Keyboard()
        self._turn: Message | None = None
        self._is_greeted = False
        self._has_missed = False
        """After a missed turn, the next line may be meant for that turn, so it is not played."""

    def play(self) -> Totals | None:
        """Play until the table ends and return its totals, or return None if the person leaves before that."""
        keyboard = self._keyboard
        while True:
            listens = bool(self._turn) or keyboard.is_terminal
            typed = keyboard.next_line() if listens else None
            if typed is not None:
                if typed.lower() in QUIT_WORDS:
                    self._client.leave()
                    return None
                self._take(typed)
                continue
            message = self._client.receive(keyboard.file if listens else None)
            if not message:  # the keyboard had something first
                keyboard.read()
            elif message.end:
                return message.end
            else:
                self._show(message)

    def _take(self, typed: str) -> None:
        """Act on a line that was typed."""
        if self._has_missed:
            self._has_missed = False
            if typed:
                why = "it may have been meant for the turn that you missed"
                say(f"{typed!r} was not played, since {why}.", style="yellow")
        elif not self._turn:
            say("It is not your turn. Type quit to leave.", style="dim")
        elif typed.lower() in ("help", "?"):
            say(self._turn.help)
        elif typed:
            self._client.answer(self._turn, {"action": typed})
            self._turn = None
        self._prompt()

    def _show(self, message: Message) -> None:
        if self._turn:
            say()  # to end the prompt's line
        if message.start:
            self._lose_turn()
            self._client.answer(message, {"name": self._name, "person": True})
            if not self._is_greeted:
                say(f"{_heading(message.start)} Type one of the moves on offer, help or quit.", style="bold")
            self._is_greeted = True
        elif news := message.news:
            if news.kind == "own_fault":
                self._lose_turn()
            say(f"\n{news.text}" if news.kind in _AFTER_A_GAP else news.text, style=_STYLES.get(news.kind))
        elif message.again:
            self._turn = message
            say(message.again, style="red")
        elif message.view is not None:
            self._turn = message
            self._keyboard.forget()
            say(f"\n{message.text}")
        self._prompt()

    def _lose_turn(self) -> None:
        if self._turn:
            self._has_missed = True
        self._turn = None

    def _prompt(self) -> None:
        if self._turn:
            print("Press Enter to play on. " if self._has_missed else "> ", end="", flush=True)


class _Bot:
    """A local agent's seat: it relays the table's questions to the agent, and the answers back."""

    def __init__(self, client: Client, name: str, spec: str, game_spec: str | None, settings: BotsSpec) -> None:
        self._client = client
        self._name = name
        self._spec = spec
        self._game_spec = game_spec
        self._settings = settings
        self._faults = 0

    def play(self) -> Totals:
        """Play until the table ends. The agent is made once the table has named its game, and outlives any drop."""
        relay = None
        with ExitStack() as stack:
            while True:
                message = self._client.receive()
                assert message
                if message.end:
                    return message.end
                if message.start:
                    if not relay:
                        relay = self._load(message.start)
                        stack.callback(_show_printing, relay)
                        stack.enter_context(relay.seat)
                    self._client.answer(message, {"name": self._name, "watches": True, "observes": True})
                elif relay and message.view is not None:
                    self._client.answer(message, self._reply(relay, message))
                elif message.news and message.news.kind == "own_fault":
                    self._show_fault(message.news.text)
                elif message.news and message.news.kind == "presence":
                    say(message.news.text, style="dim")

    def _load(self, greeting: Greeting) -> Relay:
        say(_heading(greeting), style="bold")
        inputs = ResolvedInputs(trust=self._settings.trust)
        own_copy = inputs.game(self._game_spec) if self._game_spec else None
        game = same_as_at_the_table(own_copy, greeting) if own_copy else game_named(greeting)
        limits = self._settings.limits._replace(move_seconds=greeting.move_seconds)
        return Relay(game, inputs.agent(game, self._spec, limits), greeting.seed, limits)

    def _reply(self, relay: Relay, question: Message) -> dict[str, Any]:
        """Return the bot's answer, or its error. A traceback quotes the bot's code, so it is shown only here."""
        try:
            return relay.reply_to(question)
        except PlayerError as error:
            _, cause, traceback = (part.encode(errors="backslashreplace").decode() for part in error.args)
            if traceback:
                self._show_fault(traceback.rstrip())
            return {"error": shortened(cause)}

    def _show_fault(self, text: str) -> None:
        self._faults += 1
        if self._faults <= _MOST_FAULTS_SHOWN:
            say(text, style="red")


def _show_printing(relay: Relay) -> None:
    if relay.seat.printed:
        say(f"The bot printed:\n{relay.seat.printed.rstrip()}", style="dim")


def _heading(greeting: Greeting) -> str:
    return f"{greeting.game}: {greeting.deals:,} deals, with {number_text(greeting.move_seconds)} s for a move."


def join_table(
    address: str,
    agent: str | None,
    *,
    name: str | None,
    token: str | None,
    game_spec: str | None,
    settings: Mapping[str, Any],
    as_json: bool,
) -> None:
    """Take the seat at this address, with an agent or else in person. With `as_json`, all else goes to stderr."""
    seat = SeatAddress.read(address, token)
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
        raise InputError(f"a name has 1 to {MAX_NAME} characters that can be printed")
    checked = spec_from_flags(BotsSpec, game=game_spec or "", **settings)
    label, spec = split_label(agent) if agent else ("", "")
    with (
        redirect_stdout(sys.stderr if as_json else sys.stdout),
        closing(Client(seat, lambda text: say(text, style="yellow"))) as client,
    ):
        if agent:
            totals: Totals | None = _Bot(client, name or _public_name(label), spec, game_spec, checked).play()
        else:
            totals = _Person(client, name).play()
        say("" if totals else "You have left. While the table is open, the same command brings you back.")
    if as_json:
        print_json(totals or {})
    elif totals:
        print_totals(totals)


def _public_name(label: str) -> str:
    """Return a bot's label without its folders, which the other players have no need of."""
    path, call = split_path(label) or (label, "")
    _, _, name = path.rstrip("/").rpartition("/")
    return f"{name}:{call}" if call else name
