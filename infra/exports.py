"""Writing results as files for other tools. No export overwrites a file."""

import re
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from ..agents.learning.metrics import RETURN
from ..engine.errors import InputError
from ..engine.game import Unit
from . import decisions
from .results import ask
from .tables import TABLES
from .workspace import Workspace

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATER_COLUMNS = ("distinct_games", "title", "panel", "better")
"""These columns were added after the first release. They go last, so that every released column keeps its place."""
_RETURN_COLUMNS = re.compile(r"mean|rating|behind|value|(rating_|behind_)?ci95_(low|high)")


def write_new(path: Path, content: str | bytes) -> None:
    """Write a file that must not exist yet, or raise InputError. A write that fails leaves no file."""
    try:
        with path.open("xb") as file:
            try:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
            except OSError:
                path.unlink()
                raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def safe_csv(table: pd.DataFrame) -> str:
    """Write a table as CSV for spreadsheets.

    Text that a spreadsheet would run as a formula gets an apostrophe. A byte order mark tells Excel that it is UTF-8.
    """

    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    return "\ufeff" + str(table.map(guarded).rename(columns=guarded).to_csv(index=False, lineterminator="\r\n"))


def with_distinct_names(table: pa.Table) -> pa.Table:
    """Number each column of a query that has the name of an earlier one."""
    names = table.column_names
    return table.rename_columns([f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)])


def with_shown_values(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Add columns that name the unit of a table's returns, and that repeat each return as pages show it.

    In rows of the curves table that are not in the game's unit, `unit` is the metric's own and the rest are empty.
    """
    returns = table
    own_units = None
    if "is_return" in table:
        returns = table[table["is_return"] | (table["unit"] == RETURN)]
        own_units = table["unit"]
        table = table.drop(columns="unit")
    shown = returns[[name for name in table.columns if _RETURN_COLUMNS.fullmatch(name)]].astype(float) * unit.scale
    units = pd.DataFrame({"unit": unit.raw, "shown_unit": unit.shown}, index=returns.index).reindex(table.index)
    if own_units is not None:
        units["unit"] = units["unit"].fillna(own_units)
    added = [name for name in _LATER_COLUMNS if name in table]
    return table.drop(columns=added).join([table[added], units, shown.add_prefix("shown_")])


def database(workspace: Workspace, run_ids: list[str] | None) -> bytes:
    """Return a database file with every table, for these runs or for all, that DuckDB 1.0 and later can open."""

    def copy(source: duckdb.DuckDBPyConnection) -> bytes:
        chosen = {"all": run_ids is None, "ids": run_ids or [""]}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "export.duckdb"
            with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as target:
                for name in ("runs", *TABLES):
                    if name == decisions.NAME:  # those of other runs are not worked out
                        rows = decisions.decisions_of(workspace, run_ids).to_table()
                    else:
                        query = f"FROM {name} WHERE $all OR list_contains($ids, run_id)"
                        rows = source.sql(query, params=chosen).to_arrow_table()
                    target.from_arrow(rows).create(name)
            return path.read_bytes()

    return ask(workspace, copy)
