"""A search's tree in the terminal."""

from pathlib import Path

from pydantic_core import to_json

from ..agents.algorithms.search.inspection import search_tree, tree_dot
from ..agents.registry import make_agent
from ..charts.search_tree import search_tree_chart
from ..charts.style import IMAGE_SUFFIXES
from ..dashboards.figures import write_chart
from ..engine.errors import InputError
from ..infra.exports import write_new
from ..infra.results import frame
from ..infra.runs import Run
from ..infra.stored_games import replayed, stored_games
from ..infra.workspace import Workspace
from .terminal import print_json, print_table, say


def show_search(run_id: str, agent: str, number: int, move: int, out: Path | None, seed: int, as_json: bool) -> None:
    if out and out.suffix.lower() not in (".dot", ".json", *IMAGE_SUFFIXES):
        raise InputError("a tree is written to a file that ends in .dot, .json, .svg, .pdf or .png")
    workspace = Workspace.open()
    game, rows = stored_games(workspace, Run.find(workspace, run_id).run_id)
    if number > len(rows):
        raise InputError(f"the run has stored games 1 to {len(rows)}, not {number}")
    if move > len(rows[number - 1]["moves"]):
        raise InputError(f"that game has moves 1 to {len(rows[number - 1]['moves'])}, not {move}")
    state = replayed(game, rows[number - 1], move - 1)
    tree = search_tree(state, make_agent(game, agent), seed)
    if out and out.suffix.lower() in IMAGE_SUFFIXES:
        write_chart(search_tree_chart(frame(tree), max(branch.depth for branch in tree)), out)
    elif out:
        write_new(out, tree_dot(tree) if out.suffix.lower() == ".dot" else to_json({"nodes": tree}, indent=1).decode())
    if as_json:
        return print_json({"nodes": tree})
    assert state.to_move is not None
    say(f"Seat {state.to_move} is to move.\n{state.view(state.to_move)}\n")
    print_table(["Move", "Visits", "Mean"], [[b.move, f"{b.visits:,}", f"{b.mean:+.2f}"] for b in tree if b.depth == 1])
    say(
        f"\nThe tree has {len(tree):,} nodes, and looks {max(branch.depth for branch in tree)} moves ahead.",
        style="dim",
    )
