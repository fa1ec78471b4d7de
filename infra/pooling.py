"""The stored tables of many tournaments, added up into one tally for each lineup.

DuckDB's own Parquet reader is quicker on many small files than the views of `results.connect`. It needs access to
files, so it is used only here, where no statement comes from a user.
"""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from ..engine.ratings.estimate import BUCKETS
from ..engine.ratings.tally import Tally
from .parts import POOLED_TABLES, find_hidden_damage, open_duckdb, pattern_of, run_of, sound_parts
from .runs import list_runs
from .tables import RUNS, TABLES
from .workspace import Workspace

_BATCH_ROWS = 100_000

# The files are small and nearly all of their rows are needed, so threads that read ahead and filters only cost time.
_SETTINGS = "SET async_threads = 0; SET disabled_optimizers = 'join_filter_pushdown'"

_SEATS = """
    SELECT run_id, table_id, agent, identity, peeks, seats, faults, seed, deals, lineup, distinct_games,
        coalesce(estimator, 'plain') AS estimator
    FROM {seats} WHERE game = $game AND pool = $pool
"""

# The same lineup on the same seed plays the same games, and a longer run contains a shorter one: count the longest.
# Every estimator has the same mean, so their tables may be added up. Of two on the same games, AIVAT's is counted.
# A table of twins alone says nothing about anyone. A run whose buckets are damaged cannot be counted.
# A side is one identity in one lineup. Twins share a side, and only the first of them counts its games.
_COUNTED = """
    CREATE TEMP TABLE counted AS
    WITH tables AS (
        SELECT run_id, table_id, seed, lineup, deals, estimator FROM seats SEMI JOIN runs_with_buckets USING (run_id)
        GROUP BY ALL HAVING min(identity) < max(identity)
    ), longest AS (
        FROM tables QUALIFY row_number() OVER (
            PARTITION BY seed, lineup ORDER BY deals DESC, estimator = 'plain', run_id, table_id
        ) = 1
    )
    SELECT
        *,
        dense_rank() OVER (ORDER BY lineup, identity) - 1 AS side,
        (sum(seats) OVER twins)::DOUBLE AS seats_of_side,
        agent = min(agent) OVER twins AS is_first_twin
    FROM seats SEMI JOIN longest USING (run_id, table_id)
    WINDOW twins AS (PARTITION BY run_id, table_id, identity)
"""
_ENTRANTS = """
    SELECT identity, arg_max(agent, (coalesce(started, '-infinity'), agent)), bool_or(peeks), sum(faults)
    FROM counted LEFT JOIN runs USING (run_id) GROUP BY identity ORDER BY identity
"""
_ESTIMATOR = "SELECT if(min(estimator) = max(estimator), min(estimator), 'mixed') FROM counted"
_SIDES = "SELECT DISTINCT side, lineup, identity FROM counted ORDER BY side"

# Another seed may well repeat the same games, so counts are only added up where no table had a repeat of its own.
_DISTINCT = """
    WITH by_table AS (
        SELECT lineup, any_value(distinct_games) AS found, any_value(deals) * sum(seats) AS games
        FROM counted GROUP BY run_id, table_id, lineup
    )
    SELECT lineup, coalesce(if(bool_and(found = games), sum(found), max(found)), 0) FROM by_table GROUP BY lineup
"""

# A file's number stands for its run, which saves reading the run's id from each of millions of rows.
_BUCKETS = """
    WITH sides AS (FROM counted JOIN bucket_files USING (run_id))
    SELECT side * $buckets + bucket, if(is_first_twin, games, 0)::DOUBLE, total / seats_of_side
    FROM {buckets} AS buckets JOIN sides
    ON buckets.file_index = sides.file_number AND buckets.table_id = sides.table_id AND buckets.agent = sides.agent
"""


class Pool(NamedTuple):
    """A set of results that may be added up: those of one game, and of one yardstick if that matters."""

    game_identity: str
    against: str
    """This is the yardstick's identity for `--against` runs with more than two seats, and otherwise empty."""


class Entrant(NamedTuple):
    """One identity in a pool, under the label that it last played with."""

    identity: str
    label: str
    peeks: bool
    faults: int


class PooledGames(NamedTuple):
    """All that was played in a pool. The tallies number the entrants by their places in the list."""

    entrants: list[Entrant]
    tallies: list[Tally]
    estimator: str = "plain"
    """This is `mixed` where the tables had different ones."""


def pooled_games(workspace: Workspace, pool: Pool) -> PooledGames:
    """Add up a pool's tables. If damage inside a file stops that, they are added up again without that file."""
    try:
        return _read_pool(workspace, pool)
    except (duckdb.Error, pa.ArrowException, OSError):
        if not find_hidden_damage(workspace, POOLED_TABLES):
            raise
    return _read_pool(workspace, pool)


def _read_pool(workspace: Workspace, pool: Pool) -> PooledGames:
    # A job writes its seats last, so the buckets and the record of each run that is listed here are there already.
    seat_parts = sound_parts(workspace, "seats")
    bucket_parts = sound_parts(workspace, "buckets")
    if not seat_parts or not bucket_parts:
        return PooledGames([], [])
    with open_duckdb() as connection, ThreadPoolExecutor(1) as background:
        start_times = background.submit(_start_times, workspace)
        connection.execute(_SETTINGS)
        files = [pattern_of(part) for part in seat_parts]
        chosen = {"files": files, "game": pool.game_identity, "pool": pool.against}
        seats = connection.sql(_SEATS.format(seats=_files_of(connection, "seats")), params=chosen).to_arrow_table()
        connection.register("seats", seats.combine_chunks())
        connection.register("runs_with_buckets", pa.table({"run_id": [run_of(part) for part in bucket_parts]}))
        connection.execute(_COUNTED)
        counted_runs = {run_id for (run_id,) in connection.execute("SELECT DISTINCT run_id FROM counted").fetchall()}
        if not counted_runs:
            return PooledGames([], [])
        connection.register("runs", start_times.result())
        entrants = [Entrant(*row) for row in connection.execute(_ENTRANTS).fetchall()]
        counted_parts = [part for part in bucket_parts if run_of(part) in counted_runs]
        ((estimator,),) = connection.execute(_ESTIMATOR).fetchall()
        return PooledGames(entrants, _tallies(connection, entrants, counted_parts), estimator)


def _start_times(workspace: Workspace) -> pa.Table:
    rows = [{"run_id": run.run_id, "started": run.started} for run in list_runs(workspace)]
    return pa.Table.from_pylist(rows, pa.schema([RUNS.field("run_id"), RUNS.field("started")]))


def _tallies(connection: duckdb.DuckDBPyConnection, entrants: Sequence[Entrant], parts: Sequence[Path]) -> list[Tally]:
    """Build a tally for each lineup that was counted, from the buckets in these parts."""
    numbers = {entrant.identity: number for number, entrant in enumerate(entrants)}
    distinct_games = dict(connection.execute(_DISTINCT).fetchall())
    sides = connection.execute(_SIDES).fetchall()
    games, totals = _add_up_buckets(connection, len(sides), parts)
    tallies: dict[str, Tally] = {}
    for side, lineup, identity in itertools.compress(sides, np.count_nonzero(games, axis=1)):
        if lineup not in tallies:
            tallies[lineup] = Tally(games[side], {}, distinct_games[lineup])
        tallies[lineup].totals[numbers[identity]] = totals[side]
    return list(tallies.values())


def _add_up_buckets(
    connection: duckdb.DuckDBPyConnection, sides: int, parts: Sequence[Path]
) -> tuple[np.ndarray, np.ndarray]:
    """Sum the games and the returns into two arrays of shape [side, bucket], which is far quicker than GROUP BY."""
    files = {"run_id": [run_of(part) for part in parts], "file_number": np.arange(len(parts), dtype=np.uint64)}
    connection.register("bucket_files", pa.table(files))
    sql = _BUCKETS.format(buckets=_files_of(connection, "buckets"))
    rows = connection.sql(sql, params={"files": [pattern_of(part) for part in parts], "buckets": BUCKETS})
    games = np.zeros(sides * BUCKETS)
    totals = np.zeros(sides * BUCKETS)
    for batch in rows.to_arrow_reader(_BATCH_ROWS):
        places, more_games, more_totals = (column.to_numpy() for column in batch.columns)
        np.add.at(games, places, more_games)
        np.add.at(totals, places, more_totals)
    return games.reshape(sides, BUCKETS), totals.reshape(sides, BUCKETS)


def _files_of(connection: duckdb.DuckDBPyConnection, table: str) -> str:
    """Give the SQL that reads `$files` as parts of a table. A column that an older part lacks is null."""
    empty = connection.from_arrow(TABLES[table].empty_table())
    columns = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
        for name, kind in zip(empty.columns, empty.types, strict=True)
    )
    return f"read_parquet($files, hive_partitioning = false, schema = MAP {{{columns}}})"
