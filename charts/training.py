"""The charts that suit a learner, by the figures that it records."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..engine.game import Unit
from .learning import curves_chart, style_chart
from .outcomes import TRAINING_METRICS, accuracy_chart, confusion_chart, training_chart
from .solves import convergence_chart
from .style import Chart


def learner_charts(
    curves: pd.DataFrame, rows: Mapping[str, Sequence[Mapping[str, Any]]], unit: Unit
) -> dict[str, Chart]:
    """From rows of the curves table, and one checkpoint's rows of other tables."""
    charts, metrics = {}, curves["metric"]
    if curves["is_return"].any():
        charts["learning_curves"] = curves_chart(curves, unit)
    if (metrics == "iterations").any():
        charts["convergence"] = convergence_chart(curves, unit)
    if metrics.str.startswith("errors/").any():
        charts["outcome_accuracy"] = accuracy_chart(curves)
    if metrics.isin(TRAINING_METRICS).any():
        charts["training"] = training_chart(curves)
    if rows.get("confusions"):
        charts["confusions"] = confusion_chart(pd.DataFrame(rows["confusions"]))
    if rows.get("styles"):
        charts["style"] = style_chart(pd.DataFrame(rows["styles"]))
    return charts
