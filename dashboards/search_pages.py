"""Sweeps, and a look at a search."""

import streamlit as st

from ..agents.registry import make_agent
from ..agents.search.agents import Ismcts
from ..agents.search.inspection import search_tree, tree_dot
from ..charts.findings import sweep_sentence
from ..charts.search_tree import search_tree_chart
from ..charts.sweeps import cost_chart, heat_map, key_curves, sweep_frame
from ..engine.game import Game, State
from ..engine.games.registry import game_of
from ..flows.jobs.sweep import SweepReport
from ..infra.results import frame, query
from ..infra.runs import Run, list_runs
from ..infra.stored_games import replayed, stored_games
from ..infra.workspace import Workspace
from .widgets import choose, nothing_yet, plain

_SWEEP_COMMAND = "sparring sweep schafkopf ismcts --grid simulations=30,300 --grid c=2,20,200 --deals 500"


def sweeps() -> None:
    st.title("Sweeps")
    workspace = Workspace.open()
    runs = [run for run in list_runs(workspace) if (run.kind, run.status) == ("sweep", "completed")]
    if not runs:
        return nothing_yet("finished sweep", _SWEEP_COMMAND)
    run_id = choose("Sweep", {f"{run.run_id}: {run.title}": run.run_id for run in runs})
    report = SweepReport.model_validate_json(Run.find(workspace, run_id).report.read_bytes())
    rows, unit = [cell.model_dump() for cell in report.cells], report.units
    cells, keys = sweep_frame(rows, unit), list(report.cells[0].parameters)
    st.markdown(
        plain(f"In {report.game}, on {report.deals:,} deals against {report.against}. {sweep_sentence(rows, unit)}")
    )
    left, right = st.columns(2)
    across = left.selectbox("Across", keys, index=len(keys) - 1)
    if len(keys) > 1:
        down = right.selectbox("Down", [key for key in keys if key != across])
        st.altair_chart(heat_map(cells, across, down, unit), width="content")
        st.caption("Framed cells could be the best, by paired differences and allowing for the many comparisons.")
    st.altair_chart(key_curves(cells, across, unit), width="stretch")
    st.header("Strength against time")
    st.altair_chart(cost_chart(cells, unit), width="stretch")
    st.caption(
        "Bars are 95% intervals. All cells play the same deals, so their differences are surer than the bars suggest."
    )


def search() -> None:
    st.title("Search")
    runs = query(
        "SELECT run_id, game, title FROM runs WHERE run_id IN (SELECT run_id FROM games) ORDER BY started DESC"
    )
    runs = runs[runs["game"].map({game: Ismcts.plays(type(game_of(game))) for game in set(runs["game"])}).astype(bool)]
    if runs.empty:
        return nothing_yet("stored game that can be searched", "sparring tournament schafkopf rules random")
    run_id = choose("Run", {f"{run.run_id}: {run.title}": run.run_id for run in runs.itertuples()})
    game, rows = stored_games(Workspace.open(), run_id)
    left, right = st.columns(2)
    row = rows[left.number_input("Stored game", 1, len(rows)) - 1]
    state = replayed(game, row, right.number_input("Before move", 1, len(row["moves"])) - 1)
    assert state.to_move is not None
    st.code(f"Seat {state.to_move} is to move.\n{state.view(state.to_move)}", language=None)
    with st.container(horizontal=True):
        kind = st.radio("Search", ("mcts, on one sampled deal", "ismcts"), horizontal=True)
        simulations = st.select_slider("Simulations", (100, 300, 1000, 3000), 1000)
    spec = f"ismcts(simulations={simulations}, " if kind == "ismcts" else f"mcts(samples=1, playouts={simulations}, "
    _side_by_side(state, spec, game)


def _side_by_side(state: State, spec: str, game: Game) -> None:
    columns = st.columns(2)
    settings = [
        column.number_input("c", 0.0, value=c, key=f"c {c}") for column, c in zip(columns, (1.0, 1000.0), strict=True)
    ]
    trees = [search_tree(state, make_agent(game, f"{spec}c={c})")) for c in settings]
    depths = [max(branch.depth for branch in tree) for tree in trees]
    for side, (column, tree) in enumerate(zip(columns, trees, strict=True)):
        favourite = f"{tree[1].move} gets {tree[1].visits / tree[0].visits:.0%} of the visits"
        column.markdown(f"It looks **{depths[side]} moves** ahead, and {favourite}.")
        column.altair_chart(search_tree_chart(frame(tree), max(depths)), width="stretch")
        column.download_button("Download as DOT", tree_dot(tree), "search.dot", key=f"dot {side}")
