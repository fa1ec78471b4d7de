"""The axes that learning curves are drawn against."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import altair as alt
import pandas as pd

from ..agents.learning.metrics import COUNTERS_PANEL
from ..engine.errors import InputError

SECONDS_A_MINUTE = 60
_LEAST_SECONDS_IN_MINUTES = 120
_LEAST_LOGARITHMIC_RATIO = 100
_TICKS = 4
_WHOLE_LABELS = "datum.value % 1 ? '' : datum.value ? datum.label : '0'"
"""A count has no label between whole numbers, and its zero has no prefix such as k."""


class Scale(NamedTuple):
    """How an axis places its numbers. What is None is left to the chart."""

    is_logarithmic: bool | None = None
    limits: tuple[float, float] | None = None

    def vega_scale(self) -> alt.Scale:
        kind: Literal["log", "linear"] = "log" if self.is_logarithmic else "linear"
        if not self.limits:
            return alt.Scale(type=kind)
        if self.is_logarithmic and self.limits[0] <= 0:
            raise InputError("a logarithmic axis cannot start at 0 or below; start it higher, or make it linear")
        return alt.Scale(type=kind, domain=list(self.limits), nice=False, zero=False)


USUAL_SCALE = Scale()


def read_limits(text: str) -> tuple[float, float]:
    """Read the two ends of an axis, as in `0.01..3`."""
    try:
        low, high = map(float, text.split(".."))
    except ValueError:
        low, high = math.nan, math.nan
    if "..." in text or not -math.inf < low < high < math.inf:
        raise InputError(f"cannot read the range {text!r}: write it as LOW..HIGH, such as 0.01..3")
    return low, high


@dataclass(frozen=True)
class Axis:
    """A measure of the work that training has done."""

    name: str
    """This is what the user calls it, in `plot --x` and in a page's URL."""
    column: str
    title: str
    scale: Scale = USUAL_SCALE

    def drawn_column(self, points: pd.DataFrame) -> str:
        """Name the column that places these rows. A long time is in minutes, on a linear axis without limits."""
        is_plain = not self.scale.is_logarithmic and not self.scale.limits
        is_long = self.name == TIME.name and points[self.column].max() >= _LEAST_SECONDS_IN_MINUTES
        return "minutes" if is_plain and is_long else self.column

    def logarithmic_if_wide(self, points: pd.DataFrame) -> "Axis":
        """Unless the user chose its scale, make it logarithmic if these rows span several orders of magnitude."""
        if self.scale.is_logarithmic is not None:
            return self
        places = points[self.column]
        low, high = self.scale.limits or (places.min(), places.max())
        is_positive = places.min() > 0 and low > 0
        is_wide = bool(is_positive and low <= high / _LEAST_LOGARITHMIC_RATIO)
        return replace(self, scale=self.scale._replace(is_logarithmic=is_wide))

    def encoding(self, points: pd.DataFrame) -> alt.X:
        """Lay out the axis for these rows."""
        if self.name == TIME.name:
            ticks = alt.Axis(tickCount=_TICKS, format=",~r")
        else:
            ticks = alt.Axis(tickMinStep=1, tickCount=_TICKS, format="~s", labelExpr=_WHOLE_LABELS)
        column = self.drawn_column(points)
        title = "Minutes of training" if column == "minutes" else self.title
        return alt.X(f"{column}:Q", title=title, scale=self.scale.vega_scale(), axis=ticks)


STEPS = Axis("steps", "step", "Checkpoint")
SAMPLES = Axis("samples", "samples", "Samples")
TIME = Axis("time", "seconds", "Seconds of training")
ITERATIONS = Axis("iterations", "iterations", "Iterations")

AXES = {axis.name: axis for axis in (STEPS, SAMPLES, TIME)}
"""Every learner can be drawn against these."""


def with_counters(curves: pd.DataFrame) -> pd.DataFrame:
    """Add its checkpoint's samples and iterations to each declared row. They are NaN where they were not counted."""
    counters = curves[curves["panel"] == COUNTERS_PANEL]
    for axis in (SAMPLES, ITERATIONS):
        counts = counters.loc[counters["metric"] == axis.column, ["name", "step", "value"]]
        counts = counts.drop_duplicates(["name", "step"]).rename(columns={"value": axis.column})
        curves = curves.merge(counts, on=["name", "step"], how="left")
    return curves
