"""New files for other tools. None is ever written over another."""

import tempfile
from pathlib import Path

import duckdb
import pandas as pd

from ..engine.errors import InputError
from .results import connect
from .tables import TABLES
from .workspace import Workspace

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_new(path: Path, content: str | bytes) -> None:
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
    """Text that a spreadsheet would run as a formula gets an apostrophe. The mark in front tells Excel it is UTF-8."""

    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    return "\ufeff" + str(table.map(guarded).rename(columns=guarded).to_csv(index=False, lineterminator="\r\n"))


def database(workspace: Workspace, run_ids: list[str] | None) -> bytes:
    """Every table, for these runs or for all, as a file that DuckDB 1.0 and later can open."""
    with tempfile.TemporaryDirectory() as folder, connect(workspace) as source:
        path = Path(folder) / "export.duckdb"
        with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as target:
            for name in ("runs", *TABLES):
                rows = source.sql(
                    f"FROM {name} WHERE $all OR list_contains($ids, run_id)",
                    params={"all": run_ids is None, "ids": run_ids or [""]},
                )
                target.from_arrow(rows.to_arrow_table()).create(name)
        return path.read_bytes()
