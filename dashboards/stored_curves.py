"""Reading saved agents' curves: from the curves table, which is quick, and from the checkpoints that it lacks.

The table has no rows of a run that was deleted, or of an agent that was copied in.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from ..flows.jobs.training import curve_rows
from ..infra.checkpoints import CheckpointStore
from ..infra.results import ask, select
from ..infra.tables import TABLES, flatten
from ..infra.workspace import Workspace

_MOST_DRAWN_CHECKPOINTS = 300
_MOST_READ_CHECKPOINTS = 3000
"""More are read than are drawn, so that a metric which is seldom measured is found."""

_OWNERS = pa.schema({"name": pa.string(), "run_id": pa.string(), "band": pa.int64()})
_STEPS_BY_RUN = (
    "SELECT name, run_id, list(DISTINCT step) AS steps FROM curves WHERE list_contains(?, name) GROUP BY ALL"
)

# Each metric is thinned by its own count, so that one which is seldom measured keeps its points. A checkpoint that any
# metric keeps is kept whole, with its counters. The seeds of a band are thinned alike.
_THINNED = f"""
    WITH numbered AS (
        SELECT *,
            row_number() OVER (PARTITION BY name, metric ORDER BY step) AS place,
            count(*) OVER (PARTITION BY name, metric) AS places
        FROM (FROM curves SEMI JOIN owners USING (name, run_id) UNION ALL BY NAME FROM unlisted)
        JOIN (SELECT DISTINCT name, band FROM owners) USING (name)
    ), strided AS (
        SELECT *, 1 + max(places) OVER (PARTITION BY band, metric) // {_MOST_DRAWN_CHECKPOINTS} AS stride FROM numbered
    )
    SELECT * EXCLUDE (place, places, stride, band) FROM strided
    QUALIFY bool_or(place % stride = 0 OR place IN (1, places)) OVER (PARTITION BY name, step)
    ORDER BY name, step, metric
"""


def read_curves(workspace: Workspace, bands: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Return rows like those of the curves table, for agents whose names are grouped by the band that they share.

    A best response is left out, since its figures are about its opponent and make no curve.
    """
    names = [name for band in bands for name in band]
    listed = select(workspace, _STEPS_BY_RUN, [names]).to_pylist()
    owners = []
    unlisted: list[dict[str, Any]] = []
    for number, band in enumerate(bands):
        for name in band:
            store = CheckpointStore(workspace, name)
            latest = store.latest()
            if latest is None or latest.command == "exploit":
                continue
            runs = [run for run in listed if run["name"] == name and _is_own(store, run, latest.step)]
            run_ids = [run["run_id"] for run in runs] or [None]
            owners += [{"name": name, "run_id": run_id, "band": number} for run_id in run_ids]
            missing = set(range(1, latest.step + 1)).difference(*(run["steps"] for run in runs))
            unlisted += _rows_of(store, sorted(missing))

    def thinned(connection: duckdb.DuckDBPyConnection) -> pd.DataFrame:
        connection.register("owners", pa.Table.from_pylist(owners, _OWNERS))
        connection.register("unlisted", pa.Table.from_pylist(unlisted, TABLES["curves"]))
        return connection.sql(_THINNED).to_arrow_table().to_pandas()

    return ask(workspace, thinned)


def _is_own(store: CheckpointStore, run: dict[str, Any], last_step: int) -> bool:
    """Tell whether a run's rows are of this agent, and not of an earlier one that had its name."""
    checkpoint = next(store.described(sorted(step for step in run["steps"] if step <= last_step)), None)
    return checkpoint is not None and checkpoint.run_id == run["run_id"]


def _rows_of(store: CheckpointStore, steps: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Yield the rows that the curves table would have for these checkpoints, or for an even sample of them."""
    places = np.linspace(0, len(steps) - 1, min(len(steps), _MOST_READ_CHECKPOINTS)).round()
    for checkpoint in store.described(steps[int(place)] for place in places):
        for row in curve_rows(checkpoint):
            yield flatten(row) | {"game": checkpoint.game}
