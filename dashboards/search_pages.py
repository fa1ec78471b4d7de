"""Sweeps, and a look at a search."""

from functools import partial

import streamlit as st

from ..agents.algorithms.search.agents import Ismcts
from ..agents.algorithms.search.inspection import Branch, search_tree, tree_dot
from ..agents.registry import make_agent
from ..charts.search_tree import search_tree_chart
from ..engine.compiled.rules import CompiledGame
from ..engine.formatting import number_text
from ..flows.jobs.sweep import SweepReport
from ..infra.results import frame
from ..infra.runs import Run, list_runs
from ..infra.stored_games import replayed
from ..infra.workspace import Workspace
from .controls import choose, choose_number
from .data import drawn, loadable, remembered
from .figures import Charts, run_charts
from .pictures import show_picture
from .stored_games import games_of, runs_with_games
from .widgets import heading, nothing_yet, plain, show

_SWEEP_COMMAND = "sparring sweep schafkopf ismcts --grid simulations=30,300 --grid c=2,20,200 --deals 500"
_Spot = tuple[str, int, int]
"""A run, one of its stored games, and how many moves have been played."""


def sweeps() -> None:
    finding, workspace = heading("Sweeps"), Workspace.open()
    runs = [run for run in list_runs(workspace) if (run.kind, run.status) == ("sweep", "completed")]
    if not runs:
        return nothing_yet("finished sweep", _SWEEP_COMMAND)
    with st.container(horizontal=True):
        run_id = choose("Sweep", {run.run_id: f"{run.title} ({run.run_id})" for run in runs})
        report = Run.find(workspace, run_id).read_report(SweepReport)
        keys = list(report.cells[0].parameters)
        across = choose("Across", keys, default=keys[-1])
        down = choose("Down", [key for key in keys if key != across]) if len(keys) > 1 else None
    finding(report.finding())
    st.caption(plain(f"In {report.game}, on {report.deals:,} deals against {report.against}."))
    charts = drawn(run_charts, run_id)
    if down:
        show(charts[f"{across}_by_{down}"])
    for column, name in zip(st.columns(2), (f"by_{across}", "strength_by_time"), strict=True):
        with column:
            show(charts[name], "stretch")


@remembered
def _searchable() -> dict[str, str]:
    runs = runs_with_games()
    games = {identity: loadable(identity) for identity in set(runs["game"])}
    able = {key for key, game in games.items() if isinstance(game, CompiledGame) and Ismcts.plays(type(game))}
    return {run.run_id: run.name for run in runs.itertuples() if run.game in able}


@remembered
def _tree(spot: _Spot, spec: str) -> list[Branch]:
    game, rows = games_of(spot[0])
    return search_tree(replayed(game, rows[spot[1]], spot[2]), make_agent(game, spec))


def _tree_charts(workspace: Workspace, spot: _Spot, specs: tuple[str, ...]) -> Charts:
    depth = max(branch.depth for spec in specs for branch in _tree(spot, spec))
    return {
        f"search_{side}": search_tree_chart(frame(_tree(spot, spec)), depth) for side, spec in enumerate(specs, start=1)
    }


def search() -> None:
    finding = heading("Search")
    if not (runs := _searchable()):
        return nothing_yet("stored game that can be searched", "sparring tournament schafkopf rules random")
    left, right = st.columns(2)
    with left:
        game, rows = games_of(run_id := choose("Run", runs))
        with st.container(horizontal=True):
            number = int(choose("Game", [str(n + 1) for n, row in enumerate(rows) if row["moves"]] or ["1"])) - 1
            move = int(choose("Before move", map(str, range(1, len(rows[number]["moves"]) + 1)))) - 1
        with st.container(horizontal=True):
            kind = choose("Search", {"mcts": "mcts, on one sampled deal", "ismcts": "ismcts"})
            simulations = choose("Simulations", ("100", "300", "1000", "3000"), default="1000")
        with st.container(horizontal=True):
            settings = [
                choose_number(f"c on the {side}", c, 0.0, key=side) for side, c in (("left", 1.0), ("right", 1000.0))
            ]
    with right:
        state = replayed(game, rows[number], move)
        show_picture(game.draw(state.view(state.to_move or 0), rows[number]["agents"]))
    start = f"ismcts(simulations={simulations}" if kind == "ismcts" else f"mcts(samples=1, playouts={simulations}"
    spot, specs = (run_id, number, move), tuple(f"{start}, c={c})" for c in settings)
    trees = [_tree(spot, spec) for spec in specs]
    depths = [max(branch.depth for branch in tree) for tree in trees]
    left_c, right_c = map(number_text, settings)
    finding(f"The search looks {depths[0]} moves ahead with c = {left_c}, and {depths[1]} with {right_c}.")
    for column, tree, chart in zip(st.columns(2), trees, drawn(_tree_charts, spot, specs).values(), strict=True):
        with column:
            st.markdown(
                plain(f"Its favourite, {tree[1].move}, gets {tree[1].visits / tree[0].visits:.0%} of the visits.")
            )
            show(chart, "stretch")
            st.download_button("Download as DOT", partial(tree_dot, tree), "search.dot", key=f"dot {chart.name}")
