"""Writing stored results as files for other tools."""

from pathlib import Path

from ..agents.cfr.analysis import Analysis
from ..agents.cfr.strategy import Strategy, solvable
from ..engine.capabilities import WritesRecords
from ..engine.errors import InputError
from ..engine.games.registry import make_game
from ..infra.library import Checkpoint, find_checkpoint, open_checkpoint
from ..infra.runs import Run
from ..infra.stored_games import replayed, stored_games
from ..infra.workspace import Workspace
from .jobs.strategy_files import strategy_csv, strategy_json


def export_games(workspace: Workspace, run_id: str, path: Path) -> int:
    """Write a run's stored games in their game's own format, and say how many there were."""
    game, rows = stored_games(workspace, Run.find(workspace, run_id).run_id)
    if not isinstance(game, WritesRecords):
        raise InputError(f"{game.name} has no file format for its games; `sparring sql 'FROM games'` shows them")
    if path.suffix.lower() != game.written_suffix:
        raise InputError(f"games of {game.name} are written to a file that ends in {game.written_suffix}")
    write_new(path, game.write_records([(replayed(game, row), row["agents"]) for row in rows]))
    return len(rows)


def analysis_of(workspace: Workspace, checkpoint: Checkpoint) -> Analysis:
    game = make_game(checkpoint.game)
    agent = open_checkpoint(workspace, game, checkpoint, {})
    if not isinstance(agent, Strategy):
        raise InputError(f"@{checkpoint.name} is a {agent.name}, not a solved strategy")
    return Analysis(solvable(game).public_tree, agent.table)


def export_strategy(workspace: Workspace, spec: str, path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".json"):
        raise InputError("a strategy is written to a file that ends in .csv or .json")
    checkpoint = find_checkpoint(workspace, spec)
    analysis = analysis_of(workspace, checkpoint)
    write_new(
        path, strategy_csv(analysis) if path.suffix.lower() == ".csv" else strategy_json(checkpoint.game, analysis)
    )


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
