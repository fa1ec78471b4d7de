"""A sweep's charts, and the table of its cells."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from ..engine.formatting import number_text, with_margin
from ..engine.game import Unit
from ..engine.ratings.cells import Cell
from .cells import Number, Rows, Table, count_cell, return_cell
from .headlines import PEEKS
from .style import BLUE, FIT_WIDTH, INK, NUMBER_FORMAT, ORANGE, PALETTE, WIDTH, Chart, VegaChart, in_panels
from .sweep_findings import best_first, cell_name
from .wording import setting_text

_TOOLTIP: list[Any] = [
    "setting:N",
    "result:N",
    alt.Tooltip("milliseconds:Q", title="ms a move", format=NUMBER_FORMAT),
    "verdict:N",
]
_COULD_BE_BEST = "could be the best"
_NOT_BEST = "is not the best"
_BARS = "Bars are 95% intervals. All cells play the same deals, so their differences are surer than the bars suggest."
_HEIGHT = 280
_CELL_WIDTH = 62
_CELL_HEIGHT = 48
_CELLS_ACROSS = 10
"""In a picture, a heat map's panels wrap after about this many cells."""
_SHADES = ["#f7fbff", "#5fa8d6"]
_MANY_LINES = alt.SchemeParams(name="viridis", extent=[0.25, 0.9])
"""Its ends are left out, since they vanish on a dark or a light page."""
_LEGEND = alt.Legend(orient="bottom", direction="vertical", labelLimit=300)


def _verdict(cell: Cell) -> str:
    return _COULD_BE_BEST if cell.could_be_best else _NOT_BEST


def _milliseconds(cell: Cell) -> float:
    return 1000 * cell.seconds_per_move


def _gap(cell: Cell, unit: Unit) -> Number | None:
    """Write how far a cell is behind the best, without the sign that would read as a lead."""
    if not cell.behind:
        return None
    gap = return_cell(cell.behind, cell.behind_ci95, unit)
    return Number(gap.removeprefix("+"), gap.value, gap.ci95, gap.unit)


def sweep_table(cells: Sequence[Cell], unit: Unit, fair_contenders: Sequence[str] | None = None) -> Rows:
    """List every cell, the best first. `fair_contenders` is as in `sweep_sentence`."""
    has_faults = any(cell.faults for cell in cells)
    rows = []
    for cell in best_first(cells):
        is_fair_contender = not cell.could_be_best and cell.agent in (fair_contenders or ())
        row: dict[str, object] = {
            "Setting": cell_name(cell),
            "Mean": return_cell(cell.mean, cell.ci95, unit),
            "Behind the best": _gap(cell, unit),
            "ms a move": Number(number_text(_milliseconds(cell), 2), _milliseconds(cell)),
            "Verdict": f"{_COULD_BE_BEST} fair one" if is_fair_contender else _verdict(cell),
        }
        if has_faults:
            row["Faults"] = count_cell(cell.faults)
        rows.append(row)
    return rows


def printed_sweep(cells: Sequence[Cell], unit: Unit, fair_contenders: Sequence[str] | None = None) -> Table:
    """Make the table of a sweep's cells, with a caption that lets it stand alone."""
    caption = "Each setting's mean return, with 95% margins. The gap to the best is a paired difference."
    return Table(sweep_table(cells, unit, fair_contenders), caption)


def _figures(cells: Sequence[Cell], unit: Unit) -> pd.DataFrame:
    """Lay out what each chart of these cells shows, with a column for each key as MLflow names it."""
    return pd.DataFrame(
        {f"agent.{key}": value for key, value in cell.parameters.items()}
        | {
            "peeks": cell.peeks,
            "mean": cell.mean * unit.scale,
            "mean_ci95_low": cell.ci95[0] * unit.scale,
            "mean_ci95_high": cell.ci95[1] * unit.scale,
            "ms_a_move": _milliseconds(cell),
            "could_be_best": cell.could_be_best,
            "unit": unit.shown,
        }
        for cell in cells
    )


def _marks(cells: Sequence[Cell], unit: Unit, **keys: str) -> pd.DataFrame:
    """Lay out the cells for drawing. Each of `keys` is a column of that key's values, and `rest` has the others."""
    return pd.DataFrame(
        {column: str(cell.parameters[key]) for column, key in keys.items()}
        | {
            "rest": setting_text({key: value for key, value in cell.parameters.items() if key not in keys.values()}),
            "setting": cell_name(cell),
            "peeks": cell.peeks,
            "mean": cell.mean * unit.scale,
            "low": cell.ci95[0] * unit.scale,
            "high": cell.ci95[1] * unit.scale,
            "result": f"{with_margin(cell.mean, cell.ci95, unit.scale)} {unit.shown}",
            "milliseconds": _milliseconds(cell),
            "verdict": _verdict(cell),
        }
        for cell in cells
    )


def _in_order(values: pd.Series) -> list[str]:
    return list(dict.fromkeys(values))


def _marked_if_peeking(marks: pd.DataFrame, column: str) -> pd.Series:
    """Mark each label of a column whose cells all peek."""
    all_peek = marks.groupby(column)["peeks"].transform("all") & (marks[column] != "")
    return marks[column].mask(all_peek, marks[column] + f" {PEEKS}")


def _means_with_bars(base: alt.Chart, unit: Unit, *beneath: alt.Chart) -> VegaChart:
    """Draw each cell's mean and interval. A cell that peeks is a triangle."""
    y = alt.Y("low:Q", title=f"Mean in {unit.shown}", scale=alt.Scale(zero=False))
    shape = alt.when(alt.datum.peeks).then(alt.value("triangle-up")).otherwise(alt.value("circle"))
    bars = base.mark_rule(strokeWidth=1.5).encode(y=y, y2="high:Q")
    points = base.mark_point(size=80, filled=True, opacity=1).encode(y="mean:Q", shape=shape, tooltip=_TOOLTIP)
    chart: VegaChart = alt.layer(*beneath, bars, points, width=WIDTH, height=_HEIGHT, autosize=FIT_WIDTH)
    return chart


def _bars_caption(cells: Sequence[Cell]) -> str:
    return f"{_BARS} Triangles peek: they see all hands." if any(cell.peeks for cell in cells) else _BARS


def key_curves(cells: Sequence[Cell], key: str, unit: Unit) -> Chart:
    """Draw the mean along one key, with a line for each setting of the others."""
    marks = _marks(cells, unit, x=key)
    marks = marks.assign(x=_marked_if_peeking(marks, "x"), rest=_marked_if_peeking(marks, "rest"))
    lines = _in_order(marks["rest"])
    scale = alt.Scale(range=PALETTE) if len(lines) <= len(PALETTE) else alt.Scale(scheme=_MANY_LINES)
    legend = _LEGEND if len(lines) > 1 else None
    base = alt.Chart(marks).encode(
        x=alt.X("x:N", sort=_in_order(marks["x"]), title=key, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        color=alt.Color("rest:N", sort=lines, title=None, scale=scale, legend=legend),
    )
    chart = _means_with_bars(base, unit, base.mark_line().encode(y="mean:Q"))
    return Chart(chart, _figures(cells, unit), _bars_caption(cells))


def _cell_label(cell: Cell, unit: Unit) -> str:
    """Write the mean, its margin and any mark on a line each, so that a cell can be narrow."""
    result = with_margin(cell.mean, cell.ci95, unit.scale).replace(" ±", "\n±")
    return f"{result}\n{PEEKS}" if cell.peeks else result


def heat_map(cells: Sequence[Cell], across: str, down: str, unit: Unit) -> Chart:
    """Draw a panel for each setting of the other keys. Cells that could be the best are framed."""
    marks = _marks(cells, unit, x=across, y=down)
    marks = marks.assign(panel=_marked_if_peeking(marks, "rest"), label=[_cell_label(cell, unit) for cell in cells])
    columns = _in_order(marks["x"])
    base = alt.Chart().encode(
        x=alt.X("x:N", sort=columns, title=across, axis=alt.Axis(labelAngle=0, labelLimit=_CELL_WIDTH)),
        y=alt.Y("y:N", sort=_in_order(marks["y"]), title=down),
    )
    shades = alt.Scale(domain=[marks["mean"].min(), marks["mean"].max()], range=_SHADES)
    boxes = base.mark_rect(stroke="white").encode(
        color=alt.Color("mean:Q", scale=shades, legend=None), tooltip=_TOOLTIP
    )
    frames = base.mark_rect(fill=None, stroke=ORANGE, strokeWidth=3)
    labels = base.mark_text(fontSize=11, color=INK, lineBreak="\n", dy=alt.expr("datum.peeks ? -13 : -6"))
    width = _CELL_WIDTH * len(columns)
    panel = alt.layer(
        boxes,
        frames.transform_filter(alt.datum.verdict == _COULD_BE_BEST),
        labels.encode(text="label:N", tooltip=_TOOLTIP),
        data=marks,
    ).properties(width=width, height=alt.Step(_CELL_HEIGHT))
    caption = (
        f"Means in {unit.shown}, with 95% margins; darker is more."
        " Framed cells could be the best, by paired differences and allowing for their number."
    )
    if any(cell.peeks for cell in cells):
        caption += " A cell that peeks sees all hands."
    chart = in_panels(panel, _in_order(marks["panel"]), columns=max(1, _CELLS_ACROSS // len(columns)))
    return Chart(chart, _figures(cells, unit), caption, plot_widths=(width, width))


def cost_chart(cells: Sequence[Cell], unit: Unit) -> Chart:
    """Draw strength against time for a move. A cell that never moved has no place on a logarithmic axis."""
    timed = [cell for cell in cells if cell.seconds_per_move > 0]
    verdicts = alt.Scale(domain=[_COULD_BE_BEST, _NOT_BEST], range=[ORANGE, BLUE])
    times = alt.Scale(type="log", nice=False, padding=20)
    base = alt.Chart(_marks(timed, unit)).encode(
        x=alt.X("milliseconds:Q", scale=times, title="Milliseconds a move", axis=alt.Axis(tickCount=5)),
        color=alt.Color("verdict:N", title=None, scale=verdicts, legend=_LEGEND),
    )
    return Chart(_means_with_bars(base, unit), _figures(timed, unit), _bars_caption(timed))


def sweep_charts(cells: Sequence[Cell], unit: Unit, fair_contenders: Sequence[str] | None = None) -> dict[str, Chart]:
    """Draw every chart of a sweep, under names that can be those of files."""
    keys = [key for key in cells[0].parameters if key.isidentifier()]
    curves = {f"by_{key}": key_curves(cells, key, unit) for key in keys}
    key_pairs = itertools.permutations(keys, 2)
    maps = {f"{across}_by_{down}": heat_map(cells, across, down, unit) for across, down in key_pairs}
    charts = {"strength_by_time": cost_chart(cells, unit), **curves, **maps}
    summary = partial(printed_sweep, cells, unit, fair_contenders)
    return {name: replace(chart, summary=summary) for name, chart in charts.items()}
