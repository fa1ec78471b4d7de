"""Rows of the curves table as the points of lines, in their shown units, with a band across a line's seeds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from ..agents.learning.metrics import COUNTERS_PANEL, RETURN
from ..infra.stored_metrics import declared_rows
from .axes import ITERATIONS, SAMPLES, STEPS, TIME, Axis, with_counters
from .lines import Band, Line
from .metric_text import bounds_of, unit_text

FIGURES = ["value", "ci95_low", "ci95_high"]
_PLACES = [STEPS.column, TIME.column, SAMPLES.column, ITERATIONS.column]
_NUMBERS = [*_PLACES, *FIGURES]
_DECLARATION = ["title", "unit", "panel", "better", "is_return"]
_COLUMNS = ["line", "metric", *_NUMBERS, *_DECLARATION, "seeds", "band"]
_MOST_POINTS = 300
_UPPER_QUANTILE = 0.975


def measurements_of(curves: pd.DataFrame) -> pd.DataFrame:
    """Prepare the rows that can be drawn: each with its checkpoint's counters and its metric's latest declaration."""
    if curves.empty:
        return pd.DataFrame(columns=["name", "metric", *_NUMBERS, *_DECLARATION])
    rows = with_counters(declared_rows(curves)).fillna({"unit": "", "better": ""})
    rows = rows.astype(dict.fromkeys(_NUMBERS, float))
    by_metric = rows.sort_values("step").groupby(["name", "metric"])
    rows[_DECLARATION] = by_metric[_DECLARATION].transform("last")
    return rows[np.isfinite(rows["value"]) & (rows["panel"] != COUNTERS_PANEL)]


def points_of(measurements: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> pd.DataFrame:
    """Turn rows of `measurements_of` into each line's points. Those that have no place on the axis are left out.

    A band ends where the first of its seeds does. The others go on under their own names, and the column `band` has
    the label of the line that they come from. In any other row it is the same as `line`.
    """
    placed = measurements.dropna(subset=axis.column)
    if axis.scale.is_logarithmic:
        placed = placed[placed[axis.column] > 0]
    return _points(placed, lines, partial(_pieces, axis=axis))


def final_points(measurements: pd.DataFrame, lines: Sequence[Line]) -> pd.DataFrame:
    """Make one point for each line and metric, from the last measurement of each of its seeds."""
    last = measurements.sort_values("step", kind="stable").drop_duplicates(["name", "metric"], keep="last")
    return _points(last.sort_index(), lines, _final_piece)


def _points(
    measurements: pd.DataFrame, lines: Sequence[Line], pieces_of: Callable[[pd.DataFrame, Line], Iterator[pd.DataFrame]]
) -> pd.DataFrame:
    """Gather the pieces that `pieces_of` makes of each line's rows of each metric, in their shown units."""
    parts = []
    for line in lines:
        own = measurements[measurements["name"].isin(line.names)]
        if line.style.band == Band.NONE:
            own = own.assign(ci95_low=np.nan, ci95_high=np.nan)
        for _, rows in own.groupby(["metric", *_DECLARATION], sort=False):
            parts.append(_as_shown(pd.concat(pieces_of(rows, line), ignore_index=True), line))
    if not parts:
        return pd.DataFrame(columns=_COLUMNS)
    points = pd.concat(parts, ignore_index=True)
    if (points["step"] % 1 == 0).all():
        points = points.astype({"step": int})
    return points[_COLUMNS]


def _as_shown(points: pd.DataFrame, line: Line) -> pd.DataFrame:
    """Put one metric's points into the unit of their own game, and end their intervals at what is possible."""
    first = points.iloc[0]
    figures = points[FIGURES].to_numpy()
    low, high = bounds_of(first["metric"], first["unit"], line.game)
    if points["value"].between(low, high).all():  # a user's metric may share a name, but not a meaning
        figures = figures.clip(low, high)
    if first["unit"] == RETURN:
        figures = figures * line.game.unit.scale
    shown = dict(zip(FIGURES, figures.T, strict=True))
    return points.assign(**shown, unit=unit_text(first["unit"], line.game.unit), band=line.label)


def _pieces(rows: pd.DataFrame, line: Line, axis: Axis) -> Iterator[pd.DataFrame]:
    """Yield one metric's line, and then the rest of each seed that outlasts it."""
    if rows["name"].nunique() == 1:
        yield rows.sort_values("step").assign(line=line.label, seeds=1)
        return
    seeds = [
        seed.sort_values("step").drop_duplicates(axis.column, keep="last").sort_values(axis.column)
        for _, seed in rows.groupby("name", sort=False)
    ]
    aligned = _aligned(seeds, axis)
    yield _across_seeds(aligned, rows.iloc[0], line)
    if line.style.is_for_print:
        return
    ends = aligned[:, -1, _NUMBERS.index(axis.column)]
    for seed, end in zip(seeds, ends, strict=True):
        covered = int((seed[axis.column] <= end).sum())
        if covered < len(seed):
            yield seed.iloc[covered - 1 :].assign(line=f"@{seed['name'].iloc[0]}", seeds=1)


def _final_piece(rows: pd.DataFrame, line: Line) -> Iterator[pd.DataFrame]:
    """Yield the one point of a metric that has one row for each seed."""
    if len(rows) == 1:
        yield rows.assign(line=line.label, seeds=1)
    else:
        yield _across_seeds(rows[_NUMBERS].to_numpy()[:, None], rows.iloc[0], line)


def _aligned(seeds: Sequence[pd.DataFrame], axis: Axis) -> np.ndarray:
    """Read every seed at the same places, as an array by seed, place and column of `_NUMBERS`.

    A seed is interpolated between its checkpoints, and never beyond them. If the seeds share no stretch of the axis,
    as when each has one checkpoint, their checkpoints are paired in order instead.
    """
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
    read = np.array([[np.interp(places, seed[axis.column], seed[column]) for column in _NUMBERS] for seed in seeds])
    read[:, _NUMBERS.index(axis.column)] = places  # without the rounding of an interpolation
    return read.transpose(0, 2, 1)


def _across_seeds(aligned: np.ndarray, first_row: pd.Series, line: Line) -> pd.DataFrame:
    """Sum up the seeds of one metric. The columns of the interval hold the band's ends, whatever its kind."""
    points = pd.DataFrame(aligned.mean(axis=0), columns=_NUMBERS)
    values = aligned[:, :, _NUMBERS.index("value")]
    if line.style.band == Band.RANGE:
        points = points.assign(
            value=np.median(values, axis=0), ci95_low=values.min(axis=0), ci95_high=values.max(axis=0)
        )
    elif line.style.band == Band.INTERVAL:
        points = _with_intervals(points, values, first_row["is_return"])
    return points.assign(line=line.label, seeds=len(values), **first_row[["metric", *_DECLARATION]])


def _with_intervals(means: pd.DataFrame, values: np.ndarray, is_return: bool) -> pd.DataFrame:
    """Add Student's 95% interval to each mean, from the values by seed and place."""
    count = len(values)
    standard_error = values.std(axis=0, ddof=1) / np.sqrt(count)
    margin = special.stdtrit(count - 1, _UPPER_QUANTILE) * standard_error
    low = means["value"] - margin
    high = means["value"] + margin
    if not is_return:  # seeds do not average away the luck of a test that they share
        low = np.fmin(low, means["ci95_low"])
        high = np.fmax(high, means["ci95_high"])
    return means.assign(ci95_low=low, ci95_high=high)
