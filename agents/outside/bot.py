"""A user's agent: a Python class or any program, in a file or a folder."""

import atexit
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

from ...engine.agent import Agent, Player
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.referee import Limits, PlayerError, PlayerSeat, Seat
from ...engine.specs import format_spec
from ...engine.user_code import load_class
from .hosting.host import HostSettings
from .hosting.processes import Host, Zygote
from .sandbox import check_sandbox, hidden_folders, hide_from_bots
from .seat import RemoteSeat, greeting_for
from .snapshot import Snapshot


class _HostKey(NamedTuple):
    """All that two bots must have in common to be served by one host."""

    identity: str
    entry: str
    view: tuple[str, str] | None
    memory_mb: int
    forgetful: bool
    hidden: frozenset[Path] | None
    """These are the folders that its sandbox covers. Without a sandbox this is None."""


_hosts: WeakValueDictionary[_HostKey, Host] = WeakValueDictionary()
"""A host ends once no bot holds it, unless it is among the recent ones."""
_recent_hosts: deque[Host] = deque(maxlen=8)
"""A cluster's worker gets new agents with every chunk, and should not load them anew each time."""
_loading_locks: WeakValueDictionary[_HostKey, threading.Lock] = WeakValueDictionary()
_unpacked: dict[tuple[str, str], TemporaryDirectory[str]] = {}
"""By digest and entry, these are the copies on disk of bots that are debugged from an archive."""
_caches_lock = threading.Lock()


@dataclass(frozen=True)
class UserBot(Agent):
    """A user's bot. It plays each match in a new process, unless it is being debugged."""

    path: Path
    snapshot: Snapshot
    """These are its files as they were read, so later edits do not reach a run that has started."""
    class_name: str | None
    arguments: dict[str, Any]
    _held_hosts: dict[_HostKey, Host] = field(default_factory=dict, compare=False)

    @property
    def identity(self) -> str:
        return f"{format_spec(self.class_name or 'bot', self.arguments)}#{self.snapshot.digest}"

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Send the bot to another process without its hosts, which belong to this one."""
        return type(self), (self.path, self.snapshot, self.class_name, self.arguments)

    def move_cost(self, game: Game) -> float:
        return 60e-6

    def new_player(self, game: Game) -> Player:
        """Make a player in this process, under its file's real name so that a debugger finds it."""
        if not self.snapshot.is_python:
            raise InputError(f"{self.path} is a program, so it cannot play in Sparring's own process")
        if any(key.hidden is not None for key in list(self._held_hosts)):
            raise InputError(f"{self.path} is in a sandbox, so it cannot play in Sparring's own process")
        file = self.path
        folder = None
        if self.path.is_dir() or len(self.snapshot.files) > 1:
            file = self._folder_on_disk() / self.snapshot.entry
            folder = str(file.parent)
            if folder not in sys.path:
                sys.path.append(folder)
        kind = load_class(self.snapshot.files[self.snapshot.entry], str(file), self.class_name, "act", folder=folder)
        player: Player = kind(**self.arguments)
        return player

    def _folder_on_disk(self) -> Path:
        """Return the bot's own folder, or a copy if its files are not right there, as in an archive."""
        if (self.path / self.snapshot.entry).is_file():
            return self.path
        with _caches_lock:
            key = self.snapshot.digest, self.snapshot.entry
            if key not in _unpacked:
                _unpacked[key] = TemporaryDirectory(prefix="sparring-bot-")
                atexit.register(_unpacked[key].cleanup)
                self.snapshot.write(Path(_unpacked[key].name))
        return Path(_unpacked[key].name)

    def new_seat(self, game: Game, seed: int, limits: Limits) -> Seat:
        if self._plays_here(limits):
            return PlayerSeat(lambda: self.new_player(game), seed, raises=True)
        return self._remote_seat(game, seed, limits)

    def check(self, game: Game, limits: Limits) -> None:
        """Make one player, or say why that cannot be done."""
        if self._plays_here(limits):
            return
        if limits.sandbox:
            check_sandbox()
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
        """Return what starts this bot's instances, loading it first if need be. Different bots can load at once."""
        settings = HostSettings(
            entry=self.snapshot.entry,
            class_name=self.class_name,
            arguments=self.arguments,
            view=(game.view_class.__module__, game.view_class.__name__) if self.snapshot.is_python else None,
            memory_mb=limits.memory_mb,
            forgetful=limits.forgetful or limits.sandbox,
        )
        hidden = None
        if limits.sandbox:
            hide_from_bots(self.path.parent)
            hidden = hidden_folders()
        key = _HostKey(self.identity, settings.entry, settings.view, settings.memory_mb, settings.forgetful, hidden)
        with _caches_lock:
            loading = _loading_locks.setdefault(key, threading.Lock())
        with loading:
            host = _hosts.get(key)
            if not host or not host.is_alive:
                host = Host.start(_zygote(hidden), self.snapshot, settings)
                _hosts[key] = host
                _recent_hosts.append(host)
            self._held_hosts[key] = host
        return host

    def _plays_here(self, limits: Limits) -> bool:
        """Tell whether the bot plays in Sparring's own process, as a Python bot does while it is debugged."""
        limits.check()
        return limits.debug and self.snapshot.is_python


def _zygote(hidden: frozenset[Path] | None) -> Zygote:
    """Return the zygote for a sandbox that covers these folders, or for no sandbox if `hidden` is None."""
    try:
        return Zygote.plain() if hidden is None else Zygote.for_sandbox(hidden)
    except InputError as error:
        # A cluster's worker may lack what the job's own machine has. That must fail the job, and be no bot's fault.
        raise RuntimeError(str(error)) from None
