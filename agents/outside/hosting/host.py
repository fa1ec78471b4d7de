"""The process that holds one bot, and forks a fresh instance of it for each match.

It never plays, so no instance knows of an earlier deal. As a rule it loads a Python bot, so that its instances need
not. But a process in which a bot's code has run cannot be trusted to fork clean copies: the bot may have left shared
memory or a thread there. So a forgetful host only imports installed packages, and each instance loads the bot.
"""

import gc
import importlib
import os
import resource
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from ....engine.errors import InputError
from ..snapshot import Snapshot
from . import linux, player, scratch, seccomp
from .children import FILE_SIZE_STATUS, Children, exceeds_memory
from .confinement import Confinement, lower_limit
from .control import receive_order, send_answer

WATCH_SECONDS = 0.1
"""This often, an instance is held to the limits that the kernel does not keep."""
_FIRST_TO_BE_KILLED = "1000"
"""This is the highest `oom_score_adj`."""


@dataclass(frozen=True)
class HostSettings:
    """What a host is told about its bot, beside the files."""

    entry: str
    class_name: str | None
    arguments: dict[str, Any]
    view: tuple[str, str] | None
    """These are the module and the name of the view's class. A program has none."""
    memory_mb: int
    forgetful: bool
    """If this is true, the bot's code never runs in the host, and each instance loads it anew."""
    preloaded: tuple[str, ...] = ()
    """A forgetful host imports these installed modules, so that its instances need not."""


def broken_limit(process: int, memory_mb: int, folder: Path | None, start: scratch.Usage) -> str | None:
    """Say why a process must be stopped, if it must. Its `folder`, if that is on disk, began with the usage `start`."""
    if exceeds_memory(process, memory_mb << 20):
        return f"was stopped: it passed the limit of {memory_mb:,} MB of memory"
    if folder and scratch.usage_of(folder).exceeds(start):
        return f"was stopped: it {scratch.FILES_EXCEEDED}"
    return None


def run_host(control: socket.socket, folder: Path, confinement: Confinement | None, can_mount: bool) -> None:
    """Take a bot from Sparring, and start and end its instances until the socket closes."""
    os.register_at_fork(after_in_child=control.close)
    try:
        settings = _take_bot(control, folder, confinement)
        play = _prepare(settings)
    except InputError as error:
        send_answer(control, str(error))
        return
    server = _InstanceServer(settings, play, folder, confinement, can_mount)
    send_answer(control, None)
    server.serve(control)


def _take_bot(control: socket.socket, folder: Path, confinement: Confinement | None) -> HostSettings:
    """Set the limits, write the bot's files, and enter their folder."""
    order, _ = receive_order(control)
    settings: HostSettings = order[0]
    snapshot: Snapshot = order[1]
    environment: dict[str, str] | None = order[2]
    if environment is not None:
        os.environ.clear()
        os.environ.update(environment)
    scratch.enter_host_folder(folder)
    if confinement:
        confinement.confine_host()
    _set_limits(settings.memory_mb)
    importlib.invalidate_caches()  # a package may have been installed since the zygote started
    if settings.preloaded:  # the bot chose these names, so none of its files may be there to be imported
        _preload(settings.preloaded)
    snapshot.write(folder / scratch.BOT)
    if confinement:
        confinement.seal_host()
    os.chdir(folder / scratch.BOT)
    return settings


def _set_limits(memory_mb: int) -> None:
    """Set the limits on memory and on the size of files, which every instance inherits."""
    with suppress(ValueError):  # macOS refuses a limit below what it has reserved
        lower_limit(resource.RLIMIT_DATA, memory_mb << 20)
    with suppress(OSError):  # without seccomp, the watch on memory has to do
        seccomp.limit_shared_mappings(memory_mb << 20)
    with suppress(OSError):  # if the machine runs out of memory after all, Linux ends a bot and not Sparring
        Path("/proc/self/oom_score_adj").write_text(_FIRST_TO_BE_KILLED)
    lower_limit(resource.RLIMIT_CORE, 0)
    lower_limit(resource.RLIMIT_FSIZE, scratch.SCRATCH_BYTES)
    signal.signal(signal.SIGXFSZ, lambda *_: os._exit(FILE_SIZE_STATUS))


def _prepare(settings: HostSettings) -> Callable[[], None]:
    """Load as much of the bot as its instances may share, and return the function that each of them runs."""
    if settings.view is None:
        return partial(player.run_program, settings.entry)
    read_view = player.view_reader(*settings.view)
    load = partial(player.load_bot, settings.entry, settings.class_name, settings.arguments)
    if settings.forgetful:
        player.compile_bot(settings.entry)
        return partial(player.play_python, load, read_view)
    create = load()
    # A timer or a handler that the bot has set must not break in on the host's work.
    for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF):
        signal.setitimer(timer, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return partial(player.play_python, lambda: create, read_view)


def _preload(modules: tuple[str, ...]) -> None:
    """Import installed modules, or raise InputError if instances would then have memory or a file in common."""
    process = psutil.Process()
    open_files = process.num_fds()
    for name in modules:
        if "__main__" not in name:
            with suppress(Exception, SystemExit):  # an instance will meet the same error, and report it
                importlib.import_module(name)
    mappings = Path("/proc/self/maps").read_bytes().splitlines() if linux.IS_LINUX else []
    shares_memory = any(line.split()[1] in (b"rw-s", b"rwxs") for line in mappings)
    if shares_memory or process.num_fds() != open_files:
        raise InputError("a package holds shared memory or an open file")


class _InstanceServer:
    """A host's work once it has its bot: it starts, watches and ends instances."""

    def __init__(
        self,
        settings: HostSettings,
        play: Callable[[], None],
        folder: Path,
        confinement: Confinement | None,
        can_mount: bool,
    ) -> None:
        self._settings = settings
        self._play = play
        self._folder = folder
        self._confinement = confinement
        self._can_mount = can_mount
        self._instances = Children()
        self._stopped: dict[int, str] = {}
        """By number, this says why an instance was stopped, until Sparring asks."""
        self._open_files = scratch.files_open_in(folder / scratch.BOT)
        self._start_usage = scratch.usage_of(folder / scratch.BOT)
        self._working_folder = Path.cwd()  # the bot may have changed it at import
        if self._working_folder.is_relative_to(folder / scratch.BOT):
            self._working_folder = self._working_folder.relative_to(folder / scratch.BOT)
        os.chdir(folder)

    def serve(self, control: socket.socket) -> None:
        """Obey orders until the socket closes, and meanwhile hold the running instances to their limits."""
        gc.freeze()  # or the collector would make each instance copy every page
        orders = select.poll()
        orders.register(control, select.POLLIN)
        next_watch = 0.0
        try:
            while True:
                if not self._instances.running:
                    orders.poll()
                    next_watch = time.monotonic() + WATCH_SECONDS
                if orders.poll(1000 * max(0, next_watch - time.monotonic())):
                    self._obey(control)
                if time.monotonic() >= next_watch:
                    self._watch()
                    next_watch = time.monotonic() + WATCH_SECONDS
        finally:
            self._instances.end_all()

    def _obey(self, control: socket.socket) -> None:
        order, files = receive_order(control)
        match order:
            case ("launch",):
                fork = self._confinement.fork if self._confinement else os.fork
                number = self._instances.start(partial(self._run_instance, files), fork)
                for file in files:
                    os.close(file)
                send_answer(control, number)
            case ("end", number):
                self._end(number)
            case ("reap", number):
                send_answer(control, self._end(number))

    def _run_instance(self, files: list[int], number: int) -> None:
        """In a new fork, take `files` as the standard three, enter a scratch folder, and play."""
        for standard, file in enumerate(files):
            os.dup2(file, standard)
            os.close(file)
        if copy := self._copy_of(number):
            scratch.copy_bot_folder(copy)
            os.chdir(copy)
        else:
            scratch.mount_scratch()
            scratch.overlay_bot_folder()
            if self._confinement:
                self._confinement.confine_instance()
            os.chdir(scratch.BOT)
        scratch.reopen(self._open_files)
        os.chdir(self._working_folder)
        self._play()

    def _copy_of(self, number: int) -> Path | None:
        """Return an instance's working folder, if that is on disk."""
        return None if self._can_mount else self._folder / f"match-{number}"

    def _end(self, number: int) -> str:
        """End an instance, and say how it ended."""
        if number not in self._instances.running:
            return self._stopped.pop(number, "has ended")
        ending = self._instances.end(number)
        if copy := self._copy_of(number):
            scratch.remove_folder(copy)
        return ending

    def _watch(self) -> None:
        """End each instance that has passed a limit."""
        for number, process in list(self._instances.running.items()):
            if cause := broken_limit(process, self._settings.memory_mb, self._copy_of(number), self._start_usage):
                self._end(number)
                self._stopped[number] = cause
