"""What `sparring list` shows."""

from typing import Any

from ..agents.registry import built_ins_for
from ..engine.games.registry import GAMES, game_class
from ..engine.specs import Settings, format_spec, parse_spec
from .terminal import print_table, say


def _entry(kind: type[Settings]) -> dict[str, Any]:
    parameters = {
        key: {"default": None if field.is_required() else field.default, "description": field.description}
        for key, field in kind.model_fields.items()
    }
    return {"name": kind.name, "description": kind.summary(), "parameters": parameters}


def catalogue(only: str | None) -> dict[str, Any]:
    games = list(GAMES.values()) if only is None else [game_class(parse_spec(only)[0])]
    return {"games": [_entry(game) | {"agents": list(map(_entry, built_ins_for(game).values()))} for game in games]}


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
    if not explain_keys:
        say("`sparring list GAME` explains the parameters. Your own agent is named as bots/mine.py:MyBot.", style="dim")
