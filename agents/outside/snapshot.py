"""A bot's file or folder, as it was when it was read."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...engine.errors import InputError, located
from .files.archives import is_archive
from .files.bot_files import find_bot
from .files.file_tree import Allowance, File, as_text, item_at


@dataclass(frozen=True)
class Snapshot:
    files: dict[str, bytes]
    entry: str
    """The file that is run."""

    @classmethod
    def read(cls, path: Path, *, follow_links: bool = True) -> "Snapshot":
        """Read a file, a folder or an archive. Without `follow_links`, no link may lead out of a folder."""
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot read {as_text(str(path))}: {error.strerror}") from None
        item = item_at(path)
        with located(as_text(str(path))):
            if isinstance(item, File) and not is_archive(item.name):
                return cls({item.name: Allowance().read(item.read)}, item.name)
            bot = find_bot(item, follow_links=follow_links)
        return cls(bot.files, bot.entry)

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
