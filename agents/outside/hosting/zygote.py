"""The process from which all hosts are forked, so that numpy and pydantic are imported once. `python -m` runs it.

Neither a bot's code nor its files ever come into it. Its standard input is a socket to Sparring. When that closes,
however Sparring ended, it ends all of its descendants and removes their folders, which lie in its working folder.
"""

import gc
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from . import linux, scratch
from .children import Children
from .confinement import Confinement
from .control import receive_order, send_answer
from .host import run_host
from .player import view_reader

SANDBOX = "sandbox"
COPIES = "copies"
OVERLAYS = "overlays"
"""These are the arguments that it takes. With `OVERLAYS`, it falls back on copies where the kernel forbids mounts."""


def _succeeds(trial: Callable[[], None], fork: Callable[[], int] = os.fork) -> bool:
    """Try something in a process of its own, since a namespace cannot be left again."""
    process = fork()
    if process == 0:
        try:
            trial()
            os._exit(0)
        except OSError as error:
            print(error, file=sys.stderr)
        finally:
            os._exit(1)
    return os.waitpid(process, 0)[1] == 0


def _gain_right_to_mount() -> None:
    if os.getuid() != 0:
        linux.enter_user_namespace()


def _try_overlay() -> None:
    """Take the steps by which an instance gets an overlay for its working folder."""
    scratch.enter_host_folder(Path("trial"))
    _gain_right_to_mount()
    scratch.mount_scratch()
    scratch.overlay_bot_folder()
    Path(scratch.BOT, "note").touch()


def _try_sandbox(confinement: Confinement) -> None:
    """Take every step that a host and its instance will take."""

    def try_instance() -> None:
        scratch.mount_scratch()
        scratch.overlay_bot_folder()
        confinement.confine_instance()

    scratch.enter_host_folder(confinement.mount_host_folder())
    confinement.confine_host()
    confinement.seal_host()
    if not _succeeds(try_instance, confinement.fork):
        os._exit(1)


class _Zygote:
    """The zygote's work once it is set up: it starts and ends hosts."""

    def __init__(self, control: socket.socket, confinement: Confinement | None, can_mount: bool) -> None:
        self._control = control
        self._confinement = confinement
        self._can_mount = can_mount
        self._folder = Path.cwd()
        self._hosts = Children()

    def serve(self) -> None:
        try:
            send_answer(self._control, None)
            while True:
                self._obey()
        finally:
            self._hosts.end_all()

    def _obey(self) -> None:
        order, files = receive_order(self._control)
        match order:
            case ("host", view):
                if view:
                    with suppress(Exception):  # the host will meet the same error, and other games can go on
                        view_reader(*view)
                gc.freeze()
                number = self._hosts.start(partial(self._run_host, files[0]))
                os.close(files[0])
                send_answer(self._control, [number, self._hosts.running[number]])
            case ("end", number):
                self._end(number)
            case ("reap", number):
                send_answer(self._control, self._end(number))

    def _run_host(self, file: int, number: int) -> None:
        self._control.close()
        folder = self._confinement.mount_host_folder() if self._confinement else self._folder / str(number)
        run_host(socket.socket(fileno=file), folder, self._confinement, self._can_mount)

    def _end(self, number: int) -> str:
        """End a host, and say how it ended."""
        if number not in self._hosts.running:
            return "has ended"
        ending = self._hosts.end(number)
        if not self._confinement:
            scratch.remove_folder(self._folder / str(number))
        return ending


def main(mode: str) -> None:
    """Set up for a mode, and serve Sparring until its socket closes. If setting up fails, print why and exit."""
    np.random.default_rng(0).random()  # so that no instance has to import it
    confinement = None
    if mode == SANDBOX:
        try:
            confinement = Confinement()
        except OSError as error:
            sys.exit(str(error))
        if not _succeeds(partial(_try_sandbox, confinement)):
            sys.exit(1)
    can_mount = mode == SANDBOX
    if mode == OVERLAYS and _succeeds(_try_overlay):
        _gain_right_to_mount()
        can_mount = True

    control = socket.socket(fileno=os.dup(0))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nowhere, standard)
    os.close(nowhere)
    folder = Path.cwd()
    try:
        _Zygote(control, confinement, can_mount).serve()
    finally:
        if not confinement:
            scratch.remove_folder(folder)
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
