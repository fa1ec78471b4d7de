"""How solves converge, and how their results move with a game's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.specs import parse_spec
from .findings import setting_text
from .style import BLUE, NUMBER_FORMAT, PALETTE, WIDTH, Chart, captioned


def convergence_chart(curves: pd.DataFrame, unit: Unit) -> Chart:
    """Exploitability on log axes, a line for each saved agent, from rows of the curves table."""
    data = curves.pivot(index=["name", "method", "step"], columns="metric", values="value").reset_index()
    data = data[data["exploitability"] > 0].assign(run="@" + data["name"] + ": " + data["method"].map(_algorithm))
    log = alt.Scale(type="log")
    chart: alt.Chart = (
        alt.Chart(data[["run", "iterations", "exploitability"]].assign(unit=unit.shown), width=WIDTH, height=320)
        .mark_line(point=True)
        .encode(
            x=alt.X("iterations:Q", scale=log, title="Iterations", axis=alt.Axis(tickCount=6)),
            y=alt.Y(
                "exploitability:Q",
                scale=log,
                title=f"Exploitability in {unit.shown}",
                axis=alt.Axis(format="~e", tickCount=6),
            ),
            color=alt.Color("run:N", title=None, scale=alt.Scale(range=PALETTE), legend=alt.Legend(labelLimit=260)),
            tooltip=["run:N", "iterations:Q", alt.Tooltip("exploitability:Q", format=NUMBER_FORMAT)],
        )
    )
    return chart


def _algorithm(method: str) -> str:
    settings = parse_spec(method)[1]
    return f"{settings.get('algorithm', 'dcfr')}{', locked' * ('locks' in settings)}"


def study_chart(settings: Sequence[Mapping[str, Any]], unit: Unit) -> Chart:
    """The value, with the bound that exploitability puts on its error, and the opening bet frequency."""
    data = pd.DataFrame(
        {"setting": setting_text(setting["parameters"])} | {name: f["value"] for name, f in setting["figures"].items()}
        for setting in settings
    )
    data = data.assign(low=data["value"] - 2 * data["exploitability"], high=data["value"] + 2 * data["exploitability"])
    base = alt.Chart(data.assign(unit=unit.shown), width=300, height=alt.Step(30)).encode(
        tooltip=[
            "setting:N",
            alt.Tooltip("value:Q", format=NUMBER_FORMAT),
            alt.Tooltip("bet_frequency:Q", format=".1%"),
        ]
    )
    named = base.encode(y=alt.Y("setting:N", sort=None, title=None, axis=alt.Axis(labelLimit=320)))
    x = alt.X("value:Q", title=f"The first player's value in {unit.shown}", scale=alt.Scale(zero=False, padding=12))
    value = named.mark_circle(color=BLUE, size=70, opacity=1).encode(x=x) + named.mark_rule(color=BLUE).encode(
        x="low:Q", x2="high:Q"
    )
    frequency = base.mark_bar(color=BLUE, height=14).encode(
        y=alt.Y("setting:N", sort=None, axis=None),
        x=alt.X("bet_frequency:Q", title="Opens with a bet", axis=alt.Axis(format="%")),
    )
    chart = alt.hconcat(value, frequency) if "bet_frequency" in data else value.encode(tooltip=["setting:N", "value:Q"])
    return captioned(chart, "A bar is twice the exploitability each way, so the true value lies within it.")
