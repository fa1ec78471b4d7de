"""Undoing what pasting text and joining files do to their lines."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .....files import Lines


def plain(line: str) -> str:
    """Drop byte order marks, and undo the no-break spaces and dashes of a web page or a word processor."""
    if line.isascii():
        return line
    return line.replace("\N{BYTE ORDER MARK}", "").replace("\N{NO-BREAK SPACE}", " ").replace(" \N{EN DASH} ", " - ")


def cut_before(start: re.Pattern[str], line: str) -> list[str]:
    """Cut a line before each record in it. Two share a line if files were joined without a final line feed."""
    cuts = [0, *(found.start() for found in start.finditer(line, 1)), len(line)]
    return [line[begin:end] for begin, end in itertools.pairwise(cuts)]


class CutLines(NamedTuple):
    """This is a file whose lines are cut so that every record starts one."""

    file: Lines
    start: re.Pattern[str]
    uncut: re.Pattern[str] | None = None
    """A line that starts like this only quotes a record."""

    @property
    def name(self) -> str:
        return self.file.name

    def lines(self) -> Iterator[str]:
        for line in map(plain, self.file.lines()):
            parts = cut_before(self.start, line)
            if len(parts) > 1 and self.uncut is not None and self.uncut.match(parts[0]):
                yield line
            else:
                yield from parts
