"""Grids of settings."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...engine.errors import InputError, located
from ...engine.specs import parse_spec, plain_name

MAX_CELLS = 500
Grid = dict[str, list[Any]]
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_BARE_TEXT = r"\w+\+|[\d.]+[%x]|(?i:[2-9][cdhs](?:[2-9TJQKA][cdhs])+)"
"""A spec would want quotes around these: a name such as cfr+, a size such as 33% or 3x, and a board such as 9d8d2c."""

_VALUE = re.compile(rf"{_QUOTED}|(?:^|(?<=,))\s*(?P<bare>{_BARE_TEXT})\s*(?=,|$)")


def read_values(text: str) -> list[Any]:
    """Read values that are written as in a spec, with commas between them."""
    quoted = _VALUE.sub(lambda found: f'"{found["bare"]}"' if found["bare"] else found[0], text)
    values: list[Any] = parse_spec(f"grid(values=[{quoted}])")[1]["values"]
    return values


def read_grid(flags: Sequence[str]) -> Grid:
    """Read a grid from `KEY=V,V` texts, whose values are written as in a spec."""
    grid: Grid = {}
    for flag in flags:
        key, equals, values = flag.partition("=")
        with located(f"--grid {flag}"):
            if not equals or not key.strip() or not all(value.strip() for value in values.split(",")):
                raise InputError("write it as KEY=V,V with no empty value")
            if key in grid:
                raise InputError("this key is given twice")
            grid[key] = read_values(values)
    return grid


def grid_cells(grid: Mapping[str, Sequence[Any]], repeats: int = 1) -> list[dict[str, Any]]:
    """List every combination of a grid's values. Each counts `repeats` times towards the limit."""
    keys = [re.sub(r"[\s-]+", "_", key.strip()) for key in grid]
    if len(set(map(plain_name, keys))) < len(keys):
        raise InputError("the grid has a key twice")
    count = repeats * math.prod(map(len, grid.values()))
    if count > MAX_CELLS:
        raise InputError(f"the grid has {count:,} cells, more than the limit of {MAX_CELLS}")
    for key, values in grid.items():
        if not values or any(value in values[:place] for place, value in enumerate(values)):
            raise InputError(f"the grid's {key} needs one or more values, each once")
    return [dict(zip(keys, values, strict=True)) for values in itertools.product(*grid.values())]
