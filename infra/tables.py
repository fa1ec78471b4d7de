"""The columns of every result table. docs/tables.md says what they mean.

Where a report has a model for a row, the table's columns are that model's fields, so whatever is printed is stored.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pyarrow as pa
from pydantic import BaseModel

from ..agents.learning.metrics import Measurement
from ..engine.games.registry import DECISION_COLUMNS
from ..engine.match import PlayedGame
from ..engine.ratings.cells import Cell
from ..engine.ratings.savings import Saving
from ..engine.ratings.standings import Pair, Standing, Tie
from ..engine.referee import Fault
from .gates import Decision
from .history import HistoryPoint
from .rounds import Entry
from .runs import RunRecord
from .trials import TrialResult

Row = Mapping[str, Any]
ID_COLUMNS = ("run_id", "mlflow_run_id", "prefect_flow_run_id", "game")
_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    datetime: pa.timestamp("us", "UTC"),
    dict: pa.string(),  # as JSON
}


def ids_of(run: RunRecord) -> dict[str, Any]:
    """Give the columns that every row of a run has."""
    return run.model_dump(include=set(ID_COLUMNS))


def flatten(row: Mapping[str, Any]) -> dict[str, Any]:
    """Turn each interval of a row into two columns."""
    flat = dict(row)
    for key in row:
        if key.endswith("ci95"):
            flat[f"{key}_low"], flat[f"{key}_high"] = flat.pop(key) or (None, None)
    return flat


def stored_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """Give a row as its table holds it: flat, and with each mapping as JSON."""
    return {key: json.dumps(value) if isinstance(value, dict) else value for key, value in flatten(row).items()}


def _arrow_type(annotation: Any) -> pa.DataType:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin in (Union, UnionType):
        (kind,) = set(arguments) - {NoneType}
        return _arrow_type(kind)
    if origin is list:
        return pa.list_(_arrow_type(arguments[0]))
    if origin is Literal:
        return pa.string()
    return _ARROW_TYPES[origin or annotation]


def _fields(model: type[BaseModel], without: tuple[str, ...] = ()) -> dict[str, Any]:
    """List a model's fields as columns, each with its Python type."""
    types = {name: field.annotation for name, field in model.model_fields.items() if name not in without}
    return flatten({name: (float, float) if name.endswith("ci95") else kind for name, kind in types.items()})


def _table(first: str = "", /, **columns: Any) -> pa.Schema:
    """Make a table's schema. `first` names the columns that keep their released places; any other comes after them."""
    types = dict.fromkeys(ID_COLUMNS, str) | {name: columns[name] for name in first.split()} | columns
    return pa.schema({name: _arrow_type(kind) for name, kind in types.items()})


RUNS = _table("kind title status started seconds progress seed spec error", **_fields(RunRecord))

TABLES = {
    "standings": _table(
        "rank agent identity mean ci95_low ci95_high rating rating_ci95_low rating_ci95_high nash_weight elo games"
        " faults peeks tied_with_next deals_to_separate",
        **_fields(Standing),
        estimator=str,
    ),
    "pairs": _table("a b mean ci95_low ci95_high games winner", **_fields(Pair), details=dict, estimator=str),
    "savings": _table(estimator=str, **_fields(Saving)),
    "cycles": _table(agents=list[str]),
    "bracket": _table(**_fields(Tie)),
    "seats": _table(
        table_id=int,
        agent=str,
        identity=str,
        peeks=bool,
        seats=int,
        faults=int,
        seed=int,
        deals=int,
        lineup=str,
        pool=str,
        distinct_games=int,
        estimator=str,
    ),
    "buckets": _table(table_id=int, agent=str, bucket=int, games=int, total=float),
    "games": _table(
        "table_id seed deal rotation agents moves returns",
        table_id=int,
        agents=list[str],
        **_fields(PlayedGame, without=("slots", "faults")),
    ),
    "decisions": _table(table_id=int, deal=int, rotation=int, **DECISION_COLUMNS),
    "faults": _table(table_id=int, deal=int, rotation=int, agent=str, **_fields(Fault)),
    "printed": _table(agent=str, text=str),
    "entries": _table(league=str, round=int, **_fields(Entry)),
    "cells": _table(
        "table_id agent identity parameters against mean ci95_low ci95_high behind behind_ci95_low behind_ci95_high"
        " could_be_best seconds_per_move faults peeks",
        table_id=int,
        identity=str,
        against=str,
        **_fields(Cell),
    ),
    "trials": _table(role=str, **_fields(TrialResult), metric=str, unit=str, better=str, is_return=bool, name=str),
    "curves": _table(
        "name step metric value ci95_low ci95_high is_return seconds method seed",
        name=str,
        step=int,
        metric=str,
        seconds=float,
        method=str,
        seed=int,
        **_fields(Measurement),
    ),
    "history": _table(name=str, scale=str, panel=list[str], deals=int, **_fields(HistoryPoint, without=("champion",))),
    "gates": _table(
        "name challenger champion verdict promoted regression deals mean panel_change ci95_low ci95_high"
        " panel_change_ci95_low panel_change_ci95_high",
        **_fields(Decision, without=("savings", "probabilities")),
    ),
    "hall": _table(name=str, step=int, network=int, family=int, parents=list[int], place=int, score=float, games=int),
    "rosters": _table(name=str, step=int, network=int, family=int, role=str, weight=float),
    "cross_tables": _table(
        name=str, step=int, network=int, opponent=int, deals=int, gain=float, ci95_low=float, ci95_high=float
    ),
    "confusions": _table(name=str, step=int, simulations=int, truth=str, prediction=str, positions=int),
    "mistakes": _table(name=str, step=int, simulations=int, position=int, truth=str, prediction=str),
    "styles": _table(name=str, step=int, equity=float, action=str, moves=int),
}
