"""The chart of how solves converge: their exploitability against their iterations."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..engine.specs import parse_spec
from .axes import ITERATIONS
from .lines import Line
from .panels import exploitability_chart
from .solves import algorithm_of, is_solver
from .style import Chart

_TABLE_COLUMNS = ["run", "iterations", "exploitability", "unit", "ci95_low", "ci95_high", "seeds"]


def with_variant(line: Line) -> Line:
    """Add the variant of CFR to the label of a solver's line, unless its setting or a title names it."""
    if line.title or not is_solver(line.method):
        return line
    _, settings = parse_spec(line.method)
    algorithm = algorithm_of(line.method)
    notes = [] if f"algorithm={algorithm}" in line.label else [algorithm]
    if "locks" in settings:
        notes.append("locked")
    return replace(line, label=f"{line.label}: {', '.join(notes)}") if notes else line


def convergence_chart(points: pd.DataFrame, lines: Sequence[Line]) -> Chart:
    """Draw exploitability against iterations, from its rows of `points_of`."""
    table = points.rename(columns={"line": "run", "value": "exploitability"})[_TABLE_COLUMNS]
    return replace(exploitability_chart(points, lines, ITERATIONS), table=table)
