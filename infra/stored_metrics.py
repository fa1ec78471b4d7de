"""Metrics as they are stored. The first release stored no declarations, so its metrics get theirs when they are read."""

from typing import Annotated

from pydantic import AfterValidator

from ..agents.algorithms.alphazero import metrics as alphazero
from ..agents.algorithms.cfr import metrics as cfr
from ..agents.algorithms.evolution import metrics as evolution
from ..agents.algorithms.ppo import metrics as ppo
from ..agents.learning.metrics import Measurement, Metric, declaration_of

_BUILT_IN = alphazero.METRICS | cfr.METRICS | evolution.METRICS | ppo.PPO_METRICS | ppo.IMITATION_METRICS


def released_declaration(name: str) -> Metric:
    """Declare a metric that was stored without a title."""
    return declaration_of(name, _BUILT_IN)


def _with_declarations(figures: dict[str, Measurement]) -> dict[str, Measurement]:
    return {
        name: figure if figure.title else figure.declared_as(released_declaration(name))
        for name, figure in figures.items()
    }


Figures = Annotated[dict[str, Measurement], AfterValidator(_with_declarations)]
"""A checkpoint's measurements by name, as a field of a stored model."""
