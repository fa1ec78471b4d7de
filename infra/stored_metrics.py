"""Metrics as they are stored. The first release stored no declarations, so its metrics get theirs on being read."""

from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from ..agents.algorithms.alphazero import metrics as alphazero
from ..agents.algorithms.cfr import metrics as cfr
from ..agents.algorithms.evolution import metrics as evolution
from ..agents.algorithms.ppo import metrics as ppo
from ..agents.learning.metrics import Measurement, Metric, declaration_of

if TYPE_CHECKING:
    import pandas as pd

_BUILT_IN = alphazero.METRICS | cfr.METRICS | evolution.METRICS | ppo.PPO_METRICS | ppo.IMITATION_METRICS


def released_declaration(name: str) -> Metric:
    """Declare a metric that was stored without a title."""
    return declaration_of(name, _BUILT_IN)


def _with_declarations(figures: dict[str, Measurement]) -> dict[str, Measurement]:
    return {
        name: figure if figure.title else figure.declared_as(released_declaration(name))
        for name, figure in figures.items()
    }


Measurements = Annotated[dict[str, Measurement], AfterValidator(_with_declarations)]
"""This is the type of a stored model's field that has a checkpoint's measurements by name."""


def declared_rows(curves: "pd.DataFrame") -> "pd.DataFrame":
    """Fill in the declaration of each row of the curves table that was stored without one."""
    columns = list(Metric.model_fields)
    rows = curves.reset_index(drop=True)
    rows = rows.assign(**{column: None for column in columns if column not in rows})
    rows = rows.astype(dict.fromkeys(columns, object))
    is_undeclared = rows["title"].fillna("") == ""
    names = rows.loc[is_undeclared, "metric"]
    declarations = {name: released_declaration(name) for name in set(names)}
    for column in columns:
        rows.loc[is_undeclared, column] = [getattr(declarations[name], column) for name in names]
    return rows
