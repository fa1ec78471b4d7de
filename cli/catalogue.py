"""What `sparring list` shows."""

from typing import Any

from pydantic_core import to_jsonable_python

from ..agents.registry import agents_for
from ..engine.games.registry import all_games, game_class, game_name
from ..engine.specs import Settings, fields_of, format_spec
from ..infra.library import house_agents, latest_checkpoints
from ..infra.workspace import Workspace
from .terminal import print_table, say


def _plain(default: Any) -> Any:
    """A plug-in's parameter can have any object as its default."""
    try:
        return to_jsonable_python(default, fallback=repr)
    except ValueError:
        return repr(default)


def _entry(kind: type[Settings]) -> dict[str, Any]:
    parameters = {
        key: {"default": None if field.is_required() else _plain(field.default), "description": field.description}
        for key, field in fields_of(kind).items()
    }
    return {"name": kind.name, "description": kind.summary(), "parameters": parameters}


def catalogue(only: str | None) -> dict[str, Any]:
    games = list(all_games().values()) if only is None else [game_class(only)[0]]
    latest = latest_checkpoints(Workspace.open())
    shown = {"name", "game", "method", "best", "run_id", "mlflow_run_id"}
    return {
        "games": [_entry(game) | {"agents": list(map(_entry, agents_for(game).values()))} for game in games],
        "house_agents": {
            name: spec for name, spec in house_agents().items() if only is None or game_name(spec) == games[0].name
        },
        "saved_agents": [
            checkpoint.model_dump(include=shown) | {"checkpoints": checkpoint.step}
            for checkpoint in latest
            if only is None or game_name(checkpoint.game) == games[0].name
        ],
    }


def _signature(entry: dict[str, Any]) -> str:
    return format_spec(entry["name"], {key: about["default"] for key, about in entry["parameters"].items()})


def _keys(entry: dict[str, Any]) -> list[str]:
    return [f"  {key}: {about['description'] or ''}" for key, about in entry["parameters"].items()]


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
    if house := listing["house_agents"]:
        print_table(["Comes with Sparring", "Trained on"], house.items(), left=[0, 1])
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
