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
from .files.entry_file import is_python
from .files.file_tree import Allowance, File, as_text, item_at

_DIGEST_CHARACTERS = 16


@dataclass(frozen=True)
class Snapshot:
    """The contents of a bot's files, by their paths."""

    files: dict[str, bytes]
    entry: str
    """This is the path of the file that is run."""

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
        """Read what `to_zip` wrote, or return None if the archive is damaged."""
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                names = archive.namelist()
                return cls({name: archive.read(name) for name in names}, entry=names[0])
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, IndexError, RuntimeError):
            return None

    def with_entry(self, entry: str) -> "Snapshot":
        """Rename the file that is run, which does not change the digest."""
        return Snapshot({entry if name == self.entry else name: file for name, file in self.files.items()}, entry)

    def to_zip(self) -> bytes:
        """Pack the files as a zip, whose first member is the entry."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in sorted(self.files, key=lambda name: name != self.entry):
                archive.writestr(name, self.files[name])
        return content.getvalue()

    @property
    def is_python(self) -> bool:
        return is_python(self.entry)

    @cached_property
    def digest(self) -> str:
        """This is a hash of all the contents, and of every name but the entry's."""
        parts = [
            ("" if name == self.entry else name, hashlib.sha256(content).hexdigest())
            for name, content in self.files.items()
        ]
        return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:_DIGEST_CHARACTERS]

    def write(self, folder: Path) -> None:
        """Write the files into a folder. Each may be run, since a snapshot does not keep which ones could."""
        for name, content in self.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)
