"""Reading the text files that users bring."""

import io
import json
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError

MAX_BYTES = 200_000_000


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
            return tomllib.loads(self.text, parse_float=parse_float)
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
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: expected one JSON object a line ({error.msg}, column {error.colno})"
            ) from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: expected one JSON object a line")
        yield number, record
