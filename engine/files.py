"""Reading the text files that users bring."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError, located
from .limits import MAX_DEPTH, TOO_DEEP, TOO_LONG, check_value

MAX_BYTES = 200_000_000
_MAX_PATH = 4000
_MAX_FILE_NAME = 255

_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:^[ \t]*+\[{{0,2}}|[{{,])(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{{MAX_DEPTH}}}", re.MULTILINE)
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


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return decoded(str(path), path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decoded(name: str, content: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from None


class TextFile(NamedTuple):
    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        return cls(str(path), read_text(path))

    def toml(self, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
        try:
            with located(self.name):
                if _DEEP_KEY.search(self.text):
                    raise InputError(TOO_DEEP)
                document: dict[str, Any] = _parsed(partial(tomllib.loads, self.text, parse_float=parse_float))
                return document
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.name} is not valid TOML: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    return TextFile.read(path).toml()


def read_json_lines(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. Blank lines are passed over."""
    path = file.name
    for number, line in enumerate(file.text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            with located(f"{path}, line {number}"):
                record = _parsed(partial(json.loads, line))
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: expected one JSON object a line ({error.msg}, column {error.colno})"
            ) from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: expected one JSON object a line")
        yield number, record
