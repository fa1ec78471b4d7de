"""Where each line of a chart of curves ends, as a table that compares agents and studies."""

from collections.abc import Sequence

import pandas as pd

from ..agents.learning.metrics import Measurement
from ..engine.formatting import number_text
from .axes import STEPS
from .cells import Table, count_cell
from .curve_points import final_points
from .lines import Band, Line
from .metric_text import figure_text
from .omissions import omissions
from .panels import drawn_rows

_DIGITS = 3
_ACROSS_SEEDS = {
    Band.INTERVAL: "Figures are means across seeds, with 95% intervals.",
    Band.RANGE: "Figures are medians across seeds, with the lowest and the highest seed in brackets.",
    Band.NONE: "Figures are means across seeds.",
}
_ONE_AGENT = "One agent's interval is the 95% interval of its tests."


def finals_table(measurements: pd.DataFrame, lines: Sequence[Line]) -> Table:
    """Make a row for each line, with a column for each metric and unit in these rows of `measurements_of`."""
    points = drawn_rows(final_points(measurements, lines))
    games = list(dict.fromkeys(line.game.spec for line in lines))
    rows = []
    for line in lines:
        own = points[points["line"] == line.label]
        if own.empty:
            continue
        row: dict[str, object] = {"Agent": line.label}
        if len(games) > 1:
            row["Game"] = line.game.spec
        row["Seeds"] = count_cell(int(own["seeds"].max()))
        if own["samples"].notna().any():
            row["Samples"] = count_cell(round(own["samples"].max()))
        row["Seconds"] = number_text(own["seconds"].max(), _DIGITS)
        for _, point in own.iterrows():
            header = f"{point['panel']} ({point['unit']})" if point["unit"] else point["panel"]
            row[f"{header} "] = _figure(point, line)  # the space keeps a metric apart from the columns above
        rows.append(row)
    sentences = [f"In {games[0]}, at the last checkpoint." if len(games) == 1 else "At the last checkpoint."]
    if (points["seeds"] > 1).any():
        sentences.append(_ACROSS_SEEDS[lines[0].style.band])
    if points.loc[points["seeds"] == 1, "ci95_low"].notna().any():
        sentences.append(_ONE_AGENT)
    return Table(rows, " ".join([*sentences, *omissions(measurements, lines, STEPS)]))


def _figure(point: pd.Series, line: Line) -> str:
    figures = point["value"], point["ci95_low"], point["ci95_high"]
    if line.style.band == Band.RANGE and point["seeds"] > 1:
        median, lowest, highest = (number_text(figure, _DIGITS, signed=point["is_return"]) for figure in figures)
        return f"{median} ({lowest} to {highest})"
    value, *ends = figures
    return figure_text(Measurement(value=value, ci95=tuple(ends)), line.game.unit)
