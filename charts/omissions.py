"""Sentences that name the agents which a chart of curves leaves out, in whole or in part."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from .axes import Axis
from .metric_text import one_line

_MOST_NAMED = 12


def agents_text(names: Sequence[str]) -> str:
    named = ", ".join(f"@{name}" for name in names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        return f"{named} and {len(names) - _MOST_NAMED} more"
    return named


def omissions(measurements: pd.DataFrame, names: Sequence[str], axis: Axis) -> list[str]:
    """Say which of the agents asked for are missing from the chart of these rows of `measurements_of`, and why."""
    placed = measurements.dropna(subset=axis.column)
    measured = set(measurements["name"])
    drawn = set(placed["name"])
    unplaced = set(measurements.loc[measurements[axis.column].isna(), "name"])
    groups = {
        "Left out, with no metric of this chart": set(names) - measured,
        f"Left out, with no count of {axis.name}": unplaced - drawn,
        f"Drawn only at the checkpoints that count {axis.name}": unplaced & drawn,
    }
    for titles, agents in _lacking(placed).items():
        groups[f"Not measured for {titles}"] = agents
    return [
        f"{reason}: {agents_text([name for name in names if name in agents])}."
        for reason, agents in groups.items()
        if agents
    ]


def _lacking(placed: pd.DataFrame) -> dict[str, set[str]]:
    """Group the agents that have only some of a chart's metrics by the titles of the others."""
    titles = dict(zip(placed["metric"], placed["title"], strict=True))
    lacking = defaultdict(set)
    for name, rows in placed.groupby("name"):
        own = set(rows["metric"])
        if missing := [f'"{one_line(title)}"' for metric, title in titles.items() if metric not in own]:
            lacking[", ".join(missing)].add(name)
    return lacking
