"""What `sparring list` shows."""

from typing import Any

from ..agents.registry import built_ins_for
from ..engine.games.registry import GAMES, game_class
from ..engine.specs import Settings, format_spec, parse_spec
from ..infra.library import list_shelves
from ..infra.workspace import Workspace
from .terminal import print_table, say


def _entry(kind: type[Settings]) -> dict[str, Any]:
    parameters = {
        key: {"default": None if field.is_required() else field.default, "description": field.description}
        for key, field in kind.model_fields.items()
    }
    return {"name": kind.name, "description": kind.summary(), "parameters": parameters}


def catalogue(only: str | None) -> dict[str, Any]:
    games = list(GAMES.values()) if only is None else [game_class(parse_spec(only)[0])]
    latest = [shelf.describe(shelf.steps) for shelf in list_shelves(Workspace.open())]
    shown = {"name", "game", "method", "best", "run_id", "mlflow_run_id"}
    return {
        "games": [_entry(game) | {"agents": list(map(_entry, built_ins_for(game).values()))} for game in games],
        "saved_agents": [
            checkpoint.model_dump(include=shown) | {"checkpoints": checkpoint.step}
            for checkpoint in latest
            if parse_spec(checkpoint.game)[0] in {game.name for game in games}
        ],
    }


def _signature(entry: dict[str, Any]) -> str:
    return format_spec(entry["name"], {key: about["default"] for key, about in entry["parameters"].items()})


def _keys(entry: dict[str, Any]) -> list[str]:
    return [f"  {key}: {about['description']}" for key, about in entry["parameters"].items()]


def print_catalogue(listing: dict[str, Any], explain_keys: bool) -> None:
    for game in listing["games"]:
        say(_signature(game), style="bold")
        say("\n".join([game["description"], *_keys(game) * explain_keys]) + "\n")
        rows = [
            [
                _signature(agent) if explain_keys else agent["name"],
                "\n".join([agent["description"], *_keys(agent) * explain_keys]),
            ]
            for agent in game["agents"]
        ]
        print_table(["Agent", "How it plays"], rows, left=[0, 1])
        say()
    if saved := listing["saved_agents"]:
        rows = [
            [f"@{agent['name']}", agent["game"], agent["method"], agent["checkpoints"], agent["run_id"]]
            for agent in saved
        ]
        print_table(["Saved agent", "Trained on", "By", "Checkpoints", "Last run"], rows, left=[0, 1, 2])
        say()
    if not explain_keys:
        say("`sparring list GAME` explains the parameters. Your own agent is named as bots/mine.py:MyBot.", style="dim")
