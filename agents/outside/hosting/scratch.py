"""The working folder of one match. It starts as the bot's folder was, and what is written there ends with the match.

Where the kernel allows mounts, it is an overlay in memory on the bot's folder, which only that instance sees. So
nothing is copied, and a path that the bot worked out at import leads there too. Elsewhere it is a copy on disk.
"""

import fcntl
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from . import linux

SCRATCH_MB = 128
SCRATCH_BYTES = SCRATCH_MB << 20
SCRATCH_FILES = 10_000
FILES_EXCEEDED = f"passed the limit of {SCRATCH_MB} MB and {SCRATCH_FILES:,} files for what a bot writes"

# These lie in a host's folder.
BOT = "bot"
SCRATCH = "scratch"

_ROOM_TO_SPARE = 1 << 20
"""With this, one file that grows meets the limit on its size first, and that stops even a bot that ignores errors."""


class Usage(NamedTuple):
    """The bytes and the number of the files in a folder."""

    size: int = 0
    files: int = 0

    def exceeds(self, start: "Usage") -> bool:
        """Tell whether a folder that began with the usage `start` has grown past the limits."""
        return self.size - start.size > SCRATCH_BYTES + _ROOM_TO_SPARE or self.files - start.files > SCRATCH_FILES


def usage_of(folder: Path) -> Usage:
    size = 0
    files = 0
    unread = [str(folder)]
    while unread:
        with suppress(OSError), os.scandir(unread.pop()) as entries:
            for entry in entries:
                size += entry.stat(follow_symlinks=False).st_size
                files += 1
                if entry.is_dir(follow_symlinks=False):
                    unread.append(entry.path)
    return Usage(size, files)


def enter_host_folder(folder: Path) -> None:
    """Make a host's folders. The functions below expect to be called in there."""
    for name in (BOT, SCRATCH):
        (folder / name).mkdir(parents=True)
    os.chdir(folder)


def mount_scratch() -> None:
    """Take mounts of this process's own, and put an empty file system of limited size on the folder `SCRATCH`."""
    linux.unshare(linux.CLONE_NEWNS)
    linux.mount("", "/", flags=linux.MS_REC | linux.MS_SLAVE)
    options = f"size={SCRATCH_BYTES + _ROOM_TO_SPARE},nr_inodes={SCRATCH_FILES},mode=700"
    linux.mount("tmpfs", SCRATCH, kind="tmpfs", flags=linux.MS_NOSUID | linux.MS_NODEV, options=options)


def overlay_bot_folder() -> None:
    """Send all that this process writes in the folder `BOT` to its scratch file system."""
    for name in ("upper", "work"):
        os.mkdir(f"{SCRATCH}/{name}")  # noqa: PTH102 - pathlib is slow in a new fork
    options = f"lowerdir={BOT},upperdir={SCRATCH}/upper,workdir={SCRATCH}/work,userxattr"
    linux.mount("overlay", BOT, kind="overlay", flags=linux.MS_NOSUID | linux.MS_NODEV, options=options)


def copy_bot_folder(copy: Path) -> None:
    """Make an instance's working folder on disk, where there can be no overlay."""
    with suppress(shutil.Error):  # it lists what cannot be copied, such as a socket, after copying the rest
        shutil.copytree(BOT, copy, symlinks=True)


def remove_folder(folder: Path) -> None:
    """Remove as much of a folder as can be, however deep a bot has made it."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


class OpenFile(NamedTuple):
    """A file of its folder that a bot opened at import, such as a log."""

    number: int
    name: Path
    flags: int
    position: int


def files_open_in(folder: Path) -> list[OpenFile]:
    """List the files of a folder that this process has open."""
    found = []
    for file in psutil.Process().open_files():
        if Path(file.path).is_relative_to(folder):
            flags = fcntl.fcntl(file.fd, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
            position = os.lseek(file.fd, 0, os.SEEK_CUR)
            found.append(OpenFile(file.fd, Path(file.path).relative_to(folder), flags, position))
    return found


def reopen(files: Iterable[OpenFile]) -> None:
    """Make each file descriptor refer to the file of the same name in the working folder."""
    for file in files:
        with suppress(OSError):  # it stays as it is if the bot has taken away its own right to open it
            fresh = os.open(file.name, file.flags)
            os.lseek(fresh, file.position, os.SEEK_SET)
            os.dup2(fresh, file.number, inheritable=os.get_inheritable(file.number))
            os.close(fresh)
