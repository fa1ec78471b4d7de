"""A user's agent: a Python class or any program, in a file or a folder."""

import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from ...engine.agent import Agent, Player
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.referee import Limits, PlayerError, PlayerSeat, Seat
from ...engine.specs import format_spec
from ...engine.user_code import load_class
from .processes import Host
from .seat import RemoteSeat, greeting_for
from .snapshot import Snapshot

_hosts: WeakValueDictionary[object, Host] = WeakValueDictionary()
_recent: deque[Host] = deque(maxlen=8)  # a cluster's worker gets new agents with every chunk
_starting = threading.Lock()


@dataclass(frozen=True)
class UserBot(Agent):
    path: Path
    snapshot: Snapshot
    """Later edits do not reach a run that has started."""
    class_name: str | None
    arguments: dict[str, Any]
    _held: dict[object, Host] = field(default_factory=dict, compare=False)

    @property
    def identity(self) -> str:
        return f"{format_spec(self.class_name or 'bot', self.arguments)}#{self.snapshot.digest}"

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.path, self.snapshot, self.class_name, self.arguments)

    def move_cost(self, game: Game) -> float:
        return 60e-6

    def new_player(self, game: Game) -> Player:
        """In this process, and under its file's real name, so that a debugger finds it."""
        if not self.snapshot.is_python:
            raise InputError(f"{self.path} is a program, so it cannot play in Sparring's own process")
        file = self.path / self.snapshot.entry if self.path.is_dir() else self.path
        if self.path.is_dir() and str(self.path) not in sys.path:
            sys.path.append(str(self.path))
        kind = load_class(self.snapshot.files[self.snapshot.entry], str(file), self.class_name, "act")
        player: Player = kind(**self.arguments)
        return player

    def new_seat(self, game: Game, seed: int, limits: Limits) -> Seat:
        if limits.debug and self.snapshot.is_python:
            return PlayerSeat(lambda: self.new_player(game), seed, raises=True)
        return self._remote_seat(game, seed, limits)

    def check(self, game: Game, limits: Limits) -> None:
        """Make one player, or say why that cannot be done."""
        if limits.debug and self.snapshot.is_python:
            return
        self.launcher(game, limits)
        try:
            with self._remote_seat(game, 0, limits) as seat:
                seat.start()
        except PlayerError as error:
            _, message, traceback = error.args
            raise InputError(f"{self.snapshot.entry} did not start: {message}\n{traceback}".rstrip()) from None

    def _remote_seat(self, game: Game, seed: int, limits: Limits) -> RemoteSeat:
        greeting = greeting_for(game, seed, self.arguments)
        return RemoteSeat(lambda: self.launcher(game, limits), greeting, limits)

    def launcher(self, game: Game, limits: Limits) -> Host:
        key = self.identity, self.snapshot.entry, game.view_class, limits.memory_mb
        with _starting:
            host = _hosts.get(key)
            if not host or not host.is_alive:
                view = (game.view_class.__module__, game.view_class.__name__) if self.snapshot.is_python else None
                bot = {"class": self.class_name, "arguments": self.arguments, "memory_mb": limits.memory_mb}
                _hosts[key] = host = Host(self.snapshot, view=view, **bot)
                _recent.append(host)
            self._held[key] = host
        return host
