"""The processes that a zygote or a host has forked, and all that those have started."""

import itertools
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from . import linux
from .scratch import FILES_EXCEEDED

FILE_SIZE_STATUS = 128 + signal.SIGXFSZ
"""A shell exits with this when its command has passed the limit on a file's size. So does a Python bot."""


class Children:
    """The forks of this process.

    Each has a number that is never used again. A child is only reaped here, so its process id stays its own.
    """

    def __init__(self) -> None:
        linux.adopt_orphans()
        self.running: dict[int, int] = {}
        """This maps each number to a process id."""
        self._numbers = itertools.count(1)
        self._earlier = set(children_of(os.getpid()))
        """These children were there before, as those that a bot starts at import are. They are no orphans."""

    def start(self, run: Callable[[int], None], fork: Callable[[], int] = os.fork) -> int:
        """Call `run` with the child's number in a new process, and return that number."""
        number = next(self._numbers)
        process = fork()
        if process == 0:
            _run_child(run, number)
        self.running[number] = process
        return number

    def end(self, number: int) -> str:
        """End a child and its descendants, and say how it ended."""
        process = self.running.pop(number)
        if not linux.IS_LINUX:  # orphans will not come to this process, so they must be found first
            for descendant in family_of(process)[1:]:
                _kill(descendant)
        _kill(process)
        status = _wait(process)
        while orphans := self._orphans():  # ending one makes orphans of its own children
            for orphan in orphans:
                _kill(orphan)
            for orphan in orphans:
                _wait(orphan)
        return _ending_text(status)

    def _orphans(self) -> set[int]:
        """Find the processes that have come to this one because their own parent ended."""
        return set(children_of(os.getpid())) - self._earlier - set(self.running.values())

    def end_all(self) -> None:
        for number in list(self.running):
            self.end(number)


def _run_child(run: Callable[[int], None], number: int) -> NoReturn:
    """Do a child's work in a process group of its own, and exit without ever returning to the parent's code."""
    try:
        os.setpgid(0, 0)
        linux.adopt_orphans()  # so that its orphans are not taken for those of a child that has ended
        run(number)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _kill(process: int) -> None:
    """Kill a process, and the group that it leads if there is one."""
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(process, signal.SIGKILL)


def _wait(process: int) -> int:
    """Reap a child, and return its exit status, or minus the signal that ended it."""
    try:
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    except ChildProcessError:  # a thread that the bot started at import has reaped it
        return -signal.SIGKILL


def _ending_text(status: int) -> str:
    if status in (FILE_SIZE_STATUS, -signal.SIGXFSZ):
        return f"was stopped: it {FILES_EXCEEDED}"
    if status < 0:
        return f"was ended: {signal.strsignal(-status)}"
    return f"exited with status {status}"


def children_of(process: int) -> list[int]:
    """List the ids of a process's children. One that has ended has none."""
    children: list[int] = []
    with suppress(OSError, psutil.Error):
        if not linux.IS_LINUX:
            return [child.pid for child in psutil.Process(process).children()]
        # psutil would read about every process of the machine, which takes longer than a short match.
        for thread in os.listdir(f"/proc/{process}/task"):  # noqa: PTH208 - pathlib is slow in a process that forks
            with suppress(OSError), open(f"/proc/{process}/task/{thread}/children", "rb") as listing:  # noqa: PTH123
                children += map(int, listing.read().split())
    return children


def family_of(process: int) -> list[int]:
    """List a process, and then its descendants."""
    family = [process]
    for member in family:
        family += children_of(member)
    return family


def exceeds_memory(process: int, most_bytes: int) -> bool:
    """Say whether a process and its descendants together hold more than this, in private and in shared memory."""
    family = family_of(process)
    resident = [_memory_bytes(member, "status", ("RssAnon", "RssShmem")) for member in family]
    if sum(resident) <= most_bytes or len(family) == 1:
        return sum(resident) > most_bytes
    # Forks have pages in common. Counting each only once is slower, and a process can forbid it.
    shares = [_memory_bytes(member, "smaps_rollup", ("Pss_Anon", "Pss_Shmem")) for member in family]
    return sum(share or whole for share, whole in zip(shares, resident, strict=True)) > most_bytes


def _memory_bytes(process: int, file: str, fields: tuple[str, ...]) -> int:
    """Add up some fields of a process's file in /proc, which counts in kB. A file that cannot be read gives 0."""
    try:
        lines = Path(f"/proc/{process}/{file}").read_text(errors="replace").split("\n")
    except OSError:
        return 0
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(fields))
