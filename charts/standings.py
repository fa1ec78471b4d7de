"""Charts of a ranking."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.ratings.standings import Ranking
from ..infra.results import frame
from .findings import with_margin
from .style import BLUE, RED, WIDTH, Chart, zero_line


def ratings_chart(standings: pd.DataFrame, unit: Unit) -> Chart:
    """Each rating with its 95% interval, best first."""
    figures = ["rating", "rating_ci95_low", "rating_ci95_high"]
    data = standings[["agent", "games"]].join(standings[figures] * unit.scale)
    base = alt.Chart(data).encode(
        y=alt.Y("agent:N", sort=list(data["agent"]), title=None, axis=alt.Axis(labelLimit=320)),
        tooltip=["agent:N", *(alt.Tooltip(f"{name}:Q", format=".4~g") for name in figures), "games:Q"],
    )
    title = f"Rating in {unit.shown}, with its 95% interval"
    ends = [base.mark_tick(color=BLUE, size=12, thickness=1.5).encode(x=f"{end}:Q") for end in figures[1:]]
    bars = base.mark_rule(color=BLUE, strokeWidth=2).encode(x=alt.X("rating_ci95_low:Q", title=title), x2=figures[2])
    dots = base.mark_circle(color=BLUE, size=60, opacity=1).encode(x="rating:Q")
    return alt.layer(bars, *ends, dots, zero_line("x")).properties(width=WIDTH, height=alt.Step(40))


def both_ways(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair from both sides."""
    pairs = pairs[["a", "b", "mean", "ci95_low", "ci95_high", "games"]]
    turned = pairs.assign(
        a=pairs["b"], b=pairs["a"], mean=0 - pairs["mean"], ci95_low=-pairs["ci95_high"], ci95_high=-pairs["ci95_low"]
    )
    return pd.concat([pairs, turned], ignore_index=True)


def cross_table_chart(pairs: pd.DataFrame, order: Sequence[str], unit: Unit) -> Chart:
    """What each row's agent wins from each column's. Cells whose interval holds zero are in brackets."""
    data = both_ways(pairs)
    data = data[data["a"].isin(order)].copy()
    data[["mean", "ci95_low", "ci95_high"]] *= unit.scale
    clear = (data["ci95_low"] > 0) | (data["ci95_high"] < 0)
    figures = [with_margin(row.mean, (row.ci95_low, row.ci95_high)).split(" ", 1) for row in data.itertuples()]
    data["text"] = [mean if sure else f"({mean})" for (mean, _), sure in zip(figures, clear, strict=True)]
    data["margin"] = [margin for _, margin in figures]
    reach = float(data["mean"].abs().max()) or 1.0
    base = alt.Chart(data).encode(
        x=alt.X("b:N", sort=list(order), title="against", axis=alt.Axis(orient="top", labelAngle=-30, labelLimit=200)),
        y=alt.Y("a:N", sort=list(order), title=None, axis=alt.Axis(labelLimit=320)),
        tooltip=["a:N", "b:N", alt.Tooltip("mean:Q", format=".4~g"), "margin:N", "games:Q"],
    )
    scale = alt.Scale(domain=[-reach, 0, reach], range=[RED, "#f4f4f4", BLUE], interpolate="lab")
    cells: alt.Chart = base.mark_rect(stroke="white").encode(color=alt.Color("mean:Q", scale=scale, title=unit.shown))
    if len(order) > 16:  # too many for figures in the cells
        return cells.properties(width=alt.Step(18), height=alt.Step(18))
    ink = alt.when(alt.datum.mean > 0.7 * reach).then(alt.value("white")).otherwise(alt.value("#111111"))
    means = base.mark_text(dy=-7, fontSize=13).encode(text="text:N", color=ink)
    margins = base.mark_text(dy=9, fontSize=10).encode(text="margin:N", color=ink)
    return alt.layer(cells, means, margins).properties(width=alt.Step(88), height=alt.Step(48))


def ranking_charts(ranking: Ranking, unit: Unit) -> dict[str, Chart]:
    if not (order := [row.agent for row in ranking.standings]):
        return {}
    return {
        "ratings": ratings_chart(frame(ranking.standings), unit),
        "cross_table": cross_table_chart(frame(ranking.pairs), order, unit),
    }
