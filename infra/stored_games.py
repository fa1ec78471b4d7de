"""Stored games, played again."""

from collections.abc import Mapping
from typing import Any

from ..engine.errors import InputError
from ..engine.game import Game, State
from .results import select
from .workspace import Workspace


def stored_games(workspace: Workspace, run_id: str) -> tuple[Game, list[dict[str, Any]]]:
    """A run's game, and its rows of the games table, in order."""
    rows = select(workspace, "FROM games WHERE run_id = ? ORDER BY table_id, deal, rotation", [run_id]).to_pylist()
    if not rows:
        raise InputError(f"run {run_id} has no stored games")
    game = workspace.game(rows[0]["game"])
    if game.identity != rows[0]["game"]:
        raise InputError(
            f"run {run_id} was played by the older rules {rows[0]['game']}, so its games cannot be dealt again"
        )
    return game, rows


def replayed(game: Game, row: Mapping[str, Any], moves: int | None = None) -> State:
    """After this many moves, or all."""
    state = game.new_state(row["seed"], row["deal"])
    for move in row["moves"][:moves]:
        state.apply(move)
    return state
