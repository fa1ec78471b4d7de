"""A knockout's bracket, from its first round on the left to its winner on the right."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import pandas as pd

from ..engine.game import Unit
from ..engine.ratings.standings import Ranking, Tie
from .cells import return_cell, table_of
from .findings import bracket_table, round_name
from .style import BLUE, GREY, Chart, hidden_axis

_COLUMN_WIDTH = 150
_ROW_HEIGHT = 30
_LEAST_HEIGHT = 120


def bracket_chart(ranking: Ranking, unit: Unit) -> Chart:
    """Draw a knockout. Each entrant is a line in each round that it reached, with the winners in bold."""
    rounds = ranking.bracket[-1].round
    lines = pd.DataFrame(_lines(ranking.bracket, unit))
    height = max(_LEAST_HEIGHT, _ROW_HEIGHT * 2**rounds)
    x = alt.X("column:Q", **hidden_axis(0, rounds + 1))
    y = alt.Y("row:Q", **hidden_axis(2**rounds, 0))
    base = alt.Chart(lines).encode(x=x, y=y)
    text: dict[str, Any] = {"align": "left", "dx": 6, "limit": _COLUMN_WIDTH - 12}
    titles = [round_name(number, rounds) for number in range(1, rounds + 1)]
    heads = pd.DataFrame({"column": range(rounds + 1), "row": 0, "title": [*titles, "Winner"]})
    layers = [
        base.mark_rule(color=GREY).encode(x2="end:Q"),
        base.mark_rule(color=GREY).encode(x=alt.X("end:Q", axis=None), y2="joins:Q"),
        base.mark_text(dy=-8, fontSize=13, color=BLUE, fontWeight="bold", **text).encode(text="winner:N"),
        base.mark_text(dy=-8, fontSize=13, color=GREY, **text).encode(text="loser:N"),
        base.mark_text(dy=9, fontSize=11, color=GREY, **text).encode(text="result:N"),
        alt.Chart(heads).mark_text(dy=-18, fontSize=13, color=GREY, **text).encode(x=x, y=y, text="title:N"),
    ]
    vega = alt.layer(*layers).properties(width=_COLUMN_WIDTH * (rounds + 1), height=height, view={"stroke": None})
    caption = f"Under a name is the lead by which it got there, in {unit.shown} with its 95% margin."
    return Chart(vega, table_of(bracket_table(ranking, unit)), caption)


def _lines(bracket: list[Tie], unit: Unit) -> Iterator[dict[str, Any]]:
    """Lay out a line for each entrant in each round that it reached. A tie's two lines join at the winner's next."""
    rows: dict[str | None, float] = {}
    results: dict[str | None, str] = {}
    for number, tie in enumerate(bracket):
        if tie.round == 1:
            rows |= {tie.a: 2 * number + 0.5, tie.b: 2 * number + 1.5}
        joins = (rows[tie.a] + rows[tie.b]) / 2
        for name, seed in ((tie.a, tie.a_seed), (tie.b, tie.b_seed)):
            label = "bye" if name is None else f"({seed}) {name}"
            line = _line(tie.round - 1, rows[name], label, results.get(name, ""), has_won=name == tie.winner)
            yield line | {"joins": joins}
        rows[tie.winner] = joins
        results[tie.winner] = _result(tie, unit)
    final = bracket[-1]
    yield _line(final.round, rows[final.winner], final.winner, results[final.winner], has_won=True)


def _line(column: int, row: float, label: str, result: str, *, has_won: bool) -> dict[str, Any]:
    names = {"winner": label, "loser": ""} if has_won else {"winner": "", "loser": label}
    return {"column": column, "end": column + 1, "row": row, "joins": row, "result": result, **names}


def _result(tie: Tie, unit: Unit) -> str:
    """Write the lead by which a tie was won. A bye has none."""
    if tie.mean is None or tie.ci95 is None:
        return ""
    if tie.winner == tie.b:
        return str(return_cell(-tie.mean, (-tie.ci95[1], -tie.ci95[0]), unit))
    lead = return_cell(tie.mean, tie.ci95, unit)
    return str(lead) if tie.decided else f"{lead}, by seed"
