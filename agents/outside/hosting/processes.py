"""Sparring's end of the zygote, and of each bot's host."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ....engine.errors import InputError
from ....engine.formatting import number_text
from ....engine.referee import PlayerError
from ..instance import Instance
from ..snapshot import Snapshot
from . import bubblewrap, scratch, zygote
from .control import receive_answer, send_order
from .host import WATCH_SECONDS, HostSettings, broken_limit
from .linux import IS_LINUX

LOAD_SECONDS = 60.0
ANSWER_SECONDS = 60.0
"""A zygote or a host that is silent for longer is given up."""
_ZYGOTE_EXIT_SECONDS = 5

_SAME_EVERY_TIME = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
_PYTHON = (sys.executable, "-PBu", "-m", zygote.__name__)
_NO_ANSWER = (EOFError, OSError, ValueError)
_KERNEL_ADVICE = (
    "It needs Linux 5.14 or later with user namespaces, and the packages bubblewrap and libseccomp2. On Ubuntu 24.04 "
    "and later, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere, see that "
    "user.max_user_namespaces is not 0. A container needs the options in docs/sandbox.md"
)


class _ControlSocket:
    """Sparring's end of the socket to a zygote or a host. Threads can share it."""

    def __init__(self) -> None:
        self.socket, self.far_end = socket.socketpair()
        self.socket.settimeout(ANSWER_SECONDS)
        self.far_end.settimeout(None)
        self._lock = threading.Lock()
        self._is_closed = False

    @property
    def is_open(self) -> bool:
        return not self._is_closed and not self._wait_for(select.POLLHUP, 0)

    def has_answer(self, seconds: float) -> bool:
        return self._wait_for(select.POLLIN, seconds)

    def _wait_for(self, event: int, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self.socket, event)
        return bool(poll.poll(1000 * seconds))

    def ask(self, order: tuple[Any, ...], files: tuple[int, ...] = ()) -> Any:
        """Send an order, and return its answer. Any error closes the socket."""
        with self._lock:
            try:
                send_order(self.socket, order, files)
                return receive_answer(self.socket)
            except BaseException:
                self.close()  # or a late answer would be taken for that of the next order
                raise

    def tell(self, order: tuple[Any, ...]) -> None:
        """Send an order that has no answer. This takes no lock, so the garbage collector may call it at any moment."""
        with suppress(OSError):
            send_order(self.socket, order)

    def close(self) -> None:
        self._is_closed = True
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)


class Zygote:
    """The process from which hosts are forked. It ends with this object, and so do they."""

    _all: ClassVar[weakref.WeakValueDictionary[Hashable, "Zygote"]] = weakref.WeakValueDictionary()
    _recent: ClassVar[deque["Zygote"]] = deque(maxlen=2)
    _starting = threading.Lock()

    @classmethod
    def plain(cls) -> "Zygote":
        """Return the zygote of bots without a sandbox."""
        mode = zygote.OVERLAYS if IS_LINUX else zygote.COPIES
        environment = os.environ | _SAME_EVERY_TIME
        # A host is sent the environment of its day, but it is too late then for what Python reads as it starts.
        read_at_start = frozenset(item for item in environment.items() if item[0].startswith(("PYTHON", "LD_")))
        return cls._shared((mode, read_at_start), lambda: cls([*_PYTHON, mode], environment, is_sandbox=False))

    @classmethod
    def for_sandbox(cls, hidden: frozenset[Path]) -> "Zygote":
        """Return the zygote of a sandbox that covers these folders."""
        return cls._shared((zygote.SANDBOX, hidden), lambda: cls._start_sandbox(hidden))

    @classmethod
    def _start_sandbox(cls, hidden: frozenset[Path]) -> "Zygote":
        with ExitStack() as stack:
            own_files = {}
            for name, text in bubblewrap.OWN_FILES.items():
                file = stack.enter_context(tempfile.TemporaryFile())
                os.pwrite(file.fileno(), text.encode(), 0)
                own_files[name] = file.fileno()
            command = [*bubblewrap.sandbox_command(hidden, own_files), *_PYTHON, zygote.SANDBOX]
            environment = bubblewrap.sandbox_environment() | _SAME_EVERY_TIME
            return cls(command, environment, is_sandbox=True, files=tuple(own_files.values()))

    @classmethod
    def _shared(cls, key: Hashable, start: Callable[[], "Zygote"]) -> "Zygote":
        """Return the running zygote with this key, or start one."""
        with cls._starting:
            found = cls._all.get(key)
            if not found or not found.control.is_open:
                found = start()
                cls._all[key] = found
                cls._recent.append(found)
            return found

    def __init__(
        self, command: list[str], environment: dict[str, str], *, is_sandbox: bool, files: tuple[int, ...] = ()
    ) -> None:
        self.is_sandbox = is_sandbox
        self.folder = Path(tempfile.mkdtemp(prefix="sparring-bots-")).resolve()
        self.control = _ControlSocket()
        if is_sandbox:  # its folders are all in memory, and it could not remove this one
            self.folder.rmdir()
        with self.control.far_end, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                command,
                stdin=self.control.far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd="/" if is_sandbox else self.folder,
                env=environment,
                pass_fds=files,
                start_new_session=True,
            )
            self.control.far_end.close()
            weakref.finalize(self, _close_zygote, self.control, process, self.folder)
            try:
                receive_answer(self.control.socket)
            except _NO_ANSWER:
                errors.seek(0)
                printed = errors.read().decode(errors="replace").strip()
                last_line = printed.rpartition("\n")[2]
                cause = last_line or "it gave no reason"
                if is_sandbox:
                    raise bubblewrap.refusal(f"the sandbox did not start ({cause}). {_KERNEL_ADVICE}") from None
                raise InputError(f"the process that runs bots did not start: {cause}") from None


def _close_zygote(control: _ControlSocket, process: subprocess.Popen[bytes], folder: Path) -> None:
    control.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_ZYGOTE_EXIT_SECONDS)
    process.kill()
    process.wait()
    scratch.remove_folder(folder)


class Host:
    """The `Launcher` of one bot. Its process ends with this object."""

    @classmethod
    def start(cls, parent: Zygote, snapshot: Snapshot, settings: HostSettings) -> "Host":
        """Load a bot, or raise InputError with the reason why that cannot be done."""
        host = cls(parent, snapshot, settings)
        if not settings.forgetful or settings.view is None:
            return host
        modules = host._load_on_trial()
        if modules:  # a second host imports them once, for all of its instances
            with suppress(InputError):  # then each instance imports them for itself
                return cls(parent, snapshot, replace(settings, preloaded=modules))
        return host

    def __init__(self, parent: Zygote, snapshot: Snapshot, settings: HostSettings) -> None:
        self._zygote = parent
        self._settings = settings
        self._control = _ControlSocket()
        try:
            with self._control.far_end as far_end:
                self._number, process = parent.control.ask(("host", settings.view), (far_end.fileno(),))
        except _NO_ANSWER:
            raise self._not_loaded("lost the process that runs bots") from None
        self._close = weakref.finalize(self, _close_host, self._control, parent, self._number)
        try:
            self._load(snapshot, process)
        except BaseException:
            self._close()
            raise

    def _load(self, snapshot: Snapshot, process: int) -> None:
        """Send the host its bot, and wait until it is ready."""
        environment = None if self._zygote.is_sandbox else os.environ | _SAME_EVERY_TIME
        try:
            send_order(self._control.socket, (self._settings, snapshot, environment))
            if not self._settings.forgetful:
                self._watch_load(snapshot, process)
            problem = receive_answer(self._control.socket)
        except InputError:
            raise
        except _NO_ANSWER:
            raise self._not_loaded(self._ending()) from None
        if problem:
            raise InputError(str(problem))

    def _watch_load(self, snapshot: Snapshot, process: int) -> None:
        """Keep the limits from out here, where the bot's own handlers cannot switch them off."""
        folder = self._zygote.folder / str(self._number) / scratch.BOT
        start = scratch.Usage(sum(map(len, snapshot.files.values())), len(snapshot.files))
        deadline = time.monotonic() + LOAD_SECONDS
        is_over = False
        while not is_over:
            if time.monotonic() > deadline:
                raise self._not_loaded(_too_long())
            is_over = self._control.has_answer(WATCH_SECONDS)
            if cause := broken_limit(process, self._settings.memory_mb, folder, start):
                raise self._not_loaded(cause)

    def _load_on_trial(self) -> tuple[str, ...]:
        """Have one instance load the bot, and name the installed modules that it imported."""
        try:
            instance = Instance(self, bytearray())
            try:
                reply = instance.ask(b'{"load":{}}\n', LOAD_SECONDS)
            finally:
                instance.close()
        except PlayerError as error:
            kind, message, _ = error.args
            raise self._not_loaded(_too_long() if kind == "slow" else message.removeprefix("its process ")) from None
        if "error" in reply:
            raise InputError(str(reply["error"]))
        modules = reply.get("modules")  # the bot could have written this answer itself
        return tuple(map(str, modules)) if isinstance(modules, list) else ()

    def _ending(self) -> str:
        """Have the zygote reap a host that stopped answering, and say how it ended."""
        try:
            return str(self._zygote.control.ask(("reap", self._number)))
        except _NO_ANSWER:
            return "ended the process that runs bots"

    def _not_loaded(self, cause: str) -> InputError:
        return InputError(f"{self._settings.entry} {cause} while it was loading")

    @property
    def is_alive(self) -> bool:
        return self._control.is_open

    def launch(self, files: tuple[int, int, int]) -> int:
        if self._zygote.is_sandbox:
            for file in files:  # the instance may be another user, who must be able to open /dev/stderr
                os.fchmod(file, 0o666)
        return int(self._ask(("launch",), files))

    def end(self, instance: int) -> None:
        self._control.tell(("end", instance))

    def reap(self, instance: int) -> str:
        return str(self._ask(("reap", instance)))

    def _ask(self, order: tuple[Any, ...], files: tuple[int, ...] = ()) -> Any:
        try:
            return self._control.ask(order, files)
        except _NO_ANSWER:
            self._close()
            raise PlayerError("exit", "the process that loaded it has ended", "") from None


def _too_long() -> str:
    return f"took over {number_text(LOAD_SECONDS)} s"


def _close_host(control: _ControlSocket, parent: Zygote, number: int) -> None:
    parent.control.tell(("end", number))
    control.close()
