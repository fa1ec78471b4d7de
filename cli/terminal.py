"""Terminal output. Markup is off everywhere, so that users' text stays text."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""These are all of them but the tab and the line feed."""
_PIPE_WIDTH = 400
"""Output that goes to a file or a pipe is this wide, so that its tables do not wrap."""


def printable(text: object) -> str:
    """Spell out the control characters in a text, so that they cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: f"\\x{ord(found[0]):02x}", str(text))


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    """Print a line of text, in one of Rich's styles if any is given."""
    console(stderr).print(printable(text), style=style, soft_wrap=True)


def json_text(value: Any, indent: int | None = None) -> str:
    """Write any value as ASCII JSON. What is not a finite number becomes null."""
    return to_json(
        value, indent=indent, ensure_ascii=True, inf_nan_mode="null", bytes_mode="hex", serialize_unknown=True
    ).decode()


def say_notes(notes: Iterable[str]) -> None:
    """Print notes on the error stream, where they do not disturb JSON."""
    for note in notes:
        say(f"Note: {note}", stderr=True)


def print_json(value: Any) -> None:
    print(json_text(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: Iterable[int] = (0,)) -> None:
    """Print a table. Columns are aligned right, except those in `left`. Only those wrap, so a figure is never cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    wrapping = set(left)
    for number, header in enumerate(headers):
        justify: Literal["left", "right"] = "left" if number in wrapping else "right"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold", no_wrap=number not in wrapping)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    console().print(table)


def print_rows(rows: Sequence[Mapping[str, object]], left: Iterable[int] = (0,)) -> None:
    """Print one or more rows, which have their cells by their headers, as a table. A cell of None is empty."""
    cells = (["" if cell is None else cell for cell in row.values()] for row in rows)
    print_table(list(rows[0]), cells, left)
