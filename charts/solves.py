"""How solves converge, and how their results move with a game's parameters."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.learning.metrics import RETURN
from ..engine.game import Unit
from ..engine.specs import parse_spec
from .axes import SAMPLES
from .findings import setting_text
from .learning import FIGURES
from .panels import band_foot, line_colours, logarithmic_axis
from .style import BLUE, NUMBER_FORMAT, ORANGE, PALETTE, WIDTH, Chart, VegaChart, captioned

_SOLVER = "cfr"
_BOUND = "A blue bar beside a value is twice the exploitability each way, so the true value lies within it."
_SEEDS = "Figures are means, and orange bars are their 95% intervals across seeds."
_INTERVAL_OFFSET = 7
"""An interval across seeds is drawn this many pixels below the bound, so that neither hides the other."""


def convergence_chart(lines: pd.DataFrame, unit: Unit) -> VegaChart:
    """Draw exploitability against iterations on logarithmic axes, from rows of `lines_with_bands`."""
    shown = lines[lines["value"] > 0]
    figures = shown[FIGURES] * unit.scale
    data = pd.DataFrame(
        {
            "run": list(map(_label, shown["line"], shown["method"])),
            "iterations": shown["iterations"],
            "exploitability": figures["value"],
            "unit": unit.shown,
            "ci95_low": figures["ci95_low"],
            "ci95_high": figures["ci95_high"],
        }
    )
    colours = dict(zip(sorted(set(data["run"])), itertools.cycle(PALETTE)))
    base = alt.Chart().encode(
        x=alt.X("iterations:Q", scale=alt.Scale(type="log"), title="Iterations", axis=alt.Axis(tickCount=6)),
        color=line_colours("run", data["run"], colours),
    )
    title = f"Exploitability in {unit.shown}"
    band = (
        base.transform_filter("isValid(datum.ci95_low)")
        .transform_calculate(low=f"max(datum.ci95_low, {band_foot(data['exploitability'])!r})")
        .mark_area(opacity=0.25)
        .encode(y=logarithmic_axis("low", title), y2="ci95_high:Q")
    )
    line = base.mark_line(point=True).encode(
        y=logarithmic_axis("exploitability", title),
        tooltip=["run:N", "iterations:Q", alt.Tooltip("exploitability:Q", format=NUMBER_FORMAT)],
    )
    layers = [band, line] if data["ci95_low"].notna().any() else [line]
    return alt.layer(*layers, data=data).properties(width=WIDTH, height=320)


def is_solver(method: str) -> bool:
    """Tell whether this is the spec of the method that `solve` runs."""
    return method.partition("(")[0] == _SOLVER


def _label(line: str, method: str) -> str:
    """Add the variant of CFR to the name of a solver's line."""
    if not is_solver(method):
        return line
    settings = parse_spec(method)[1]
    label = f"{line}: {settings.get('algorithm', 'dcfr')}"
    return f"{label}, locked" if "locks" in settings else label


def _study_row(setting: Mapping[str, Any], unit: Unit) -> dict[str, Any]:
    """Flatten a setting's figures, and put their intervals across seeds in the last columns."""
    values = {}
    intervals = {}
    for name, figure in setting["figures"].items():
        if name == SAMPLES.column:
            continue
        scale = unit.scale if figure["unit"] == RETURN else 1.0
        values[name] = figure["value"] * scale
        if figure["ci95"]:
            intervals[f"{name}_ci95_low"] = figure["ci95"][0] * scale
            intervals[f"{name}_ci95_high"] = figure["ci95"][1] * scale
    bound = 2 * values["exploitability"]
    bounds = {"low": values["value"] - bound, "high": values["value"] + bound, "unit": unit.shown}
    return {"setting": setting_text(setting["parameters"])} | values | bounds | intervals


def study_chart(settings: Sequence[Mapping[str, Any]], unit: Unit) -> Chart:
    """Draw each setting's value, with the bound that exploitability puts on its error, and how often it bets first."""
    data = pd.DataFrame(_study_row(setting, unit) for setting in settings)
    has_seeds = "value_ci95_low" in data
    tooltip = [alt.Tooltip("setting:N"), alt.Tooltip("value:Q", format=NUMBER_FORMAT)]
    if "bet_frequency" in data:
        tooltip.append(alt.Tooltip("bet_frequency:Q", format=".1%"))
    base = alt.Chart(data, width=300, height=alt.Step(30)).encode(tooltip=tooltip)

    named = base.encode(y=alt.Y("setting:N", sort=None, title=None, axis=alt.Axis(labelLimit=320)))
    x = alt.X("value:Q", title=f"The first player's value in {unit.shown}", scale=alt.Scale(zero=False, padding=12))
    value = named.mark_circle(color=BLUE, size=70, opacity=1).encode(x=x)
    value += named.mark_rule(color=BLUE).encode(x="low:Q", x2="high:Q")
    if has_seeds:
        value += _interval(named, "value", _INTERVAL_OFFSET)
    caption = f"{_BOUND} {_SEEDS}" if has_seeds else _BOUND
    if "bet_frequency" not in data:
        return captioned(value, caption)

    unnamed = base.encode(y=alt.Y("setting:N", sort=None, axis=None))
    frequency = unnamed.mark_bar(color=BLUE, height=14).encode(
        x=alt.X("bet_frequency:Q", title="Opens with a bet", axis=alt.Axis(format="%"))
    )
    if has_seeds:
        frequency += _interval(unnamed, "bet_frequency", 0)
    return captioned(alt.hconcat(value, frequency), caption)


def _interval(base: alt.Chart, name: str, offset: int) -> alt.Chart:
    rule = base.mark_rule(color=ORANGE, strokeWidth=3, yOffset=offset)
    bars: alt.Chart = rule.encode(x=f"{name}_ci95_low:Q", x2=f"{name}_ci95_high:Q")
    return bars
