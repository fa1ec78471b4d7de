"""The axes that learning curves are drawn against."""

from dataclasses import dataclass

import altair as alt
import pandas as pd

from ..agents.learning.metrics import COUNTERS_PANEL

SECONDS_A_MINUTE = 60
_LEAST_SECONDS_IN_MINUTES = 120
_LEAST_LOGARITHMIC_RATIO = 100
_TICKS = 4
_WHOLE_LABELS = "datum.value % 1 ? '' : datum.value ? datum.label : '0'"
"""A count has no label between whole numbers, and its zero has no prefix such as k."""


@dataclass(frozen=True)
class Axis:
    """A measure of the work that training has done."""

    name: str
    """This is what the user asks for."""
    column: str
    title: str

    def drawn_column(self, points: pd.DataFrame) -> str:
        """Name the column that places these rows. A long time is drawn in minutes."""
        is_long = self == TIME and points[self.column].max() >= _LEAST_SECONDS_IN_MINUTES
        return "minutes" if is_long else self.column

    def encoding(self, points: pd.DataFrame, may_be_logarithmic: bool = False) -> alt.X:
        """Lay out the axis for these rows. It is logarithmic only if they span several orders of magnitude."""
        places = points[self.column]
        is_logarithmic = may_be_logarithmic and 0 < places.min() <= places.max() / _LEAST_LOGARITHMIC_RATIO
        scale = alt.Scale(type="log" if is_logarithmic else "linear")
        if self == TIME:
            ticks = alt.Axis(tickCount=_TICKS, format=",~r")
        else:
            ticks = alt.Axis(tickMinStep=1, tickCount=_TICKS, format="~s", labelExpr=_WHOLE_LABELS)
        column = self.drawn_column(points)
        title = "Minutes of training" if column == "minutes" else self.title
        return alt.X(f"{column}:Q", title=title, scale=scale, axis=ticks)


STEPS = Axis("steps", "step", "Checkpoint")
SAMPLES = Axis("samples", "samples", "Samples")
TIME = Axis("time", "seconds", "Seconds of training")
ITERATIONS = Axis("iterations", "iterations", "Iterations")

AXES = {axis.name: axis for axis in (STEPS, SAMPLES, TIME)}
"""Every learner can be drawn against these."""


def with_counters(curves: pd.DataFrame) -> pd.DataFrame:
    """Give each declared row its checkpoint's samples and iterations, which are NaN where they were not counted."""
    counters = curves[curves["panel"] == COUNTERS_PANEL]
    for axis in (SAMPLES, ITERATIONS):
        counts = counters.loc[counters["metric"] == axis.column, ["name", "step", "value"]]
        counts = counts.drop_duplicates(["name", "step"]).rename(columns={"value": axis.column})
        curves = curves.merge(counts, on=["name", "step"], how="left")
    return curves
