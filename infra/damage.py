"""Damaged files of a workspace. Each costs only what was in it: whatever can go on without it does so, and warns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..engine.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


class DamagedFileError(InputError):
    """A stored file cannot be read. The message names the file and the way out."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class DamageWarning(UserWarning):
    """Something went on without a damaged file. The message names the file and the way out."""


_noticed: dict[Path, tuple[object, str]] = {}
"""For each damaged file that this process has passed over, this holds its version and the warning."""


def damaged(path: Path, way_out: str, cause: str = "") -> DamagedFileError:
    """Make the error for a damaged or missing file. `way_out` tells the user what to do about it."""
    state = "damaged" if path.exists() else "missing"
    reason = f" ({cause})" if cause else ""
    return DamagedFileError(f"{path} is {state}{reason}; {way_out}", path)


def _version(path: Path) -> object:
    """Return a value that changes whenever the file does, or None if the file is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def warn_of(error: DamagedFileError) -> None:
    """Warn that work goes on without a damaged file, and remember the file for `known_damage`."""
    if error.path:
        _noticed[error.path] = _version(error.path), str(error)
    warnings.warn(str(error), DamageWarning, stacklevel=1)


@contextmanager
def passing_over_damage() -> Iterator[None]:
    """Leave the block with a warning if it meets a damaged file."""
    try:
        yield
    except DamagedFileError as error:
        warn_of(error)


def known_damage() -> dict[Path, str]:
    """Give the warning for each file that was passed over and has not been mended or removed since."""
    return {
        path: warning for path, (version, warning) in list(_noticed.items()) if version and version == _version(path)
    }


def read_stored(path: Path, model: type[_Model], way_out: str) -> _Model:
    """Read a JSON file of the workspace, or raise DamagedFileError."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (ValidationError, OSError):
        raise damaged(path, way_out) from None
