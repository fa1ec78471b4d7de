"""Files of positions: one JSON object a line."""

from pathlib import Path

from pydantic import BaseModel

from ...errors import InputError, located
from ...files import TextFile, filled_lines, json_object
from ...specs import validate
from .position import Position


class _Line(BaseModel):
    colors: str
    edges: list[tuple[int, int]]


def read_positions(path: Path) -> dict[int, Position]:
    """Read a file of positions, and return them by the numbers of their lines."""
    positions = {}
    for number, text in filled_lines(TextFile.read(path)):
        with located(f"{path}, line {number}"):
            line = validate(_Line, json_object(text))
            positions[number] = Position.from_edges("".join(line.colors.lower().split()), line.edges)
    if not positions:
        raise InputError(f"{path} has no position")
    return positions
