"""Rows of the curves table as lines: one for each setting and metric, with a band across the setting's seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..agents.learning.metrics import COUNTERS_PANEL
from ..infra.stored_metrics import declared_rows
from .axes import ITERATIONS, SAMPLES, STEPS, TIME, Axis, with_counters

FIGURES = ["value", "ci95_low", "ci95_high"]
_PLACES = [STEPS.column, TIME.column, SAMPLES.column, ITERATIONS.column]
_NUMBERS = [*_PLACES, *FIGURES]
_DECLARATION = ["title", "unit", "panel", "better", "is_return"]
_COLUMNS = ["line", "metric", *_NUMBERS, *_DECLARATION, "method", "seeds"]
_MOST_POINTS = 300
_UPPER_QUANTILE = 0.975


def measurements_of(curves: pd.DataFrame) -> pd.DataFrame:
    """Prepare the rows that can be drawn: each with its checkpoint's counters and its metric's latest declaration."""
    if curves.empty:
        return pd.DataFrame(columns=["name", "game", "method", "metric", *_NUMBERS, *_DECLARATION])
    rows = with_counters(declared_rows(curves)).fillna({"unit": "", "better": ""})
    rows = rows.astype(dict.fromkeys(_NUMBERS, float))
    by_metric = rows.sort_values("step").groupby(["name", "metric"])
    rows[_DECLARATION] = by_metric[_DECLARATION].transform("last")
    return rows[np.isfinite(rows["value"]) & (rows["panel"] != COUNTERS_PANEL)]


def lines_with_bands(curves: pd.DataFrame, axis: Axis = STEPS) -> pd.DataFrame:
    """Make one line for each setting and metric. With several seeds, its band is across the seeds."""
    return lines_of(measurements_of(curves), axis)


def lines_of(measurements: pd.DataFrame, axis: Axis) -> pd.DataFrame:
    """Make the lines from rows of `measurements_of`. Those that have no place on the axis are left out."""
    placed = measurements.dropna(subset=axis.column)
    if placed.empty:
        return pd.DataFrame(columns=_COLUMNS)
    series = placed.groupby(["game", "method", "metric", *_DECLARATION], sort=False)
    lines = pd.concat([_line(rows, axis) for _, rows in series], ignore_index=True)
    if (lines["step"] % 1 == 0).all():
        lines = lines.astype({"step": int})
    return lines[_COLUMNS]


def _line(rows: pd.DataFrame, axis: Axis) -> pd.DataFrame:
    seeds = [seed.sort_values("step") for _, seed in rows.groupby("name", sort=False)]
    first = rows.iloc[0]
    if len(seeds) == 1:
        return seeds[0].assign(line=f"@{first['name']}", seeds=1)
    points = _across_seeds(_aligned(seeds, axis), first["is_return"])
    label = f"@{first['name']} and {len(seeds) - 1} more"
    return points.assign(line=label, seeds=len(seeds), **first[["metric", "method", *_DECLARATION]])


def _aligned(seeds: Sequence[pd.DataFrame], axis: Axis) -> np.ndarray:
    """Read every seed at the same places, as an array by seed, place and column of `_NUMBERS`.

    A seed is interpolated between its checkpoints, and never beyond them. If the seeds share no stretch of the axis,
    as when each has one checkpoint, their checkpoints are paired in order instead.
    """
    seeds = [seed.drop_duplicates(axis.column, keep="last").sort_values(axis.column) for seed in seeds]
    own_places = [seed[axis.column].to_numpy() for seed in seeds]
    start = max(own[0] for own in own_places)
    end = min(own[-1] for own in own_places)
    if start > end:
        count = min(map(len, seeds))
        return np.array([seed[_NUMBERS].to_numpy()[:count] for seed in seeds])
    places = np.unique(np.concatenate(own_places))
    places = places[(places >= start) & (places <= end)]
    if len(places) > _MOST_POINTS:
        places = places[np.linspace(0, len(places) - 1, _MOST_POINTS).round().astype(int)]
    read = [[np.interp(places, seed[axis.column], seed[column]) for column in _NUMBERS] for seed in seeds]
    return np.array(read).transpose(0, 2, 1)


def _across_seeds(aligned: np.ndarray, is_return: bool) -> pd.DataFrame:
    """Average the seeds, and give each mean Student's 95% interval."""
    count = len(aligned)
    means = pd.DataFrame(aligned.mean(axis=0), columns=_NUMBERS)
    standard_error = aligned[:, :, _NUMBERS.index("value")].std(axis=0, ddof=1) / np.sqrt(count)
    margin = special.stdtrit(count - 1, _UPPER_QUANTILE) * standard_error
    low = means["value"] - margin
    high = means["value"] + margin
    if not is_return:  # seeds do not average away the luck of a test that they share
        low = np.fmin(low, means["ci95_low"])
        high = np.fmax(high, means["ci95_high"])
    return means.assign(ci95_low=low, ci95_high=high)
