"""Charts of a ranking."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from ..engine.formatting import with_margin
from ..engine.game import Unit
from ..engine.ratings.standings import Ranking
from ..infra.results import frame
from .style import BLUE, NUMBER_FORMAT, PALETTE, RED, WIDTH, Chart, VegaChart, captioned, zero_line


def ratings_chart(standings: pd.DataFrame, ranked_by: str, unit: Unit) -> VegaChart:
    """Each rating with its 95% interval, best first."""
    figures = ["rating", "rating_ci95_low", "rating_ci95_high"]
    data = standings[["agent", "games"]].join(standings[figures] * unit.scale).assign(unit=unit.shown)
    base = alt.Chart(data).encode(
        y=alt.Y("agent:N", sort=list(data["agent"]), title=None, axis=alt.Axis(labelLimit=320)),
        tooltip=["agent:N", *(alt.Tooltip(f"{name}:Q", format=NUMBER_FORMAT) for name in figures), "games:Q"],
    )
    title = f"{ranked_by.capitalize()} in {unit.shown}, with its 95% interval"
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


def cross_table_chart(
    pairs: pd.DataFrame, order: Sequence[str], unit: Unit, links: Mapping[tuple[str, str], str]
) -> VegaChart:
    """What each row's agent wins from each column's. Cells whose interval holds zero are in brackets."""
    data = both_ways(pairs)
    data = data[data["a"].isin(order)].assign(unit=unit.shown)
    data[["mean", "ci95_low", "ci95_high"]] *= unit.scale
    clear = (data["ci95_low"] > 0) | (data["ci95_high"] < 0)
    figures = [with_margin(row.mean, (row.ci95_low, row.ci95_high)).split(" ", 1) for row in data.itertuples()]
    data["text"] = [mean if sure else f"({mean})" for (mean, _), sure in zip(figures, clear, strict=True)]
    data["margin"] = [margin for _, margin in figures]
    reach = float(data["mean"].abs().max()) or 1.0
    base = alt.Chart(data).encode(
        x=alt.X(
            "b:N",
            sort=list(order),
            title="against",
            axis=alt.Axis(orient="top", labelAngle=-30, labelLimit=200, labelOverlap=False, labelAlign="left"),
        ),
        y=alt.Y("a:N", sort=list(order), title=None, axis=alt.Axis(labelLimit=320, labelOverlap=False)),
        tooltip=["a:N", "b:N", alt.Tooltip("mean:Q", format=NUMBER_FORMAT), "margin:N", "games:Q"],
    )
    if links:
        data["link"] = [links.get(pair) for pair in zip(data["a"], data["b"], strict=True)]
        base = base.encode(href="link:N")
    scale = alt.Scale(domain=[-reach, 0, reach], range=[RED, "#f4f4f4", BLUE], interpolate="lab")
    cells: alt.Chart = base.mark_rect(stroke="white").encode(color=alt.Color("mean:Q", scale=scale, title=unit.shown))
    if len(order) > 16:  # too many for figures in the cells
        return cells.properties(width=alt.Step(18), height=alt.Step(18))
    ink = alt.when(alt.datum.mean > 0.7 * reach).then(alt.value("white")).otherwise(alt.value("#111111"))
    means = base.mark_text(dy=-7, fontSize=13).encode(text="text:N", color=ink)
    margins = base.mark_text(dy=9, fontSize=10).encode(text="margin:N", color=ink)
    return alt.layer(cells, means, margins).properties(width=alt.Step(88), height=alt.Step(48))


def ranking_charts(
    ranking: Ranking, unit: Unit, links: Mapping[tuple[str, str], str] | None = None
) -> dict[str, Chart]:
    """`links` lead from the cross-table's cells."""
    if not (order := [row.agent for row in ranking.standings]):
        return {}
    ratings = "Bars are 95% intervals over the deals. Ratings are the least-squares fit of the cross-table."
    cells = f"What the row wins from the column, in {unit.shown}, with its 95% margin. In brackets: it may be zero."
    if ranking.ranked_by == "return":
        ratings = "Bars are 95% intervals over the deals. The game is not zero-sum, so each agent's own return counts."
        cells = f"Half of what the row earns more than the column, in {unit.shown}. In brackets: it may be zero."
    return {
        "ratings": captioned(ratings_chart(frame(ranking.standings), ranking.ranked_by, unit), ratings),
        "cross_table": captioned(cross_table_chart(frame(ranking.pairs), order, unit, links or {}), cells),
    }


def history_chart(history: pd.DataFrame, unit: Unit) -> Chart:
    """Each entrant's rating in each round of a league."""
    figures = ["rating", "rating_ci95_low", "rating_ci95_high"]
    data = history[["round", "agent", "version"]].join(history[figures] * unit.scale).dropna().assign(unit=unit.shown)
    colours = alt.Scale(range=PALETTE) if data["agent"].nunique() <= len(PALETTE) else alt.Scale(scheme="tableau20")
    base = alt.Chart(data).encode(
        x=alt.X("round:O", title="Round", axis=alt.Axis(labelAngle=0)),
        color=alt.Color("agent:N", title=None, scale=colours),
        tooltip=["agent:N", "version:Q", alt.Tooltip("rating:Q", format=NUMBER_FORMAT)],
    )
    bars = base.mark_rule().encode(
        y=alt.Y("rating_ci95_low:Q", title=f"Rating in {unit.shown}"), y2="rating_ci95_high:Q"
    )
    chart = alt.layer(bars, base.mark_line(point=True).encode(y="rating:Q")).properties(width=WIDTH, height=320)
    return captioned(chart, "Bars are 95% intervals. A rating is relative to that round's field.")
