"""The charts that suit a learner, by the figures that it records."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..engine.game import Unit
from .learning import curves_chart, style_chart
from .outcomes import TRAINING_METRICS, accuracy_chart, confusion_chart, training_chart
from .solves import convergence_chart
from .style import Chart, captioned

_BANDS = "Bands are 95% intervals: over the tests for one agent, and across seeds for several with the same settings."
_EXACT = "Exploitability is worked out exactly, so it has no interval."


def learner_charts(
    curves: pd.DataFrame, rows: Mapping[str, Sequence[Mapping[str, Any]]], unit: Unit
) -> dict[str, Chart]:
    """From rows of the curves table, and one checkpoint's rows of other tables."""
    charts, metrics = {}, curves["metric"]
    if curves["is_return"].any():
        charts["learning_curves"] = captioned(curves_chart(curves, unit), _BANDS)
        charts["learning_by_time"] = captioned(curves_chart(curves, unit, by_time=True), _BANDS)
    if (metrics == "iterations").any():
        charts["convergence"] = captioned(convergence_chart(curves, unit), _EXACT)
    if metrics.str.startswith("errors/").any():
        charts["outcome_accuracy"] = captioned(accuracy_chart(curves), _BANDS)
    if metrics.isin(TRAINING_METRICS).any():
        charts["training"] = captioned(training_chart(curves), _BANDS)
    if rows.get("confusions"):
        charts["confusions"] = captioned(confusion_chart(pd.DataFrame(rows["confusions"])), "Counts of test positions.")
    if rows.get("styles"):
        charts["style"] = captioned(style_chart(pd.DataFrame(rows["styles"])), "At a table of its own copies.")
    return charts
