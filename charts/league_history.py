"""The chart of a league's ratings, round by round."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..engine.game import Unit
from .style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, WIDTH, Chart, number_tooltips

_COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, RED]
_SHAPES = ["circle", "triangle-up"]
_LOOKS = list(itertools.product(_SHAPES, _COLOURS))
MOST_PICKED = len(_LOOKS)
"""No two entrants that are picked out look alike."""

_RATING_COLUMNS = ["rating", "rating_ci95_low", "rating_ci95_high"]
_HEIGHT = 440


def league_history_chart(history: Sequence[Mapping[str, Any]], unit: Unit, picked: Sequence[str] = ()) -> Chart:
    """Draw the rows of `league_history`. Unless some are `picked`, the leaders of the last round stand out."""
    rated = pd.DataFrame(history).dropna(subset="rating")
    table = rated[["round", "agent", "version"]].join(rated[_RATING_COLUMNS] * unit.scale).assign(unit=unit.shown)
    best_first = list(rated.sort_values(["round", "rank"], ascending=[False, True])["agent"].unique())
    named = [agent for agent in best_first if agent in picked] if picked else best_first[: len(_COLOURS)]
    caption = "Bars are 95% intervals. A rating is relative to that round's field."
    others = len(best_first) - len(named)
    if others == 1:
        caption += " The other one is grey."
    elif others:
        caption += f" The other {others} are grey."

    # A line is broken where its entrant missed a round.
    stretches = table["round"] - table.groupby("agent").cumcount()
    data = table.assign(stretch=stretches, is_named=table["agent"].isin(named))
    base = alt.Chart().encode(
        x=alt.X("round:O", title="Round", axis=alt.Axis(labelAngle=0)),
        y=alt.Y("rating:Q", title=f"Rating in {unit.shown}"),
        detail=["agent:N", "stretch:N"],
        tooltip=["agent:N", "version:Q", *number_tooltips(*_RATING_COLUMNS)],
    )
    grey = base.transform_filter("!datum.is_named")
    layers = [
        grey.mark_line(color=GREY, strokeWidth=1, opacity=0.35),
        grey.mark_circle(color=GREY, size=14, opacity=0.5),
        *_named_layers(base.transform_filter("datum.is_named"), named),
    ]
    return Chart(alt.layer(*layers, data=data).properties(width=WIDTH, height=_HEIGHT), table, caption)


def _named_layers(base: alt.Chart, named: list[str]) -> list[alt.Chart]:
    looks = _LOOKS[: len(named)]
    legend = alt.Legend(orient="top", columns=3, labelLimit=100, symbolOpacity=1)
    colours = alt.Scale(domain=named, range=[colour for _, colour in looks])
    shapes = alt.Scale(domain=named, range=[shape for shape, _ in looks])
    coloured = base.encode(color=alt.Color("agent:N", title=None, scale=colours, legend=legend))
    return [
        coloured.mark_point(filled=True, size=70, opacity=1).encode(
            shape=alt.Shape("agent:N", title=None, scale=shapes, legend=legend)
        ),
        coloured.mark_line(),
        coloured.mark_rule().encode(y="rating_ci95_low:Q", y2="rating_ci95_high:Q"),
    ]
