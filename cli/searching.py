"""`sparring search`: a search's tree in the terminal, or in a file."""

from pathlib import Path

from pydantic_core import to_json

from ..agents.algorithms.search.inspection import Branch, search_tree, tree_depth, tree_dot
from ..agents.registry import make_agent
from ..charts.search_tree import search_tree_chart
from ..charts.style import IMAGE_SUFFIXES
from ..charts.wording import counted
from ..engine.errors import InputError
from ..engine.game import Unit
from ..infra.exports import write_new
from ..infra.game_rows import replayed
from ..infra.runs import Run
from ..infra.stored_games import stored_games
from ..infra.workspace import Workspace
from .figure_files import write_chart
from .terminal import print_json, print_table, say


def show_search(
    run_id: str, agent: str, *, game_number: int, move: int, out: Path | None, seed: int, as_json: bool
) -> None:
    """Search the position before a move of a run's stored game. Games and moves count from 1."""
    if out and out.suffix.lower() not in (".dot", ".json", *IMAGE_SUFFIXES):
        raise InputError("a tree is written to a file that ends in .dot, .json, .svg, .pdf or .png")
    workspace = Workspace.open()
    game, rows = stored_games(workspace, Run.find(workspace, run_id).run_id)
    if game_number > len(rows):
        raise InputError(f"the run has stored games 1 to {len(rows)}, not {game_number}")
    row = rows[game_number - 1]
    if move > len(row["moves"]):
        raise InputError(f"that game has moves 1 to {len(row['moves'])}, not {move}")
    state = replayed(game, row, move - 1)
    tree = search_tree(state, make_agent(game, agent), seed)
    if out:
        _write_tree(tree, game.unit, out)
    if as_json:
        print_json({"nodes": tree})
        return
    assert state.to_move is not None
    say(f"Seat {state.to_move} is to move.\n{state.view(state.to_move)}\n")
    first_moves = [
        [branch.move, f"{branch.visits:,}", f"{branch.mean * game.unit.scale:+.2f}"]
        for branch in tree
        if branch.depth == 1 and branch.mean is not None
    ]
    print_table(["Move", "Visits", "Mean"], first_moves)
    size = f"The tree has {len(tree):,} nodes, and looks up to {counted(tree_depth(tree), 'move')} ahead."
    say(f"\nMeans are in {game.unit.shown}. {size}", style="dim")


def _write_tree(tree: list[Branch], unit: Unit, out: Path) -> None:
    suffix = out.suffix.lower()
    if suffix == ".dot":
        write_new(out, tree_dot(tree))
    elif suffix == ".json":
        write_new(out, to_json({"nodes": tree}, indent=1).decode())
    else:
        write_chart(search_tree_chart(tree, unit, tree_depth(tree)), out)
