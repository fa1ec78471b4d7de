"""The first page: what is here, who leads, and what needs attention."""

import pandas as pd
import streamlit as st

from ..charts.findings import counted, lead_words, leaders_caveat
from ..engine.formatting import with_margin
from ..infra.library import latest_checkpoints
from ..infra.runs import list_runs
from ..infra.workspace import Workspace
from .ranking_pages import pools, ranking_of
from .runs_page import show_troubles
from .url_state import link
from .widgets import heading, nothing_yet, plain, show_table

_GAMES = 6


def _leaders() -> None:
    names = list(pools())[:_GAMES]
    for first in range(0, len(names), 3):
        for column, name in zip(st.columns(3), names[first : first + 3], strict=False):
            ranking, unit = ranking_of(pools()[name])
            best = ranking.standings[0]
            with column.container(border=True, height="stretch"):
                st.caption(plain(name))
                st.markdown(f"#### {plain(best.agent)}", anchors=False)
                leads, reservation = lead_words(ranking.standings)
                rating = with_margin(best.rating, best.rating_ci95, unit.scale)
                st.markdown(
                    f"{leads} a field of {len(ranking.standings)}{reservation} with **{rating}** "
                    + plain(f"{unit.shown}{leaders_caveat(ranking.standings)}.")
                )
                st.markdown(
                    f"[Leaderboard]({link('leaderboard', game=name)}) · "
                    f"[Head-to-head]({link('head-to-head', game=name)})"
                )


def overview() -> None:
    finding, workspace = heading("Sparring"), Workspace.open()
    records, latest = list_runs(workspace), latest_checkpoints(workspace)
    show_troubles(workspace, records)
    if not records:
        finding("Train, solve and rank game-playing agents, with an error bar on every figure.")
        nothing_yet("runs", "sparring demo")
        st.markdown("Meanwhile you can [play](play) against the agents that come with Sparring.")
        return
    running = sum(record.status == "running" for record in records)
    stored = f"{counted(len(records), 'run')} and {counted(len(latest), 'saved agent')}"
    finding(f"So far {stored}; {running or 'none'} running.")
    _leaders()
    if latest:
        st.header("Saved agents")
        rows = [(f"@{last.name}", last.game, last.method, last.step, round(last.seconds)) for last in latest]
        show_table(
            "saved_agents",
            pd.DataFrame(rows, columns=["Agent", "Game", "Method", "Checkpoints", "Seconds"]).to_dict("records"),
        )
