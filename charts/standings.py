"""Charts of a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.ratings.standings import Pair, Ranking, Standing
from .bracket import bracket_chart
from .cells import Table, return_cell
from .estimator_text import estimator_headline
from .findings import method_sentences, standings_table
from .headlines import groups_of, seen_by, shown_name
from .style import BLUE, INK, RED, WIDTH, Chart, VegaChart, number_tooltips, zero_line

_RATING_COLUMNS = ["rating", "rating_ci95_low", "rating_ci95_high"]
_MOST_WITH_FIGURES = 16
_LEAST_FIGURE_WIDTH = 73
_MOST_FIGURE_WIDTH = 88
_FIGURE_HEIGHT = 48
_MOST_IN_TALL_ROWS = 12
_TALL_ROW = 40
_LOW_ROW = 22
_NAME_WIDTH = 200
_MAP_WIDTH = 660
_SMALLEST_CELL = 14
_DARK_SHARE = 0.7
"""A cell with more than this share of the widest margin is too dark for black text."""

Links = Mapping[tuple[str, str], str]
"""These are the addresses that the cells of a cross-table lead to, by the agents of their row and column."""


def ratings_chart(ranking: Ranking, unit: Unit) -> Chart:
    """Draw each rating with its 95% interval, best first. Groups that no games link get a plot each."""
    table = pd.DataFrame(_rating_row(row, unit) for row in ranking.standings)
    title = f"Rating in {unit.shown}"
    caption = "Bars are 95% intervals over the deals. Ratings are the least-squares fit of the cross-table."
    if ranking.ranked_by == "return":
        title = f"Return in {unit.shown}"
        caption = "Bars are 95% intervals over the deals. The game is not zero-sum, so each agent's own return counts."
    elif ranking.ranked_by != "rating":
        caption += f" The order is by {ranking.ranked_by}."
    caption = " ".join([caption, *estimator_headline(ranking)])
    summary = partial(printed_standings, ranking, unit)
    if len(groups_of(ranking.standings)) == 1:
        return Chart(_ratings_plot(table, title), table.drop(columns="group"), caption, summary=summary)
    plots = [_ratings_plot(rows, title).properties(title=f"Group {group}") for group, rows in table.groupby("group")]
    caption += " Those of different groups cannot be compared."
    return Chart(alt.vconcat(*plots), table, caption, summary=summary)


def printed_standings(ranking: Ranking, unit: Unit) -> Table:
    """Make the table of the standings, with a caption that lets it stand alone."""
    sentences = ["Standings, with 95% margins over the deals.", *method_sentences(ranking)]
    rows = standings_table(ranking.standings, ranking, unit)
    if any(row.tied_with_next for row in ranking.standings):
        sentences.append("A row marked = cannot be told from the next.")
    if any(row.nash_weight is not None for row in ranking.standings):
        sentences.append("Nash is the agent's share of the mix that no entrant beats.")
    if len(groups_of(ranking.standings)) > 1:
        sentences.append("Agents of different groups cannot be compared.")
        rows = [{"Group": str(own.group + 1)} | row for own, row in zip(ranking.standings, rows, strict=True)]
    return Table(rows, " ".join(sentences))


def printed_cross_table(ranking: Ranking, unit: Unit) -> Table:
    """Make the cross-table as a table to print. Its corner has no header, since an agent may have any name."""
    pairs = both_ways(ranking)
    opponents = dict.fromkeys([*(row.agent for row in ranking.standings), *(pair.b for pair in pairs)], "")
    rows = {row.agent: {"": row.agent} | opponents for row in ranking.standings}
    for pair in pairs:
        rows[pair.a][pair.b] = pair_text(pair, unit)
    return Table(list(rows.values()), cross_table_caption(unit))


def _rating_row(row: Standing, unit: Unit) -> dict[str, object]:
    figures = [figure * unit.scale for figure in (row.rating, *row.rating_ci95)]
    ratings = dict(zip(_RATING_COLUMNS, figures, strict=True))
    return {"agent": shown_name(row), "games": row.games, **ratings, "unit": unit.shown, "group": row.group + 1}


def _ratings_plot(table: pd.DataFrame, title: str) -> VegaChart:
    return interval_plot(table, "agent", "rating", title)


def interval_plot(table: pd.DataFrame, label: str, figure: str, title: str) -> VegaChart:
    """Draw a row for each label, with a dot for its figure and a bar for that figure's interval."""
    low = f"{figure}_ci95_low:Q"
    high = f"{figure}_ci95_high:Q"
    numbers = number_tooltips(figure, f"{figure}_ci95_low", f"{figure}_ci95_high")
    names = alt.Axis(labelLimit=_NAME_WIDTH, labelOverlap=False)
    base = alt.Chart(table).encode(
        y=alt.Y(f"{label}:N", sort=list(table[label]), title=None, axis=names),
        tooltip=[f"{label}:N", *numbers, "games:Q"],
    )
    ends = [base.mark_tick(color=BLUE, size=12, thickness=1.5).encode(x=end) for end in (low, high)]
    bars = base.mark_rule(color=BLUE, strokeWidth=2).encode(x=alt.X(low, title=title), x2=high)
    dots = base.mark_circle(color=BLUE, size=60, opacity=1).encode(x=f"{figure}:Q")
    row_height = _TALL_ROW if len(table) <= _MOST_IN_TALL_ROWS else _LOW_ROW
    return alt.layer(bars, *ends, dots, zero_line("x")).properties(width=WIDTH, height=alt.Step(row_height))


def both_ways(ranking: Ranking) -> list[Pair]:
    """List each pair from the side of each of its agents that has a row, in the order of the standings."""
    places = {row.agent: place for place, row in enumerate(ranking.standings)}
    pairs = [seen_by(agent, pair) for pair in ranking.pairs for agent in (pair.a, pair.b) if agent in places]
    return sorted(pairs, key=lambda pair: (places[pair.a], places.get(pair.b, len(places))))


def pairs_table(pairs: Sequence[Pair], unit: Unit) -> pd.DataFrame:
    """Lay pairs out for a spreadsheet, in the shown unit."""
    rows = [
        (pair.a, pair.b, *(figure * unit.scale for figure in (pair.mean, *pair.ci95)), pair.games, unit.shown)
        for pair in pairs
    ]
    return pd.DataFrame(rows, columns=["a", "b", "mean", "ci95_low", "ci95_high", "games", "unit"])


def pair_text(pair: Pair, unit: Unit) -> str:
    """Write a cell of the cross-table. Its mean is in brackets if it may be zero."""
    cell = return_cell(pair.mean, pair.ci95, unit)
    mean, _, margin = cell.partition(" ")
    return str(cell) if pair.is_decided else f"({mean}) {margin}"


def cross_table_caption(unit: Unit) -> str:
    return (
        f"The row's lead over the column, in {unit.shown}, with its 95% margin: half the gap between their returns,"
        " which in a zero-sum game for two is what the row wins. In brackets: it may be zero."
    )


def cross_table_chart(ranking: Ranking, unit: Unit, links: Links, most_with_figures: int = _MOST_WITH_FIGURES) -> Chart:
    """Draw each row's lead over each column. `links` lead from the cells. A large field's cells are only coloured."""
    order = [row.agent for row in ranking.standings]
    caption = cross_table_caption(unit)
    has_figures = len(order) <= most_with_figures
    if not has_figures:
        caption = f"The row's lead over the column, in {unit.shown}. A cell is grey if that may be zero."
    caption = " ".join([caption, *estimator_headline(ranking)])
    chart = pairs_chart(both_ways(ranking), order, unit, caption, links, has_figures=has_figures)
    return replace(chart, summary=partial(printed_cross_table, ranking, unit))


def pairs_chart(
    pairs: Sequence[Pair],
    order: list[str],
    unit: Unit,
    caption: str,
    links: Links | None = None,
    *,
    has_figures: bool = True,
) -> Chart:
    """Draw a cell for each pair, in the row of its `a` and the column of its `b`."""
    table = pairs_table(pairs, unit)
    texts = [pair_text(pair, unit).split(" ", 1) for pair in pairs]
    data = table.assign(
        text=[mean for mean, _ in texts],
        margin=[margin for _, margin in texts],
        link=[(links or {}).get((pair.a, pair.b)) for pair in pairs],
        shade=table["mean"].where([pair.is_decided for pair in pairs], 0.0),
    )
    return Chart(_cross_table(data, order, unit, has_links=bool(links), has_figures=has_figures), table, caption)


def _cross_table(data: pd.DataFrame, order: list[str], unit: Unit, *, has_links: bool, has_figures: bool) -> VegaChart:
    """Draw the cells that `pairs_chart` lays out, in shades from red for a loss to blue for a win."""
    above = alt.Axis(
        orient="top", labelAngle=-30 if has_figures else -90, labelLimit=160, labelOverlap=False, labelAlign="left"
    )
    base = alt.Chart(data).encode(
        x=alt.X("b:N", sort=order, title="against", axis=above),
        y=alt.Y("a:N", sort=order, title=None, axis=alt.Axis(labelLimit=_NAME_WIDTH, labelOverlap=False)),
        tooltip=["a:N", "b:N", alt.Tooltip("text:N", title=unit.shown), "margin:N", "games:Q"],
    )
    if has_links:
        base = base.encode(href="link:N")
    reach = float(data["mean"].abs().max()) or 1.0
    scale = alt.Scale(domain=[-reach, 0, reach], range=[RED, "#f4f4f4", BLUE], interpolate="lab")
    key = alt.Legend(orient="top", type="symbol", symbolType="square", symbolStrokeWidth=0, symbolSize=200)
    shade = alt.Color("shade:Q", scale=scale, title=unit.shown, legend=None if has_figures else key)
    cells: alt.Chart = base.mark_rect(stroke="white").encode(color=shade)
    if not has_figures:
        side = alt.Step(min(_TALL_ROW, max(_SMALLEST_CELL, _MAP_WIDTH // len(order))))
        return cells.properties(width=side, height=side)
    ink = alt.when(alt.datum.shade > _DARK_SHARE * reach).then(alt.value("white")).otherwise(alt.value(INK))
    means = base.mark_text(dy=-7, fontSize=13).encode(text="text:N", color=ink)
    margins = base.mark_text(dy=9, fontSize=11).encode(text="margin:N", color=ink)
    width = min(_MOST_FIGURE_WIDTH, max(_LEAST_FIGURE_WIDTH, _MAP_WIDTH // len(order)))
    return alt.layer(cells, means, margins).properties(width=alt.Step(width), height=alt.Step(_FIGURE_HEIGHT))


def ranking_charts(ranking: Ranking, unit: Unit) -> dict[str, Chart]:
    """Draw every chart of a ranking, under names that can be those of files."""
    if not ranking.standings:
        return {}
    charts = {"ratings": ratings_chart(ranking, unit), "cross_table": cross_table_chart(ranking, unit, links={})}
    if ranking.bracket:
        return {"bracket": bracket_chart(ranking, unit)} | charts
    return charts
