"""Cells of a table that read as text and remember their numbers, so that a download says what the screen says."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from ..engine.formatting import number_text, with_margin
from ..engine.game import Unit

if TYPE_CHECKING:
    import pandas as pd

PERCENT = "%"
_LEAST_ROUNDED = 1e-7
_MOST_ROUNDED = 1e16

Rows = Sequence[Mapping[str, object]]
"""A table's rows, each with its cells by their headers. An empty cell is None or an empty text."""


class Table(NamedTuple):
    """A table to print, with a caption that says what its figures and intervals mean."""

    rows: Rows
    caption: str = ""


class Number(str):
    """A number as people read it. Its value and its 95% interval are in the unit that the text is in."""

    value: float
    ci95: tuple[float, float] | None
    unit: str

    def __new__(cls, text: str, value: float = 0.0, ci95: Sequence[float] | None = None, unit: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.value = value
        cell.ci95 = (ci95[0], ci95[1]) if ci95 else None
        cell.unit = unit
        return cell


def count_cell(count: int) -> Number:
    return Number(f"{count:,}", count)


def share_cell(share: float, decimals: int = 0) -> Number:
    """Write a share from 0 to 1 as a percentage, which is also its value."""
    return Number(f"{share:.{decimals}%}", 100 * share, unit=PERCENT)


def return_cell(mean: float, ci95: Sequence[float], unit: Unit) -> Number:
    """Write a raw return with its margin, in the game's shown unit."""
    ends = [end * unit.scale for end in ci95]
    return Number(with_margin(mean, ci95, unit.scale), mean * unit.scale, ends, unit.shown)


def data_cell(value: object, digits: int = 6) -> object:
    """Round a cell of raw data. Tiny and huge numbers may be just what was asked for, so those are shown in full."""
    if isinstance(value, float) and (value == 0 or _LEAST_ROUNDED <= abs(value) < _MOST_ROUNDED):
        return number_text(value, digits, grouped=False)
    return value


def _column_name(header: str) -> str:
    """Turn a table's header into the name of a column of a spreadsheet, such as `behind_the_best`."""
    return "rank" if header == "#" else re.sub(r"\W+", "_", header.lower()).strip("_")


def table_of(rows: Rows) -> "pd.DataFrame":
    """Lay rows out for a spreadsheet: numbers as numbers, two columns for an interval, and a last one for the unit."""
    import pandas as pd  # reports use these cells too, and must be quick to import

    columns: dict[str, list[object]] = {}
    units: list[object] = [None] * len(rows)
    for header in rows[0] if rows else ():
        name = _column_name(header)
        cells = [row[header] for row in rows]
        numbers = [cell if isinstance(cell, Number) else None for cell in cells]
        if any(number and number.unit == PERCENT for number in numbers) and _is_one_unit(numbers):
            name += "_percent"
        else:
            for place, number in enumerate(numbers):
                if number and number.unit:
                    units[place] = number.unit
        columns[name] = [number.value if number else cell for number, cell in zip(numbers, cells, strict=True)]
        intervals = [number.ci95 if number else None for number in numbers]
        if any(intervals):
            columns[f"{name}_ci95_low"] = [interval[0] if interval else None for interval in intervals]
            columns[f"{name}_ci95_high"] = [interval[1] if interval else None for interval in intervals]
    if any(units):
        columns.setdefault("unit", units)
    return pd.DataFrame(columns, dtype=object)


def _is_one_unit(numbers: Sequence[Number | None]) -> bool:
    return len({number.unit for number in numbers if number}) == 1
