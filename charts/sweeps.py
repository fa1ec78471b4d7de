"""Charts of a sweep."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..engine.formatting import with_margin
from ..engine.game import Unit
from .findings import setting_text
from .style import BLUE, NUMBER_FORMAT, ORANGE, PALETTE, WIDTH, Chart, VegaChart, captioned

_TOOLTIP: list[Any] = ["setting:N", "result:N", alt.Tooltip("milliseconds:Q", format=NUMBER_FORMAT), "verdict:N"]
_VERDICTS = ["could be the best", "is not the best"]


def sweep_frame(cells: Sequence[Mapping[str, Any]], unit: Unit) -> pd.DataFrame:
    """From a report's cells, in the shown unit."""
    return pd.DataFrame(
        {
            "parameters": cell["parameters"],
            "setting": setting_text(cell["parameters"]) + " (peeks)" * cell["peeks"],
            "mean": cell["mean"] * unit.scale,
            "low": cell["ci95"][0] * unit.scale,
            "high": cell["ci95"][1] * unit.scale,
            "result": with_margin(cell["mean"], cell["ci95"], unit.scale),
            "milliseconds": 1000 * cell["seconds_per_move"],
            "verdict": _VERDICTS[not cell["could_be_best"]],
            "unit": unit.shown,
        }
        for cell in cells
    )


def _by(cells: pd.DataFrame, **keys: str) -> pd.DataFrame:
    """With the given keys' values as columns of text, and all other keys in `rest`."""
    values = {column: [str(parameters[key]) for parameters in cells["parameters"]] for column, key in keys.items()}
    rest = [
        setting_text({k: v for k, v in parameters.items() if k not in keys.values()})
        for parameters in cells["parameters"]
    ]
    return cells.drop(columns="parameters").assign(rest=rest, **values)


def key_curves(cells: pd.DataFrame, key: str, unit: Unit) -> VegaChart:
    """The mean along one key, with a line for each setting of the others."""
    data = _by(cells, x=key)
    lines = list(dict.fromkeys(data["rest"]))
    scale = alt.Scale(range=PALETTE) if len(lines) <= len(PALETTE) else alt.Scale(scheme="viridis")
    base = alt.Chart(data).encode(
        x=alt.X("x:N", sort=list(dict.fromkeys(data["x"])), title=key, axis=alt.Axis(labelAngle=0)),
        color=alt.Color(
            "rest:N", sort=lines, title=None, scale=scale, legend=alt.Legend(labelLimit=300) if len(lines) > 1 else None
        ),
    )
    y = alt.Y("low:Q", title=f"Mean in {unit.shown}", scale=alt.Scale(zero=False))
    return alt.layer(
        base.mark_rule(strokeWidth=2).encode(y=y, y2="high:Q"),
        base.mark_line(point=True).encode(y="mean:Q", tooltip=_TOOLTIP),
    ).properties(width=WIDTH, height=340)


def heat_map(cells: pd.DataFrame, across: str, down: str, unit: Unit) -> VegaChart:
    """A panel for each setting of the other keys. Cells that could be the best are framed."""
    data = _by(cells, x=across, y=down)
    base = alt.Chart().encode(
        x=alt.X("x:N", sort=list(dict.fromkeys(data["x"])), title=across, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("y:N", sort=list(dict.fromkeys(data["y"])), title=down),
    )
    shade = alt.Color("mean:Q", title=unit.shown, scale=alt.Scale(range=["#f7fbff", "#5fa8d6"], zero=False))
    panel = alt.layer(
        base.mark_rect(stroke="white").encode(color=shade, tooltip=_TOOLTIP),
        base.mark_rect(fill=None, stroke=ORANGE, strokeWidth=3).transform_filter(alt.datum.verdict == _VERDICTS[0]),
        base.mark_text(fontSize=11, color="#111111").encode(text="result:N"),
        data=data,
    ).properties(width=alt.Step(80), height=alt.Step(38))
    columns = max(1, 10 // data["x"].nunique())
    chart: VegaChart = panel.facet(
        alt.Facet("rest:N", title=None, sort=list(dict.fromkeys(data["rest"]))), columns=columns
    )
    return chart


def cost_chart(cells: pd.DataFrame, unit: Unit) -> VegaChart:
    """Strength against time for a move."""
    base = alt.Chart(_by(cells[cells["milliseconds"] > 0])).encode(
        x=alt.X("milliseconds:Q", scale=alt.Scale(type="log"), title="Milliseconds a move", axis=alt.Axis(tickCount=5)),
        color=alt.Color("verdict:N", title=None, scale=alt.Scale(domain=_VERDICTS, range=[ORANGE, BLUE])),
        tooltip=_TOOLTIP,
    )
    y = alt.Y("low:Q", title=f"Mean in {unit.shown}", scale=alt.Scale(zero=False))
    bars, dots = base.mark_rule().encode(y=y, y2="high:Q"), base.mark_circle(size=60, opacity=1).encode(y="mean:Q")
    return alt.layer(bars, dots).properties(width=WIDTH, height=340)


def sweep_charts(rows: Sequence[Mapping[str, Any]], unit: Unit) -> dict[str, Chart]:
    cells, keys = sweep_frame(rows, unit), [key for key in rows[0]["parameters"] if key.isidentifier()]
    bars = (
        "Bars are 95% intervals. All cells play the same deals, so their differences are surer than the bars suggest."
    )
    frames = "With 95% margins. Framed cells could be the best, by paired differences and allowing for their number."
    maps = {f"{a}_by_{b}": captioned(heat_map(cells, a, b, unit), frames) for a, b in itertools.permutations(keys, 2)}
    curves = {f"by_{key}": captioned(key_curves(cells, key, unit), bars) for key in keys}
    return {"strength_by_time": captioned(cost_chart(cells, unit), bars), **curves, **maps}
