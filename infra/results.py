"""Results: immutable Parquet files, a few for each table and run, read through DuckDB.

A DuckDB file that is open for writing shuts out every other process, so there is none. Each reader builds views in
memory, and any number of jobs and readers can share a workspace.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
from pydantic import BaseModel

from ..engine.errors import InputError
from .runs import RunRecord, list_runs
from .tables import ID_COLUMNS, RUNS, TABLES, flatten, stored_row
from .workspace import Workspace, write_atomically

Row = Mapping[str, Any]
_BATCH_ROWS = 100_000


def frame(rows: Iterable[BaseModel]) -> pd.DataFrame:
    return pd.DataFrame([flatten(row.model_dump()) for row in rows])


def write_table(workspace: Workspace, run: RunRecord, table: str, rows: Iterable[Row], part: str = "all") -> None:
    """Store a part of a run's rows, replacing any that it stored under that name before."""
    ids = run.model_dump(include=set(ID_COLUMNS))
    stamped = (ids | stored_row(row) for row in rows)
    file = pa.BufferOutputStream()
    with pyarrow.parquet.ParquetWriter(file, TABLES[table]) as writer:
        while batch := list(itertools.islice(stamped, _BATCH_ROWS)):
            if unstored := set().union(*batch) - set(TABLES[table].names):
                raise KeyError(f"the table {table} has no column {', '.join(sorted(unstored))}")
            writer.write_table(pa.Table.from_pylist(batch, TABLES[table]))
    write_atomically(workspace.results / table / f"{run.run_id}-{part}.parquet", file.getvalue().to_pybytes())


def connect(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    """A connection with a view for each table. It can reach no other file, and no network."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    runs = [stored_row(run.model_dump()) for run in list_runs(workspace)]
    connection.register("runs", pa.Table.from_pylist(runs, RUNS))
    for name, schema in TABLES.items():
        files = sorted(str(path) for path in (workspace.results / name).glob("*.parquet"))
        connection.register(name, pyarrow.dataset.dataset(files, schema, format="parquet"))
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


def select(workspace: Workspace, sql: str, parameters: Sequence[Any] = ()) -> pa.Table:
    with connect(workspace) as connection:
        try:
            statements = connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("results are read-only: give one SELECT, DESCRIBE, SUMMARIZE or SHOW statement")
            return connection.sql(sql, params=list(parameters)).to_arrow_table()
        except duckdb.CatalogException as error:
            raise InputError(f"{str(error).splitlines()[0]} The tables are: runs, {', '.join(TABLES)}.") from None
        except (duckdb.Error, pa.ArrowException) as error:
            raise InputError(str(error)) from None


def query(sql: str, parameters: Sequence[Any] = (), *, workspace: str | Path | None = None) -> pd.DataFrame:
    """Run one read-only statement on the result tables. Each `?` takes the next parameter."""
    return select(Workspace.open(workspace), sql, parameters).to_pandas()
