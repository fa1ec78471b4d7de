"""Reading the text files that users bring."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import toml_rs

from .errors import InputError
from .limits import MAX_DEPTH, TOO_DEEP, TOO_LONG, check_value

MAX_BYTES = 200_000_000
MAX_RECORD = 10_000_000
"""A file that is read a line at a time may be of any size, but one record in it can have only this many characters."""
_BYTE_ORDER_MARK = "\ufeff"
_SMALL_TOML = 20_000
_MAX_PATH = 4000
_MAX_FILE_NAME = 255

KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
"""This pattern matches one part of a dotted TOML key."""
_DEEP_KEY = re.compile(rf"(?:^[ \t]*+\[{{0,2}}|[{{,])(?:[ \t]*+{KEY_PART}[ \t]*+\.){{{MAX_DEPTH}}}", re.MULTILINE)
"""tomllib's time and memory grow with the square of a dotted key's parts, so these are refused before it starts."""


def user_path(text: str | Path, folder: Path = Path()) -> Path:
    """Read a path as a user wrote it: `~` is a home folder, and a relative path starts at `folder`."""
    written = str(text)
    try:
        encoded = os.fsencode(written)
    except UnicodeEncodeError:
        raise InputError(f"{written!r} cannot be a path: it is not UTF-8 text") from None
    if b"\0" in encoded or len(encoded) > _MAX_PATH or max(map(len, encoded.split(b"/"))) > _MAX_FILE_NAME:
        raise InputError(f"{written!r} cannot be a path: it is too long, or has a null character")
    try:
        return folder / (Path(written).expanduser() if written.startswith("~") else written)
    except RuntimeError:
        home = written.partition("/")[0]
        raise InputError(f"there is no home folder {home}; if that is a file's own name, write ./{written}") from None


def _parsed(parse: Callable[[], Any]) -> Any:
    """Hold a parser's value to the limits. Its own errors of syntax are left to the caller."""
    try:
        value = parse()
    except (tomllib.TOMLDecodeError, json.JSONDecodeError):
        raise
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except (ValueError, ArithmeticError):
        raise InputError(TOO_LONG) from None
    check_value(value)
    return value


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Turn what can go wrong in reading a file as text into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    """Read a whole file as UTF-8, or raise InputError with the reason why it cannot be."""
    with _reading(str(path)):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return decoded(str(path), path.read_bytes())


def decoded(name: str, content: bytes) -> str:
    """Decode a file's bytes as UTF-8, without any byte order mark and with plain line feeds."""
    with _reading(name):
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()


class Lines(Protocol):
    """A text that can be gone through line by line, more than once."""

    @property
    def name(self) -> str: ...

    def lines(self) -> Iterator[str]:
        """Give each line with its line feed."""


class TextFile(NamedTuple):
    """A file whose text is in memory."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        return cls(str(path), read_text(path))

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.text, newline=None)

    def toml(self) -> dict[str, Any]:
        try:
            return parse_toml(self.text)
        except _NotTomlError as error:
            raise InputError(f"{self.name} is {error}") from None
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


class StreamedFile(NamedTuple):
    """A file that stays on disk, so that its size costs no memory."""

    path: Path
    name: str

    def checked(self) -> "StreamedFile":
        """Make sure that all of it can be read as text, so that no work on it fails halfway."""
        with _reading(self.name), self.path.open(encoding="utf-8-sig") as file:
            while file.read(io.DEFAULT_BUFFER_SIZE):
                pass
        return self

    def lines(self) -> Iterator[str]:
        with _reading(self.name), self.path.open(encoding="utf-8-sig") as file:
            yield from iter(partial(file.readline, MAX_RECORD + 1), "")


def sections(file: Lines, is_start: Callable[[str], object]) -> Iterator[tuple[int, str]]:
    """Split a file before each line that starts a record, and give each part with the number of its first line.

    Files that have been joined end to end have byte order marks inside them, and those are dropped.
    """
    first = 1
    size = 0
    held: list[str] = []
    for number, marked in enumerate(file.lines(), start=1):
        line = marked.removeprefix(_BYTE_ORDER_MARK)
        if is_start(line) and held:
            yield first, "".join(held)
            first = number
            size = 0
            held = []
        held.append(line)
        size += len(line)
        if size > MAX_RECORD:
            raise InputError(f"{file.name}, line {first}: a record can have at most {MAX_RECORD:,} characters")
    if held:
        yield first, "".join(held)


class _NotTomlError(InputError):
    """A text breaks TOML's syntax."""


def parse_toml(text: str, parse_float: Callable[[str], Any] = float, first_line: int = 1) -> dict[str, Any]:
    """Parse a text that stands in its file from `first_line` on."""
    if _has_deep_key(text):
        raise InputError(TOO_DEEP)
    try:
        document: dict[str, Any] = _parsed(partial(tomllib.loads, text, parse_float=parse_float))
    except tomllib.TOMLDecodeError as error:
        message = re.sub(r"(?<=\(at line )\d+", lambda line: str(first_line + int(line[0]) - 1), str(error))
        raise _NotTomlError(f"not valid TOML: {message}") from None
    return document


def parse_small_toml(text: str, parse_float: Callable[[str], Any], first_line: int) -> dict[str, Any]:
    """Parse one of many small tables, twenty times faster than `parse_toml` does.

    The native parser has no limit on nesting and would overflow its stack, so it only gets a short and shallow text.
    `parse_toml` takes the rest, and words every error.
    """
    is_shallow = "{" not in text and text.count("[") <= MAX_DEPTH and not _has_deep_key(text)
    if is_shallow and len(text) <= _SMALL_TOML:
        with suppress(ValueError, ArithmeticError):
            document = toml_rs.loads(text, parse_float=parse_float, toml_version="1.0.0")
            check_value(document)
            return document
    return parse_toml(text, parse_float, first_line)


def _has_deep_key(text: str) -> bool:
    return text.count(".") >= MAX_DEPTH and _DEEP_KEY.search(text) is not None


def read_toml(path: Path) -> dict[str, Any]:
    return TextFile.read(path).toml()


def filled_lines(file: Lines) -> Iterator[tuple[int, str]]:
    """Give each line that is not blank, with its number."""
    return ((number, line) for number, line in sections(file, bool) if line.strip())


def json_object(line: str) -> dict[str, Any]:
    """Parse one line of a JSON Lines file, which must hold an object."""
    try:
        record = _parsed(partial(json.loads, line.rstrip("\n")))
    except json.JSONDecodeError as error:
        raise InputError(f"expected one JSON object a line ({error.msg}, column {error.colno})") from None
    if not isinstance(record, dict):
        raise InputError("expected one JSON object a line")
    return record
