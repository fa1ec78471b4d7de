"""The leaderboard and the cross-table, pooled over all runs."""

import pandas as pd
import streamlit as st

from ..charts.findings import cycle_sentence, tie_sentences, with_margin
from ..charts.standings import cross_table_chart, ratings_chart
from ..engine.game import Unit
from ..engine.ratings.standings import Ranking, Standing
from ..infra.leaderboard import Pool, list_pools, pooled_ranking
from ..infra.results import frame
from ..infra.workspace import Workspace
from .widgets import choose, nothing_yet, plain

FIRST_COMMAND = "sparring tournament unit_war broccoli carrot daikon eggplant ilama --deals 1000000"


def _pool_name(pool: Pool) -> str:
    game = pool.game.spec if pool.game.identity == pool.game_identity else f"{pool.game_identity} (older rules)"
    return f"{game} against {pool.against.removesuffix('#v1')}" if pool.against else game


def _chosen_ranking() -> tuple[Ranking, Unit] | None:
    workspace = Workspace.open()
    if pools := list_pools(workspace):
        pool = choose("Game", {_pool_name(pool): pool for pool in pools})
        ranking = pooled_ranking(workspace, pool)
        if ranking.standings:
            return ranking, pool.game.unit
    nothing_yet("finished tournament between different agents", FIRST_COMMAND)
    return None


def leaderboard() -> None:
    st.title("Leaderboard")
    if not (chosen := _chosen_ranking()):
        return
    ranking, unit = chosen
    groups = sorted({row.group for row in ranking.standings})
    if len(groups) > 1:
        st.warning("No chain of games links these groups, so they are not ranked against each other.")
    for group in groups:
        _group([row for row in ranking.standings if row.group == group], unit)
    _cycles(ranking)
    st.caption(
        "Every tournament of this game counts, and the same games count once. Ratings are the least-squares fit of the"
        " cross-table. The Nash weight is an agent's share of the mix that no entrant beats."
    )


def _group(rows: list[Standing], unit: Unit) -> None:
    best = rows[0]
    lead = "leads, though not significantly," if best.tied_with_next else "leads"
    rating = with_margin(best.rating, best.rating_ci95, unit.scale)
    st.markdown(f"**{plain(best.agent)}** {lead} with a rating of {rating} {unit.shown}.")
    st.altair_chart(ratings_chart(frame(rows), unit), width="stretch")
    table = [
        {
            "Rank": f"{row.rank}{'=' * row.tied_with_next}",
            "Agent": row.agent + " (peeks)" * row.peeks,
            f"Rating ({unit.shown})": with_margin(row.rating, row.rating_ci95, unit.scale),
            f"Mean ({unit.shown})": with_margin(row.mean, row.ci95, unit.scale),
            "Elo": with_margin(row.elo, row.elo_ci95) if row.elo is not None and row.elo_ci95 else None,
            "Nash weight": None if row.nash_weight is None else f"{row.nash_weight:.0%}",
            "Games": f"{row.games:,}",
            "Faults": f"{row.faults:,}",
        }
        for row in rows
    ]
    st.dataframe(pd.DataFrame(table).dropna(axis="columns", how="all"), hide_index=True)
    for sentence in tie_sentences(rows):
        st.caption(plain(f"= {sentence}"))


def cross_table() -> None:
    st.title("Cross-table")
    if not (chosen := _chosen_ranking()):
        return
    ranking, unit = chosen
    st.markdown(
        f"What each row's agent wins from each column's, in {unit.shown}, with 95% intervals."
        " A figure in brackets cannot be told from zero."
    )
    order = [row.agent for row in ranking.standings]
    st.altair_chart(cross_table_chart(frame(ranking.pairs), order, unit), width="content")
    _cycles(ranking)


def _cycles(ranking: Ranking) -> None:
    if ranking.cycles:
        lines = "".join(f"\n- {plain(cycle_sentence(cycle))}" for cycle in ranking.cycles)
        st.info(f"No single rating describes a cycle, and these are significant:\n{lines}")
