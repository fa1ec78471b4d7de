"""The columns of every result table. docs/tables.md says what they mean."""

import pyarrow as pa

_TEXT, _WHOLE, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_IDS = {"run_id": _TEXT, "mlflow_run_id": _TEXT, "prefect_flow_run_id": _TEXT, "game": _TEXT}
_MEAN = {"mean": _REAL, "ci95_low": _REAL, "ci95_high": _REAL}


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(_IDS | columns)


RUNS = _table(
    kind=_TEXT,
    title=_TEXT,
    status=_TEXT,
    started=pa.timestamp("us", "UTC"),
    seconds=_REAL,
    progress=_REAL,
    seed=_WHOLE,
    spec=_TEXT,
    error=_TEXT,
)

TABLES = {
    "standings": _table(
        rank=_WHOLE,
        agent=_TEXT,
        identity=_TEXT,
        **_MEAN,
        rating=_REAL,
        rating_ci95_low=_REAL,
        rating_ci95_high=_REAL,
        nash_weight=_REAL,
        elo=_REAL,
        games=_WHOLE,
        faults=_WHOLE,
        peeks=_FLAG,
        tied_with_next=_FLAG,
        deals_to_separate=_WHOLE,
    ),
    "pairs": _table(a=_TEXT, b=_TEXT, **_MEAN, games=_WHOLE, winner=_TEXT),
    "cycles": _table(agents=pa.list_(_TEXT)),
    "seats": _table(
        table_id=_WHOLE,
        agent=_TEXT,
        identity=_TEXT,
        peeks=_FLAG,
        seats=_WHOLE,
        faults=_WHOLE,
        seed=_WHOLE,
        deals=_WHOLE,
        lineup=_TEXT,
        pool=_TEXT,
    ),
    "buckets": _table(table_id=_WHOLE, agent=_TEXT, bucket=_WHOLE, games=_WHOLE, total=_REAL),
    "games": _table(
        table_id=_WHOLE,
        seed=_WHOLE,
        deal=_WHOLE,
        rotation=_WHOLE,
        agents=pa.list_(_TEXT),
        moves=pa.list_(_TEXT),
        returns=pa.list_(_REAL),
    ),
    "faults": _table(
        table_id=_WHOLE,
        deal=_WHOLE,
        rotation=_WHOLE,
        agent=_TEXT,
        seat=_WHOLE,
        move=_WHOLE,
        kind=_TEXT,
        message=_TEXT,
        traceback=_TEXT,
    ),
    "printed": _table(agent=_TEXT, text=_TEXT),
    "entries": _table(
        league=_TEXT,
        round=_WHOLE,
        agent=_TEXT,
        identity=_TEXT,
        version=_WHOLE,
        status=_TEXT,
        reason=_TEXT,
        fault_rate=_REAL,
    ),
    "cells": _table(
        table_id=_WHOLE,
        agent=_TEXT,
        identity=_TEXT,
        parameters=_TEXT,
        against=_TEXT,
        **_MEAN,
        behind=_REAL,
        behind_ci95_low=_REAL,
        behind_ci95_high=_REAL,
        could_be_best=_FLAG,
        seconds_per_move=_REAL,
        faults=_WHOLE,
        peeks=_FLAG,
    ),
    "curves": _table(
        name=_TEXT,
        step=_WHOLE,
        metric=_TEXT,
        value=_REAL,
        ci95_low=_REAL,
        ci95_high=_REAL,
        is_return=_FLAG,
        seconds=_REAL,
        method=_TEXT,
        seed=_WHOLE,
    ),
    "hall": _table(
        name=_TEXT,
        step=_WHOLE,
        network=_WHOLE,
        family=_WHOLE,
        parents=pa.list_(_WHOLE),
        place=_WHOLE,
        score=_REAL,
        games=_WHOLE,
    ),
    "confusions": _table(name=_TEXT, step=_WHOLE, simulations=_WHOLE, truth=_TEXT, prediction=_TEXT, positions=_WHOLE),
    "styles": _table(name=_TEXT, step=_WHOLE, equity=_REAL, action=_TEXT, moves=_WHOLE),
}
