"""The charts of a tuning run: its trials in order, and against each setting."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.learning.metrics import Measurement
from ..engine.game import Unit
from ..infra.trials import Objective, TrialResult
from .metric_text import unit_text
from .style import BLUE, FIT_WIDTH, GREEN, GREY, NUMBER_FORMAT, ORANGE, WIDTH, Chart
from .trial_findings import scale_of
from .wording import one_line, setting_text

_HEIGHT = 280
_COLOURS = {"complete": BLUE, "pruned": GREY, "winner, measured afresh": GREEN, "defaults, measured afresh": ORANGE}
_TOOLTIP: list[Any] = ["trial:Q", "setting:N", alt.Tooltip("value:Q", format=NUMBER_FORMAT), "state:N"]
_POINTS = "A pruned trial has its value where it was stopped, and one that failed is not drawn."
_LOG_SPREAD = 30
"""Values get a log scale if all are positive, and the largest is this many times the smallest."""


def trial_charts(
    trials: Sequence[TrialResult],
    objective: Objective,
    unit: Unit,
    *,
    fresh: Mapping[str, Measurement],
    log_keys: Sequence[str],
) -> dict[str, Chart]:
    """Draw the trials in order, and against each setting. Those in `log_keys` get a logarithmic axis.

    `fresh` has the figures of the `winner` and the `defaults` on fresh seeds, by those names.
    """
    table = _figures(trials, objective, unit)
    drawn = [trial for trial in trials if trial.value is not None]
    marks = table.dropna(subset="value")[["trial", "state", "value", "best_so_far"]]
    marks["setting"] = [one_line(setting_text(trial.parameters)) for trial in drawn]
    bands = _bands(fresh, scale_of(objective, unit))
    y_with_bands = _axis(objective, unit, [*marks["value"], *bands["low"]])
    charts = {"trials": _in_order(marks, bands, table, y_with_bands)}
    y = _axis(objective, unit, list(marks["value"]))
    for key in trials[0].parameters:
        values = [trial.parameters[key] for trial in drawn]
        charts[f"by_{key}"] = Chart(_by_setting(marks, key, values, y, is_log=key in log_keys), table, _POINTS)
    return charts


def _figures(trials: Sequence[TrialResult], objective: Objective, unit: Unit) -> pd.DataFrame:
    """Lay out what the charts show, with a column for each setting as MLflow names it."""
    scale = scale_of(objective, unit)
    table = pd.DataFrame(
        {"trial": trial.number}
        | {f"agent.{key}": value for key, value in trial.parameters.items()}
        | {"state": trial.state, "value": None if trial.value is None else trial.value * scale}
        for trial in trials
    )
    merits = objective.sign * table["value"].where(table["state"] == "complete")
    table["best_so_far"] = objective.sign * merits.cummax().ffill()
    table["unit"] = unit_text(objective.unit, unit)
    return table


def _bands(fresh: Mapping[str, Measurement], scale: float) -> pd.DataFrame:
    rows = [
        (f"{role}, measured afresh", figure.value * scale, figure.ci95[0] * scale, figure.ci95[1] * scale)
        for role, figure in fresh.items()
        if figure.ci95
    ]
    return pd.DataFrame(rows, columns=["state", "value", "low", "high"])


def _axis(objective: Objective, unit: Unit, values: Sequence[float]) -> alt.Y:
    title = ", ".join(filter(None, [one_line(objective.title), unit_text(objective.unit, unit)]))
    is_log = min(values) > 0 and max(values) >= _LOG_SPREAD * min(values)
    return alt.Y("value:Q", title=title, scale=alt.Scale(type="log") if is_log else alt.Scale(zero=False))


def _colour(states: Sequence[str]) -> alt.Color:
    shown = [state for state in _COLOURS if state in states]
    scale = alt.Scale(domain=shown, range=[_COLOURS[state] for state in shown])
    return alt.Color("state:N", title=None, scale=scale, legend=alt.Legend(orient="bottom", columns=2, symbolOpacity=1))


def _in_order(marks: pd.DataFrame, bands: pd.DataFrame, table: pd.DataFrame, y: alt.Y) -> Chart:
    """Draw the trials in their order, with the best so far as a line and the fresh figures as bands."""
    colour = _colour([*marks["state"], *bands["state"]])
    x = alt.X("trial:Q", title="Trial", axis=alt.Axis(format="d", tickMinStep=1))
    points = alt.Chart(marks).mark_circle(size=70, opacity=1).encode(x=x, y=y, color=colour, tooltip=_TOOLTIP)
    leader = alt.Chart(marks).mark_line(interpolate="step-after", color=BLUE).encode(x=x, y="best_so_far:Q")
    areas = alt.Chart(bands).mark_rect(opacity=0.15).encode(y="low:Q", y2="high:Q", color=colour)
    levels = alt.Chart(bands).mark_rule(strokeDash=[6, 3], strokeWidth=2).encode(y="value:Q", color=colour)
    vega = alt.layer(areas, levels, leader, points).properties(width=WIDTH, height=_HEIGHT, autosize=FIT_WIDTH)
    caption = (
        "The solid line is the best trial so far, which flatters. The dashed lines are measured on fresh seeds,"
        f" with 95% bands. {_POINTS}"
    )
    measured = bands.rename(columns={"low": "value_ci95_low", "high": "value_ci95_high"})
    whole = pd.concat([table, measured.assign(unit=table["unit"].iloc[0])], ignore_index=True)
    return Chart(vega, whole.convert_dtypes(), caption)


def _by_setting(marks: pd.DataFrame, key: str, values: Sequence[Any], y: alt.Y, *, is_log: bool) -> alt.Chart:
    title = one_line(key)
    if all(type(value) in (int, float) for value in values):
        x = alt.X("across:Q", title=title, scale=alt.Scale(type="log") if is_log else alt.Scale(zero=False))
    else:
        x = alt.X("across:N", title=title, axis=alt.Axis(labelAngle=0))
        values = [one_line(str(value)) for value in values]
    points = alt.Chart(marks.assign(across=values)).mark_circle(size=70, opacity=1)
    chart: alt.Chart = points.encode(x=x, y=y, color=_colour(list(marks["state"])), tooltip=_TOOLTIP)
    return chart.properties(width=WIDTH, height=_HEIGHT, autosize=FIT_WIDTH)
