"""The Parquet files that hold a result table, and which of them can be read."""

import glob
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet

from .damage import damaged, known_damage, warn_of
from .runs import Run
from .workspace import Workspace

_BATCH_ROWS = 20_000
_MAGIC = b"PAR1"
"""Every whole Parquet file ends in these bytes."""

POOLED_TABLES = ("seats", "buckets")
"""Leaderboards read these tables with DuckDB's own Parquet reader, which refuses some damage that Arrow's lets by."""


def open_duckdb() -> duckdb.DuckDBPyConnection:
    """Open an empty database in memory, which writes no file and downloads nothing."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})


@cache
def _database_for_checks() -> duckdb.DuckDBPyConnection:
    """Open one database for all checks, because opening it takes far longer than reading a part."""
    return open_duckdb()


def pattern_of(part: Path) -> str:
    """Give the glob pattern by which DuckDB finds a part. One with a backslash never matches, and counts as a name."""
    path = str(part)
    return path if "\\" in path else glob.escape(path)


def run_of(part: Path) -> str:
    """Return the id of the run that wrote a part."""
    return part.name.partition("-")[0]


def write_rows(file: Any, schema: pa.Schema, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows as Parquet, holding only a batch of them at a time."""
    unwritten = iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while batch := list(itertools.islice(unwritten, _BATCH_ROWS)):
            if unstored := set().union(*batch) - set(schema.names):
                raise KeyError(f"the table has no column {', '.join(sorted(unstored))}")
            writer.write_table(pa.Table.from_pylist(batch, schema))


def rows_in(part: Path) -> Iterator[dict[str, Any]]:
    """Read a part's rows, holding only a batch of them at a time."""
    with part.open("rb") as file:
        try:
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_BATCH_ROWS):
                yield from batch.to_pylist()
        except (OSError, ValueError, pa.ArrowException):
            raise damaged(part, "restore it, or have its games played again") from None


def is_whole(part: Path) -> bool:
    """Tell whether a part ends as a Parquet file must. This check is quick enough to run before every query."""
    try:
        with part.open("rb", buffering=0) as file:
            file.seek(-len(_MAGIC), os.SEEK_END)
            return file.read() == _MAGIC
    except OSError:
        return False


def is_readable(part: Path) -> bool:
    """Read all of a part, which also finds damage inside it."""
    try:
        with part.open("rb") as file:
            pyarrow.parquet.ParquetFile(file, page_checksum_verification=True).read().validate(full=True)
        if part.parent.name in POOLED_TABLES:
            with _database_for_checks().cursor() as cursor:
                cursor.read_parquet(pattern_of(part), hive_partitioning=False).to_arrow_table()
    except (OSError, ValueError, pa.ArrowException, duckdb.Error):
        return False
    return True


def _pass_over(workspace: Workspace, part: Path) -> None:
    """Warn that a damaged part is left out, and say how to mend it."""
    if not part.exists():  # its run has just been deleted
        return
    run = Run(workspace.runs / run_of(part))
    if run.only_holds_games:
        way_out = "No job can write them again, so restore the file, or remove it to end this warning"
    else:
        way_out = f"`sparring resume {run.run_id}` writes them again"
    warn_of(damaged(part, f"its rows are left out. {way_out}"))


def sound_parts(workspace: Workspace, table: str) -> list[Path]:
    """List a table's files, and warn of those that are left out."""
    known = known_damage()
    sound = []
    for part in sorted((workspace.results / table).glob("*.parquet"), key=str):
        if is_whole(part) and part not in known:
            sound.append(part)
        else:
            _pass_over(workspace, part)
    return sound


def find_hidden_damage(workspace: Workspace, tables: Iterable[str]) -> bool:
    """Read all parts of these tables, and tell whether any is damaged that was not known to be.

    From now on, `sound_parts` leaves those out too.
    """
    known = known_damage()
    parts = [part for table in sorted(tables) for part in (workspace.results / table).glob("*.parquet")]
    found = [part for part in parts if part not in known and not is_readable(part)]
    for part in found:
        _pass_over(workspace, part)
    return not known_damage().keys().isdisjoint(found)


def parts_of_run(workspace: Workspace, run_id: str) -> list[Path]:
    return sorted(workspace.results.glob(f"*/{run_id}-*.parquet"))
