"""Zip and tar archives as folders. They are read in memory, so no member is ever written where its name says."""

import gzip
import io
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

from ....engine.errors import InputError
from .file_tree import Allowance, File, Folder, Item, TooLargeError, Unusable

MAX_MEMBERS = 50_000
"""A student's archive may list this many files and folders. That leaves room for a virtual environment."""

_SUFFIX = re.compile(r"\.(zip|tar|tar\.gz|tgz)$", re.IGNORECASE)
_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:/")
_LEADS_OUT = "leads out of its archive"
_GZIP_START = b"\x1f\x8b"
_ZIP_MEMBER_START = b"PK\x01\x02"
_ZIP_ENCRYPTED = 0x1
_ZIP_UTF8_NAME = 0x800
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Python cannot bound the memory that the other methods take."""
_MAX_TAR_HEADER_BYTES = 2048
_MAX_ALL_TAR_HEADERS_BYTES = 8_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)
"""Python's readers of archives raise any of these at a damaged one."""


class _Member(NamedTuple):
    """One entry of an archive, with its path split into names."""

    parts: tuple[str, ...]
    item: File | Unusable | None
    """A folder has none."""
    checksum: int | None = None


def is_archive(name: str) -> bool:
    return _SUFFIX.search(name) is not None


def without_archive_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def unpack(file: File, allowance: Allowance) -> Folder:
    """Open an archive. Its own bytes are taken from the allowance."""
    content = allowance.read(file.read)
    if not file.name.lower().endswith(".zip"):
        return _open_tar(file.name, content, allowance)
    if content.count(_ZIP_MEMBER_START) > MAX_MEMBERS:  # zipfile would list them all before they could be counted
        raise _too_many(file.name)
    return open_zip(file.name, io.BytesIO(content))


def open_zip(name: str, stream: IO[bytes]) -> Folder:
    """Open a zip of any size. Its files can be read for as long as the stream is open."""
    with _damage_in(name):
        archive = zipfile.ZipFile(stream)
    return _folder(name, [_zip_member(archive, info) for info in archive.infolist()])


@contextmanager
def _damage_in(name: str) -> Iterator[None]:
    """Turn any error of a damaged archive into an InputError that names it."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name} is damaged, or is not what its name says; make the zip again") from None


def _too_many(name: str) -> TooLargeError:
    return TooLargeError(f"{name} lists too many files; make a zip with only what the bot needs")


def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Member:
    path = info.filename
    if not info.flag_bits & _ZIP_UTF8_NAME:
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()  # macOS writes UTF-8 without saying so
    if path.endswith(("/", "\\")):
        return _member(path, None)
    unix_mode = info.external_attr >> 16
    if stat.S_ISLNK(unix_mode):
        return _member(path, Unusable(path, "is a link"))
    return _member(path, File(path, partial(_read_zipped, archive, info, path)), info.CRC)


def _read_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: str, most: int) -> bytes:
    if info.flag_bits & _ZIP_ENCRYPTED:
        raise InputError(f"{path} is encrypted; make the zip again without a password")
    if info.compress_type not in _ZIP_METHODS:
        raise InputError(f"{path} is compressed in an unusual way; make the zip again with the usual method, Deflate")
    with _damage_in(path), archive.open(info) as stream:
        return stream.read(most)


class _TarHeaders(io.BytesIO):
    """A tar file whose headers are held to limits, since Python's time grows with the square of a header's length."""

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(content)
        self._name = name
        self._left = _MAX_ALL_TAR_HEADERS_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= _MAX_TAR_HEADER_BYTES:
            raise tarfile.ReadError("a header is too long")
        self._left -= size
        if self._left < 0:
            raise _too_many(self._name)
        return super().read(size)


def _open_tar(name: str, content: bytes, allowance: Allowance) -> Folder:
    with _damage_in(name):
        if content.startswith(_GZIP_START):
            content = allowance.read(gzip.GzipFile(fileobj=io.BytesIO(content)).read)
        with tarfile.TarFile(fileobj=_TarHeaders(name, content), encoding="utf-8", errors="backslashreplace") as tar:
            return _folder(name, [_tar_member(content, info) for info in tar.getmembers()])


def _tar_member(content: bytes, info: tarfile.TarInfo) -> _Member:
    if info.isdir():
        return _member(info.name, None)
    if not info.isfile() or info.issparse():
        return _member(info.name, Unusable(info.name, "is not an ordinary file"))

    def read(most: int) -> bytes:
        return content[info.offset_data : info.offset_data + min(most, info.size)]

    return _member(info.name, File(info.name, read))


def _member(path: str, item: File | Unusable | None, checksum: int | None = None) -> _Member:
    """Split a member's path. One that climbs out of the archive stays in the folder where it starts."""
    path = path.replace("\\", "/")  # as some Windows programs write it
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    is_absolute = _ABSOLUTE_PATH.match(path) is not None
    if not is_absolute and ".." not in parts:
        return _Member(parts, item, checksum)
    if item is None:
        return _Member((), None)
    if is_absolute or parts[0] == "..":
        return _Member((path,), Unusable(path, _LEADS_OUT))
    rest = "/".join(parts[1:])
    return _Member((parts[0], rest), Unusable(rest, _LEADS_OUT))


def _folder(name: str, members: list[_Member], depth: int = 0) -> Folder:
    return Folder(name, partial(_items_of, members, depth))


def _items_of(members: Iterable[_Member], depth: int) -> list[Item]:
    """List a folder, whose members' paths all start with the same `depth` parts."""
    folders: dict[str, list[_Member]] = defaultdict(list)
    files: dict[str, list[_Member]] = defaultdict(list)
    for member in members:
        if len(member.parts) <= depth:  # this is the folder's own entry
            continue
        name = member.parts[depth]
        if member.item is not None and len(member.parts) == depth + 1:
            files[name].append(member)
        else:
            folders[name].append(member)
    items: list[Item] = [_folder(name, inside, depth + 1) for name, inside in folders.items()]
    items += [_only_copy(name, copies) for name, copies in files.items()]
    return sorted(items, key=lambda item: item.name)


def _only_copy(name: str, copies: list[_Member]) -> Item:
    """Return the file of a name that an archive may hold twice. Unless the copies are the same, reading it fails."""
    first = copies[0]
    assert first.item is not None
    are_same = first.checksum is not None and all(copy.checksum == first.checksum for copy in copies)
    if len(copies) == 1 or are_same:
        return replace(first.item, name=name)

    def refuse(most: int) -> bytes:
        raise InputError(f"{name} is in the archive twice; make a new zip, with one copy")

    return File(name, refuse)
