"""Results: immutable Parquet files, a few for each table and run, read through DuckDB.

A DuckDB file that is open for writing shuts out every other process, so there is none. Each reader builds views in
memory, and any number of jobs and readers can share a workspace.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from pydantic import BaseModel

from ..engine.errors import InputError
from ..engine.limits import check_text
from . import decisions
from .parts import find_hidden_damage, open_duckdb, sound_parts, write_rows
from .runs import RunRecord, list_runs
from .tables import RUNS, TABLES, Row, flatten, ids_of, stored_row
from .workspace import Workspace, writing_atomically

_MISTAKES_IN_SQL = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.DataError,
    duckdb.PermissionException,
    duckdb.OutOfMemoryException,
)
_Answer = TypeVar("_Answer")


def frame(rows: Iterable[BaseModel]) -> pd.DataFrame:
    """Turn models into a data frame, with two columns for each interval."""
    return pd.DataFrame([flatten(row.model_dump()) for row in rows])


def write_table(workspace: Workspace, run: RunRecord, table: str, rows: Iterable[Row], part: str = "all") -> None:
    """Store a part of a run's rows, replacing any that it stored under that name before."""
    ids = ids_of(run)
    with writing_atomically(workspace.results / table / f"{run.run_id}-{part}.parquet") as file:
        write_rows(file, TABLES[table], (ids | stored_row(row) for row in rows))


class _LazyTable(pyarrow.dataset.InMemoryDataset):  # type: ignore[misc]
    """A table that touches no file until a query needs its rows.

    DuckDB takes a dataset's columns from `schema`, and its rows from `scanner`, to which it passes the columns and
    the filter that the query needs.
    """

    def __init__(self, schema: pa.Schema, load: Callable[[], pyarrow.dataset.Dataset]) -> None:
        super().__init__(schema.empty_table())
        self._load = load
        self._loaded: pyarrow.dataset.Dataset | None = None
        self._lock = threading.Lock()

    def scanner(self, *arguments: Any, **options: Any) -> pyarrow.dataset.Scanner:
        """Scan the rows. Every scan sees the same files, whichever of DuckDB's threads comes first."""
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
        return self._loaded.scanner(*arguments, **options)


def _load_runs(workspace: Workspace) -> pyarrow.dataset.Dataset:
    rows = [stored_row(run.model_dump()) for run in list_runs(workspace)]
    return pyarrow.dataset.dataset(pa.Table.from_pylist(rows, RUNS))


def _load_parts(workspace: Workspace, table: str, scanned: set[str]) -> pyarrow.dataset.Dataset:
    scanned.add(table)
    if table == decisions.NAME:
        return decisions.decisions_of(workspace)
    files = [str(part) for part in sound_parts(workspace, table)]
    return pyarrow.dataset.dataset(files, TABLES[table], format="parquet")


def connect(workspace: Workspace, scanned: set[str] | None = None) -> duckdb.DuckDBPyConnection:
    """Open a connection with a view for each table. It can reach no other file, and no network.

    Each table whose parts a query reads is added to `scanned`.
    """
    if scanned is None:
        scanned = set()
    connection = open_duckdb()
    connection.register("runs", _LazyTable(RUNS, partial(_load_runs, workspace)))
    for name, schema in TABLES.items():
        connection.register(name, _LazyTable(schema, partial(_load_parts, workspace, name, scanned)))
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


def ask(workspace: Workspace, question: Callable[[duckdb.DuckDBPyConnection], _Answer]) -> _Answer:
    """Put a question to the tables. Whenever damage inside a file stops it, it is asked again without that file."""
    while True:
        scanned: set[str] = set()
        try:
            with connect(workspace, scanned) as connection:
                return question(connection)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if isinstance(error, _MISTAKES_IN_SQL) or not _leave_out_damage(workspace, scanned):
                raise


def _leave_out_damage(workspace: Workspace, scanned: set[str]) -> bool:
    """Look for damage in the tables that a query read, and tell whether the query is now worth another try."""
    if decisions.NAME in scanned and decisions.drop_damaged_decisions(workspace):
        return True
    return find_hidden_damage(workspace, scanned)


def _is_query(connection: duckdb.DuckDBPyConnection, sql: str) -> bool:
    """Tell whether a text is a single statement that only reads."""
    kinds = [statement.type for statement in connection.extract_statements(sql)]
    if kinds != [duckdb.StatementType.MULTI]:
        return kinds == [duckdb.StatementType.SELECT]
    # Any statement with a PIVOT in it has this type. It only reads if it can stand as a subquery.
    text = sql.encode()
    end = next((start for start, _ in duckdb.tokenize(sql) if text.startswith(b";", start)), len(text))
    try:
        connection.extract_statements(f"FROM ({text[:end].decode()}\n)")
    except duckdb.ParserException:
        return False
    return True


def _with_odd_columns_as_text(table: pa.Table, convert: Callable[[pa.ChunkedArray], object]) -> pa.Table:
    """Write as text each column that `convert` has no values for, such as one with a date of infinity."""
    for number, column in enumerate(table.columns):
        if re.search("time|date|union", str(column.type)):
            try:
                convert(column)
            except (OverflowError, ValueError, pa.ArrowException):
                with duckdb.connect() as connection:
                    texts = connection.from_arrow(pa.table({"value": column})).select("value::VARCHAR").to_arrow_table()
                table = table.set_column(number, table.column_names[number], texts.column(0))
    return table


def select(workspace: Workspace, sql: str, parameters: Sequence[Any] = (), most_rows: int | None = None) -> pa.Table:
    """Run one read-only statement. With `most_rows`, the rows after those are never worked out."""

    def rows(connection: duckdb.DuckDBPyConnection) -> pa.Table:
        if not _is_query(connection, sql):
            raise InputError("results are read-only: give one SELECT, PIVOT, DESCRIBE, SUMMARIZE or SHOW statement")
        relation = connection.sql(sql, params=list(parameters))
        limited = relation if most_rows is None else relation.limit(most_rows)
        return _with_odd_columns_as_text(limited.to_arrow_table(), pa.ChunkedArray.to_pylist)

    check_text(sql)
    try:
        return ask(workspace, rows)
    except duckdb.CatalogException as error:
        raise InputError(f"{str(error).splitlines()[0]} The tables are: runs, {', '.join(TABLES)}.") from None
    except (duckdb.Error, pa.ArrowException) as error:
        raise InputError(str(error)) from None


def query(sql: str, parameters: Sequence[Any] = (), *, workspace: str | Path | None = None) -> pd.DataFrame:
    """Run one read-only statement on the result tables. Each `?` takes the next parameter."""
    table = select(Workspace.open(workspace), sql, parameters)
    return _with_odd_columns_as_text(table, pa.ChunkedArray.to_pandas).to_pandas()
