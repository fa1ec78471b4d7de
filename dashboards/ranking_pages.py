"""The leaderboard and the cross-table, pooled over all tournaments."""

import itertools

import streamlit as st

from ..charts.headlines import groups_of, leader_sentence
from ..charts.standings import cross_table_chart, ratings_chart
from ..infra.leaderboard import Pool
from ..infra.workspace import Workspace
from .controls import choose, choose_many
from .data import ask, drawn, remembered
from .figures import Charts
from .rankings import CrossTable, pools, ranking_of, show_caveats, show_standings
from .stored_games import runs_with_games
from .url_state import link
from .widgets import FIRST_COMMAND, heading, nothing_yet, show_chart

_LAST_POOL = "last pool"
_MOST_WITH_FIGURES = 9
"""With more entrants, a chart that has figures in its cells is wider than the page, so they go into a table."""
_SHARED_TABLES = """
    SELECT run_id, table_id, list(identity) AS identities FROM seats JOIN runs USING (run_id)
    SEMI JOIN games USING (run_id, table_id) WHERE seats.game = ? AND pool = ? GROUP BY ALL ORDER BY max(started)
"""


def _ratings(workspace: Workspace, pool: Pool) -> Charts:
    """Draw each group's ratings."""
    ranking, unit = ranking_of(pool)
    groups = groups_of(ranking.standings)
    names = [f"ratings_{number}" for number in range(1, len(groups) + 1)] if len(groups) > 1 else ["ratings"]
    charts = [ratings_chart(ranking.model_copy(update={"standings": rows}), unit) for rows in groups]
    return dict(zip(names, charts, strict=True))


def _cross_table_charts(workspace: Workspace, pool: Pool) -> Charts:
    """Draw the cross-table. Each cell links to the latest table at which the two met and games were kept."""
    ranking, unit = ranking_of(pool)
    labels = {row.identity: row.agent for row in ranking.standings}
    if pool.against:
        labels[pool.against] = ranking.pairs[0].b
    tables = ask(_SHARED_TABLES, *pool)
    links = {
        (labels[a], labels[b]): link("watch", run=table.run_id, table=table.table_id)
        for table in tables[tables["run_id"].isin(runs_with_games()["run_id"])].itertuples()
        for a, b in itertools.permutations([identity for identity in table.identities if identity in labels], 2)
    }
    return {"cross_table": cross_table_chart(ranking, unit, links, _MOST_WITH_FIGURES)}


@remembered
def _cross_table(pool: Pool, picked: tuple[str, ...]) -> CrossTable:
    return CrossTable(*ranking_of(pool), picked)


def _chosen_pool() -> Pool | None:
    """Ask for a game. Both pages start from the one that was last chosen on either."""
    if not pools():
        nothing_yet("finished tournament between different agents", FIRST_COMMAND)
        return None
    name = choose("Game", list(pools()), st.session_state.get(_LAST_POOL), resets=("entrants",))
    st.session_state[_LAST_POOL] = name
    return pools()[name]


def leaderboard() -> None:
    """Draw the Leaderboard page."""
    finding = heading("Leaderboard")
    pool = _chosen_pool()
    if not pool:
        return
    ranking, unit = ranking_of(pool)
    finding(leader_sentence(ranking, unit))
    groups = groups_of(ranking.standings)
    for number, (rows, chart) in enumerate(zip(groups, drawn(_ratings, pool).values(), strict=True), start=1):
        if len(groups) > 1:
            st.header(f"Group {number}", anchor=False)
        show_chart(chart, "stretch")
        show_standings(rows, ranking, unit, chart.name.replace("ratings", "standings"))
    show_caveats(ranking)
    st.caption("Every tournament of this game counts, and the same games count once.")


def head_to_head() -> None:
    """Draw the Head-to-head page."""
    finding = heading("Head-to-head")
    pool = _chosen_pool()
    if not pool:
        return
    ranking, unit = ranking_of(pool)
    decided = sum(pair.is_decided for pair in ranking.pairs)
    count = f"Pairs decided: {decided:,} of the {len(ranking.pairs):,} that have met."
    finding(f"{leader_sentence(ranking, unit)} {count}")
    show_chart(drawn(_cross_table_charts, pool)["cross_table"])
    st.caption("Click a cell to watch a game between the two, if one was kept.")
    if len(ranking.standings) > _MOST_WITH_FIGURES:
        picked = choose_many("Entrants", [row.agent for row in ranking.standings], placeholder="Everyone")
        _cross_table(pool, tuple(picked)).show()
    show_caveats(ranking)
