"""How the results of solves move with a game's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.specs import parse_spec
from .solve_findings import BOUND_IN_EXPLOITABILITIES, NO_GUARANTEE
from .style import BLUE, FIT_WIDTH, ORANGE, WIDTH, Chart, number_tooltips
from .wording import setting_text

_SOLVER = "cfr"
_UNSTATED_ALGORITHM = "dcfr"
"""A solver's spec leaves this variant out, since it is the default."""
_BOUND = "A blue bar beside a value is twice the exploitability each way, so the true value lies within it."
_SEEDS = "Figures are means, and orange bars are their 95% intervals across seeds."
_INTERVAL_OFFSET = 7
"""An interval across seeds is drawn this many pixels below the bound, so that neither hides the other."""


def is_solver(method: str) -> bool:
    """Tell whether this is the spec of the method that `solve` runs."""
    return method.partition("(")[0] == _SOLVER


def algorithm_of(method: str) -> str:
    """Name the variant of CFR in a solver's spec."""
    _, settings = parse_spec(method)
    return str(settings.get("algorithm", _UNSTATED_ALGORITHM))


def _figure_columns(figure: Mapping[str, Any], column: str, scale: float) -> dict[str, float]:
    """Lay out a figure in the unit that is shown, with its interval across seeds if it has one."""
    columns = {column: figure["value"] * scale}
    if figure["ci95"]:
        columns[f"{column}_ci95_low"] = figure["ci95"][0] * scale
        columns[f"{column}_ci95_high"] = figure["ci95"][1] * scale
    return columns


def _by_setting(table: pd.DataFrame, *figures: str) -> alt.Chart:
    """Begin a chart that has a row for each setting, and these figures in its tooltip."""
    chart: alt.Chart = alt.Chart(table, width=WIDTH, height=alt.Step(30)).encode(
        y=alt.Y("setting:N", sort=None, title=None, axis=alt.Axis(labelLimit=200)),
        tooltip=["setting:N", *number_tooltips(*figures)],
    )
    return chart


def _values_chart(settings: Sequence[Mapping[str, Any]], unit: Unit, *, has_value: bool) -> Chart:
    table = pd.DataFrame(
        {"setting": setting_text(setting["parameters"])}
        | _figure_columns(setting["figures"]["value"], "value", unit.scale)
        | {"exploitability": setting["figures"]["exploitability"]["value"] * unit.scale}
        for setting in settings
    )
    if has_value:
        bounds = BOUND_IN_EXPLOITABILITIES * table["exploitability"]
        table = table.assign(true_value_low=table["value"] - bounds, true_value_high=table["value"] + bounds)
    base = _by_setting(table, "value", "exploitability")
    title = ["The first player's value", f"in {unit.shown}"]
    x = alt.X("value:Q", title=title, scale=alt.Scale(zero=False, padding=12), axis=alt.Axis(tickCount=3))
    layers = [base.mark_circle(color=BLUE, size=70, opacity=1).encode(x=x)]
    if has_value:
        layers.append(base.mark_rule(color=BLUE).encode(x="true_value_low:Q", x2="true_value_high:Q"))
    caption = _BOUND if has_value else NO_GUARANTEE
    if "value_ci95_low" in table:
        layers.append(_interval(base, "value", _INTERVAL_OFFSET))
        caption += f" {_SEEDS}"
    return Chart(alt.layer(*layers, autosize=FIT_WIDTH), table.assign(unit=unit.shown), caption)


def _bets_chart(settings: Sequence[Mapping[str, Any]]) -> Chart:
    column = "bet_frequency_percent"
    table = pd.DataFrame(
        {"setting": setting_text(setting["parameters"])}
        | _figure_columns(setting["figures"]["bet_frequency"], column, scale=100)
        for setting in settings
    )
    base = _by_setting(table, column)
    x = alt.X(f"{column}:Q", title="Opens with a bet, in %", axis=alt.Axis(tickCount=4))
    layers = [base.mark_bar(color=BLUE, height=14).encode(x=x)]
    caption = "How often the first player opens with a bet."
    if f"{column}_ci95_low" in table:
        layers.append(_interval(base, column, offset=0))
        caption += f" {_SEEDS}"
    return Chart(alt.layer(*layers, autosize=FIT_WIDTH), table, caption)


def study_charts(settings: Sequence[Mapping[str, Any]], unit: Unit, *, has_value: bool) -> dict[str, Chart]:
    """Draw each setting's value, and how often it bets first. If the game `has_value`, its bounds are drawn too."""
    charts = {"study": _values_chart(settings, unit, has_value=has_value)}
    if "bet_frequency" in settings[0]["figures"]:
        charts["study_bets"] = _bets_chart(settings)
    return charts


def _interval(base: alt.Chart, name: str, offset: int) -> alt.Chart:
    """Draw the interval across seeds of the column with this name, so many pixels below its row."""
    rule = base.mark_rule(color=ORANGE, strokeWidth=3, yOffset=offset)
    bars: alt.Chart = rule.encode(x=f"{name}_ci95_low:Q", x2=f"{name}_ci95_high:Q")
    return bars
