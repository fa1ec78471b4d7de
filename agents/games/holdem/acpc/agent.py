"""An ACPC bot as an agent: which games it fits, how it is recognised, and its seat."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from .....engine.agent import Agent, Player
from .....engine.errors import InputError, located
from .....engine.game import Action, Game, View
from .....engine.games.holdem.game import MAX_CHIPS, Holdem
from .....engine.referee import GuardedSeat, Limits, PlayerError
from .....engine.specs import Settings
from ....outside.bot import UserBot
from ....outside.seat import RemoteSeat
from ....outside.snapshot import Snapshot
from .program import NotStartedError
from .relay import MATCH_OVER, Relay

START_SCRIPT = "startme.sh"
"""The competition started each entry by a script of this name."""

_PROTOCOL_WORDS = re.compile(rb"MATCHSTATE|VERSION:2\.")
_RELAY_FILE = "acpc_relay.py"
_RELAY_SOURCE = f"from {Relay.__module__} import {Relay.__name__}\n".encode()
_BOT_FOLDER = "acpc-bot"
"""The bot's files lie in here, so that none of them can be taken for a module that the relay imports."""
_LAST_PRINTED = 2000
"""When a bot does not start, the error quotes so many characters from the end of its printing."""


class AssumedRules(Settings):
    """The stacks and blinds that an ACPC bot assumes, since the protocol does not send them."""

    name: ClassVar[str] = "acpc"

    stack: int = Field(
        20_000, le=MAX_CHIPS, description="The chips that the bot takes each player to start a hand with"
    )
    blinds: tuple[PositiveInt, PositiveInt] = Field(
        (50, 100), description="The small and the big blind that the bot assumes"
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.blinds[0] <= self.blinds[1] < self.stack:
            raise ValueError("give the small blind and then the big one, and a stack that is larger than both")
        return self

    def check(self, game: Game) -> None:
        """Refuse a game unless it is the one assumed, or that game with each chip standing for several of the bot's."""
        if not isinstance(game, Holdem):
            cause = f"an ACPC bot plays only no-limit hold'em, not {game.name}"
        elif game.freezeout:
            cause = "an ACPC bot cannot play a freeze-out, since it assumes that stacks are reset for each hand"
        elif game.ante:
            cause = "the ACPC protocol has no antes"
        elif not self._is_scaled(game):
            small, big = self.blinds
            assumed = f"stacks of {self.stack:,} and blinds of {small:,} and {big:,}"
            cause = f"an ACPC bot is taken to assume {assumed}, which {game.spec} does not have"
        else:
            return
        players = game.players if isinstance(game, Holdem) else 2
        fitting = Holdem(players=players, stack=self.stack, blinds=self.blinds)
        raise InputError(f"{cause}; use the game '{fitting.spec}'")

    def _is_scaled(self, game: Holdem) -> bool:
        """Tell whether the game's blinds and stacks, times one whole number, are those assumed."""
        scale = self.blinds[1] // game.blinds[1]
        blinds = tuple(blind * scale for blind in game.blinds)
        return blinds == self.blinds and all(stack * scale == self.stack for stack in game.stacks)


def looks_like_acpc(snapshot: Snapshot) -> bool:
    """Tell whether a bot has the competition's start script, or a file with the protocol's words."""
    return START_SCRIPT in snapshot.files or any(map(_PROTOCOL_WORDS.search, snapshot.files.values()))


@dataclass(frozen=True)
class AcpcBot(Agent):
    """A program that is started as `program HOST PORT`, and plays hold'em over TCP."""

    rules: AssumedRules
    entry: str
    """This is the bot's file that is run."""
    digest: str
    """This is the hash of the bot's own files, without the relay."""
    relay: UserBot

    @classmethod
    def of(cls, path: Path, snapshot: Snapshot, arguments: Mapping[str, Any]) -> Self:
        """Wrap a bot's files in a Python bot whose class is the relay."""
        rules = AssumedRules.from_arguments(arguments)
        entry = START_SCRIPT if START_SCRIPT in snapshot.files else snapshot.entry
        files = {f"{_BOT_FOLDER}/{name}": content for name, content in snapshot.files.items()}
        wrapped = Snapshot(files | {_RELAY_FILE: _RELAY_SOURCE}, _RELAY_FILE)
        settings = {"file": f"{_BOT_FOLDER}/{entry}", "stack": rules.stack, "big_blind": rules.blinds[1]}
        return cls(rules, entry, snapshot.digest, UserBot(path, wrapped, Relay.__name__, settings))

    @property
    def identity(self) -> str:
        return f"{self.rules.spec}#{self.digest}"

    @property
    def needs_reset_stacks(self) -> bool:
        return True

    def move_cost(self, game: Game) -> float:
        return 200e-6

    def new_player(self, game: Game) -> Player:
        raise InputError(f"{self.relay.path} is an ACPC bot, so it cannot play in Sparring's own process")

    def new_seat(self, game: Game, seed: int, limits: Limits) -> "_RelaySeat":
        """Seat the bot in a process of its own. Like any program, it has one even while it is debugged."""
        remote = self.relay.new_seat(game, seed, limits._replace(debug=False))
        assert isinstance(remote, RemoteSeat)
        return _RelaySeat(remote, raises=limits.debug)

    def check(self, game: Game, limits: Limits) -> None:
        """Start the bot and wait for its version, or say why that cannot be done."""
        with located(self.entry):
            self.rules.check(game)
        try:
            with self.new_seat(game, 0, limits) as seat:
                seat.start()
        except PlayerError as error:
            cause = error.args[1].removeprefix(f"{NotStartedError.__name__}: ")
            printed = seat.printed[-_LAST_PRINTED:]
            raise InputError(f"{self.entry} did not start as an ACPC bot: {cause}\n{printed}".rstrip()) from None


class _RelaySeat(GuardedSeat):
    """A remote seat that starts its bot before the first hand, and lets it finish after the last."""

    def __init__(self, remote: RemoteSeat, *, raises: bool) -> None:
        self.raises = raises
        self._remote = remote
        self._has_started = False
        self._last_view: View | None = None

    def start(self) -> None:
        """Start the bot, unless that was tried before. This may raise PlayerError."""
        if not self._has_started:
            self._has_started = True
            self._remote.start()

    def begin(self, seed: int, deal: int, seat: int) -> None:
        super().begin(seed, deal, seat)
        self._remote.begin(seed, deal, seat)
        with suppress(PlayerError):  # its first move tries again, and can count the fault
            self.start()

    def act(self, view: View) -> Action:
        self._last_view = view
        try:
            return self._remote.act(view)
        finally:
            self.seconds = self._remote.seconds

    @property
    def observes(self) -> bool:
        return self._remote.observes

    def observe(self, view: View, returns: tuple[float, ...]) -> None:
        self._last_view = view
        try:
            self._remote.observe(view, returns)
        finally:
            self.seconds = self._remote.seconds

    def __exit__(self, *_: object) -> None:
        try:
            if self._last_view is not None and self.observes:
                with suppress(PlayerError):
                    self._remote.observe(self._last_view, MATCH_OVER)
        finally:
            self._remote.__exit__()
            self.printed = self._remote.printed
            self.start_seconds = self._remote.start_seconds
