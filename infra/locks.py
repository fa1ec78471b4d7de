"""File locks. The system frees one when its process dies, so a held lock is proof of life.

These are bare `flock` calls because asking whether a lock is held needs a shared lock: with exclusive ones, two
processes that ask at once would see each other and both answer yes.
"""

import fcntl
import time
from pathlib import Path
from typing import BinaryIO, Final

from ..engine.errors import InputError

_RETRY_SECONDS = 0.02
_MODE: Final = "a+b"
"""On NFS a shared lock needs a file that is open for reading, and an exclusive one a file open for writing."""


def lock(path: Path, *, shared: bool = False) -> BinaryIO:
    """Wait for a lock. Closing the file frees it."""
    file = path.open(_MODE)
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(path: Path, patience: float = 1.0) -> BinaryIO | None:
    """Take an exclusive lock, or return None if another process has it.

    It keeps trying for `patience` seconds, which outlasts anyone who is only asking with `is_held`.
    """
    file = path.open(_MODE)
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except BlockingIOError:
            if time.monotonic() >= deadline:
                file.close()
                return None
            time.sleep(_RETRY_SECONDS)


def is_held(path: Path) -> bool:
    """Tell whether any process has the exclusive lock."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


def claim(path: Path, refusal: str) -> BinaryIO:
    """Take an exclusive lock, or raise InputError with this refusal if another process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    held = try_lock(path)
    if held is None:
        raise InputError(refusal)
    return held
