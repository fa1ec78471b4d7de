"""How solves converge."""

import itertools

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.specs import parse_spec
from .learning import FIGURES
from .panels import band_foot, line_colours, logarithmic_axis
from .solves import is_solver
from .style import NUMBER_FORMAT, PALETTE, WIDTH, VegaChart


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


def _label(line: str, method: str) -> str:
    """Add the variant of CFR to the name of a solver's line."""
    if not is_solver(method):
        return line
    settings = parse_spec(method)[1]
    label = f"{line}: {settings.get('algorithm', 'dcfr')}"
    return f"{label}, locked" if "locks" in settings else label
