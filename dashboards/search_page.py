"""Two searches of one position from a stored game, side by side."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from ..agents.algorithms.search.agents import Ismcts
from ..agents.algorithms.search.inspection import Branch, chosen_branch, search_tree, tree_depth, tree_dot
from ..agents.registry import make_agent
from ..charts.search_tree import search_tree_chart
from ..charts.wording import counted
from ..engine.compiled.rules import CompiledGame
from ..engine.errors import InputError
from ..engine.formatting import MAX_DECIMALS, number_text
from ..engine.seating import distinct_names
from ..infra.game_rows import replayed
from ..infra.workspace import Workspace
from .controls import choose, choose_number
from .data import Drawn, drawn, loadable, remembered
from .figures import Charts
from .pictures import show_picture
from .stored_games import games_of, runs_with_games
from .widgets import heading, nothing_yet, plain, show_chart

_SEARCHES = {"mcts": "mcts, on one sampled deal", "ismcts": "ismcts"}
_SIMULATIONS = ("100", "300", "1000", "3000")
_DEFAULT_C = {"left": 1.0, "right": 1000.0}
"""Each side starts with this weight of exploration, so that one tree is deep and the other wide."""


class _Position(NamedTuple):
    """A position in one of a run's stored games."""

    run_id: str
    game_index: int
    """This is the game's place among those that the run stored."""
    moves_played: int


def search() -> None:
    """Draw the Search page."""
    finding = heading("Search")
    runs = _searchable_runs()
    if not runs:
        nothing_yet("stored game that can be searched", "sparring tournament schafkopf rules random")
        return
    left, right = st.columns(2)
    with left:
        position = _choose_position(runs)
        with st.container(horizontal=True):
            kind = choose("Search", _SEARCHES)
            simulations = choose("Simulations", _SIMULATIONS, default="1000")
        with st.container(horizontal=True):
            settings = [choose_number(f"c on the {side}", c, 0.0, key=side) for side, c in _DEFAULT_C.items()]
    with right:
        _show_position(position)

    specs = tuple(_spec(kind, simulations, c) for c in settings)
    trees = [_tree(position, spec) for spec in specs]
    labels = [f"c = {number_text(c, MAX_DECIMALS)}" for c in settings]
    finding(
        f"The search looks up to {counted(tree_depth(trees[0]), 'move')} ahead with {labels[0]},"
        f" and {tree_depth(trees[1])} with {labels[1]}."
    )
    charts = drawn(_charts, position, specs).values()
    for column, label, tree, chart in zip(st.columns(2), labels, trees, charts, strict=True):
        with column:
            _show_tree(label, tree, chart)


@remembered
def _searchable_runs() -> dict[str, str]:
    """Name the runs whose stored games can be searched, by their ids."""
    runs = runs_with_games()
    games = {identity: loadable(identity) for identity in set(runs["game"])}
    able = {key for key, game in games.items() if isinstance(game, CompiledGame) and Ismcts.plays(type(game))}
    return {run.run_id: run.name for run in runs.itertuples() if run.game in able}


def _choose_position(runs: dict[str, str]) -> _Position:
    run_id = choose("Run", runs, resets=("game", "before_move"))
    _, rows = games_of(run_id)
    numbers = [str(number) for number, row in enumerate(rows, start=1) if row["moves"]]
    if not numbers:
        raise InputError("This run's stored games have no move to search. Choose another run above.")
    with st.container(horizontal=True):
        game_index = int(choose("Game", numbers, resets=("before_move",))) - 1
        moves = [str(number + 1) for number in range(len(rows[game_index]["moves"]))]
        moves_played = int(choose("Before move", moves)) - 1
    return _Position(run_id, game_index, moves_played)


def _show_position(position: _Position) -> None:
    game, rows = games_of(position.run_id)
    row = rows[position.game_index]
    state = replayed(game, row, position.moves_played)
    show_picture(game.draw(state.view(state.to_move or 0), distinct_names(row["agents"])))


def _spec(kind: str, simulations: str, c: float) -> str:
    if kind == "ismcts":
        return f"ismcts(simulations={simulations}, c={c})"
    return f"mcts(samples=1, playouts={simulations}, c={c})"


@remembered
def _tree(position: _Position, spec: str) -> list[Branch]:
    game, rows = games_of(position.run_id)
    return search_tree(replayed(game, rows[position.game_index], position.moves_played), make_agent(game, spec))


def _charts(workspace: Workspace, position: _Position, specs: tuple[str, ...]) -> Charts:
    game, _ = games_of(position.run_id)
    trees = [_tree(position, spec) for spec in specs]
    depth = max(map(tree_depth, trees))
    return {f"search_{side}": search_tree_chart(tree, game.unit, depth) for side, tree in enumerate(trees, start=1)}


def _show_tree(label: str, tree: list[Branch], chart: Drawn) -> None:
    chosen = chosen_branch(tree)
    st.markdown(plain(f"With {label} it plays {chosen.move}, on {chosen.visits / tree[0].visits:.0%} of the visits."))
    show_chart(chart, "stretch")
    st.download_button(
        "Download as DOT", partial(tree_dot, tree), f"{chart.name}.dot", key=f"dot {chart.name}", on_click="ignore"
    )
