"""Sentences that name the agents which a chart of curves leaves out, in whole or in part, or that differ in game."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from .axes import Axis
from .lines import Line
from .spec_text import game_text
from .wording import one_line

_MOST_NAMED = 12


def agents_text(names: Sequence[str]) -> str:
    """List saved agents by their names, and count the rest if they are many."""
    named = ", ".join(f"@{name}" for name in names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        return f"{named} and {len(names) - _MOST_NAMED} more"
    return named


def omissions(measurements: pd.DataFrame, lines: Sequence[Line], axis: Axis) -> list[str]:
    """Say which of the agents asked for are missing from the chart of these rows of `measurements_of`, and why."""
    names = [name for line in lines for name in line.names]
    placed = measurements.dropna(subset=axis.column)
    measured = set(measurements["name"])
    drawn = set(placed["name"])
    unplaced = set(measurements.loc[measurements[axis.column].isna(), "name"])
    groups = {
        "Left out, with no metric of this chart": set(names) - measured,
        f"Left out, with no count of {axis.name}": unplaced - drawn,
        f"Drawn only at the checkpoints that count {axis.name}": unplaced & drawn,
    }
    games = _by_game(lines, drawn)
    if len(games) > 1:
        groups |= {f"Trained on {one_line(game)}": agents for game, agents in games.items()}
    for of_game in games.values():
        for titles, agents in _lacking(placed[placed["name"].isin(of_game)]).items():
            groups.setdefault(f"Not measured for {titles}", set()).update(agents)
    return [
        f"{reason}: {agents_text([name for name in names if name in agents])}."
        for reason, agents in groups.items()
        if agents
    ]


def _by_game(lines: Sequence[Line], drawn: set[str]) -> dict[str, set[str]]:
    """Group the agents that are drawn by their game. A spot has its short name, unless that would hide a difference."""
    names = {line.game.spec: game_text(line.game) for line in lines}
    are_distinct = len(set(names.values())) == len(names)
    games = defaultdict(set)
    for line in lines:
        for name in drawn.intersection(line.names):
            games[names[line.game.spec] if are_distinct else line.game.spec].add(name)
    return games


def _lacking(placed: pd.DataFrame) -> dict[str, set[str]]:
    """Group the agents of one game that have only some of a chart's metrics by the titles of the others."""
    titles = dict(zip(placed["metric"], placed["title"], strict=True))
    lacking = defaultdict(set)
    for name, rows in placed.groupby("name"):
        own = set(rows["metric"])
        missing = [f'"{one_line(title)}"' for metric, title in titles.items() if metric not in own]
        if missing:
            lacking[", ".join(missing)].add(name)
    return lacking
