"""A bot's file or folder, as it was when it was read."""

import hashlib
import io
import os
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...engine.errors import InputError

MAX_BYTES = 100_000_000
MAX_FILES = 2000
_LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


def is_litter(name: str) -> bool:
    """What editors, archivers and version control leave behind."""
    return name.startswith(".") or name.endswith("~") or name in _LITTER


@dataclass(frozen=True)
class Snapshot:
    files: dict[str, bytes]
    entry: str
    """The file that is run."""

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        try:
            paths = _files_in(path) if path.is_dir() else {path.name: path}
            if sum(file.stat().st_size for file in paths.values()) > MAX_BYTES:
                raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB")
            files = {name: file.read_bytes() for name, file in paths.items()}
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        return cls(files, _entry_of(path, list(files)))

    @classmethod
    def from_zip(cls, content: bytes) -> "Snapshot | None":
        """None if the archive is damaged."""
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return cls({name: archive.read(name) for name in archive.namelist()}, archive.namelist()[0])
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, IndexError, RuntimeError):
            return None

    def with_entry(self, entry: str) -> "Snapshot":
        """Rename the file that is run, which does not change the digest."""
        return Snapshot({entry if name == self.entry else name: file for name, file in self.files.items()}, entry)

    def to_zip(self) -> bytes:
        """The entry comes first."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in sorted(self.files, key=lambda name: name != self.entry):
                archive.writestr(name, self.files[name])
        return content.getvalue()

    @property
    def is_python(self) -> bool:
        return self.entry.lower().endswith(".py")

    @cached_property
    def digest(self) -> str:
        """Of all the content, and of every name but the entry's."""
        parts = sorted((name * (name != self.entry), hashlib.sha256(c).hexdigest()) for name, c in self.files.items())
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            (folder / name).chmod(0o700)


def _files_in(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(name)]
        paths = [Path(parent, name) for name in names if not is_litter(name)]
        found |= {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
        if len(found) > MAX_FILES:
            raise InputError(f"{folder} has more than the limit of {MAX_FILES:,} files")
    return found


def _entry_of(path: Path, names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    for wanted in ("bot.py", "bot"):
        if found := [name for name in names if name.lower() == wanted]:
            return found[0]
    raise InputError(f"{path} needs a file bot.py, or a program called bot")
