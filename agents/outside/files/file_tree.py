"""Files and folders that look the same on disk and in an archive. Nothing is read until it is asked for."""

import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ....engine.errors import InputError

MAX_BYTES = 100_000_000
MAX_NAMED = 3
"""A message names this many files, and counts the rest."""

_LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
"""A script, a Linux program and the two kinds of macOS program start with these bytes."""


@dataclass(frozen=True)
class File:
    """An ordinary file, on disk or in an archive."""

    name: str
    read: Callable[[int], bytes]
    """This gives at most so many of its first bytes, or raises InputError."""

    @property
    def is_program(self) -> bool:
        return self.read(max(map(len, _PROGRAM_STARTS))).startswith(_PROGRAM_STARTS)


@dataclass(frozen=True)
class Folder:
    """A folder on disk or in an archive, or a whole archive."""

    name: str
    items: Callable[[], list["Item"]]
    """This lists what is in it, litter included, or raises InputError."""
    path: Path | None = None
    """A folder that is not on disk has none."""


@dataclass(frozen=True)
class Link:
    """A symbolic link on disk. Whoever meets it decides whether to follow it."""

    name: str
    path: Path

    @property
    def target(self) -> Path:
        return Path(os.path.realpath(self.path))


@dataclass(frozen=True)
class Unusable:
    """Something that is never read, such as a pipe or a path that leads out of its archive."""

    name: str
    reason: str
    """These words follow its name in a message."""


Item = File | Folder | Link | Unusable


class TooLargeError(InputError):
    """A bot is past the limit on its size or on its number of files."""


class Allowance:
    """The bytes that may still be read. It counts what really arrives, since an archive's headers can lie."""

    def __init__(self) -> None:
        self._left = MAX_BYTES

    def read(self, read: Callable[[int], bytes]) -> bytes:
        """Read a whole file through a function such as `File.read`, or raise TooLargeError if it does not fit."""
        content = read(self._left + 1)
        if len(content) > self._left:
            limit = f"{MAX_BYTES // 1_000_000} MB"
            raise TooLargeError(f"it is larger than the limit of {limit}; leave out what the bot does not need")
        self._left -= len(content)
        return content


def is_litter(name: str) -> bool:
    """Tell whether this is what editors, archivers and version control leave behind."""
    return name.startswith(".") or name.endswith("~") or name in _LITTER


def as_text(name: str) -> str:
    """Write the bytes of a file's name that are not UTF-8 as escapes, so that the name can be stored and shown."""
    return os.fsencode(name).decode(errors="backslashreplace")


def some_of(names: Iterable[str]) -> str:
    """List a few names for a message, and count the rest."""
    listed = list(names)
    named = ", ".join(listed[:MAX_NAMED])
    return named if len(listed) <= MAX_NAMED else f"{named} and {len(listed) - MAX_NAMED:,} more"


def item_at(path: Path) -> File | Folder | Unusable:
    """Return what is at a path. A link is followed here, but not within a folder."""
    name = as_text(path.name)
    try:
        mode = path.stat().st_mode
    except OSError as error:
        return Unusable(name, f"cannot be read ({error.strerror})")
    if stat.S_ISDIR(mode):
        return Folder(name, partial(_items_in, path), path)
    if stat.S_ISREG(mode):
        return File(name, partial(_read, path))
    return Unusable(name, "is not an ordinary file")


def _items_in(folder: Path) -> list[Item]:
    try:
        paths = sorted(folder.iterdir())
        return [Link(as_text(path.name), path) if path.is_symlink() else item_at(path) for path in paths]
    except OSError as error:
        raise InputError(f"cannot read {as_text(folder.name)}: {error.strerror}") from None


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"cannot read {as_text(path.name)}: {error.strerror}") from None
