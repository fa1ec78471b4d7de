"""What `sparring list` shows."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from ..agents.learning.registry import command_for, learners_for
from ..agents.registry import agents_for
from ..charts.spec_text import brief
from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.registry import all_games, game_class, game_name
from ..engine.specs import Settings, fields_of, format_spec
from ..infra.checkpoints import latest_checkpoints
from ..infra.library import house_agents
from ..infra.workspace import Workspace
from .terminal import print_table, say

_SAVED_AGENT_KEYS = {"name", "game", "method", "best", "run_id", "mlflow_run_id", "code"}


def _jsonable(default: Any) -> Any:
    """Turn a default into something that JSON can hold. A plug-in's parameter can have any object as its default."""
    try:
        return to_jsonable_python(default, fallback=repr)
    except ValueError:
        return repr(default)


def _entry(kind: type[Settings]) -> dict[str, Any]:
    """Describe a game, an agent or a learner, with its parameters."""
    parameters = {
        key: {"default": None if field.is_required() else _jsonable(field.default), "description": field.description}
        for key, field in fields_of(kind).items()
    }
    return {"name": kind.name, "description": kind.summary(), "parameters": parameters}


def _game_entry(kind: type[Game]) -> dict[str, Any]:
    return _entry(kind) | {"agents": [_entry(agent) for agent in agents_for(kind).values()]}


def _learners(game: Game) -> dict[str, Any]:
    """Describe the learners that fit a game, with the defaults that they get in it, and say why the others do not."""
    fitting = []
    refused = {}
    for name, found in learners_for(game).items():
        if isinstance(found, InputError):
            refused[name] = str(found)
            continue
        kind, suitable = found
        entry: dict[str, Any] = _entry(kind) | {"name": name, "command": command_for(name)}
        for key, value in suitable.items():
            entry["parameters"][key]["default"] = _jsonable(value)
        fitting.append(entry)
    return {"learners": fitting, "other_learners": refused}


def _named_game(spec: str) -> tuple[type[Game], Game | None]:
    """Return a game's class, and the game itself unless it needs a parameter that the spec leaves out."""
    kind, arguments = game_class(spec)
    try:
        return kind, kind.from_arguments(arguments)
    except InputError:
        if arguments:
            raise
        return kind, None


def catalogue(only: str | None) -> dict[str, Any]:
    """List all games with their agents, or `only` the game of this spec, which then has its learners too."""
    house = house_agents()
    saved = latest_checkpoints(Workspace.open())
    if only is None:
        games = [_game_entry(kind) for kind in all_games().values()]
    else:
        kind, game = _named_game(only)
        games = [_game_entry(kind)]
        if game:
            games[0] |= _learners(game)
        house = {name: spec for name, spec in house.items() if game_name(spec) == kind.name}
        saved = [checkpoint for checkpoint in saved if game_name(checkpoint.game) == kind.name]
    saved_entries = [
        checkpoint.model_dump(include=_SAVED_AGENT_KEYS) | {"checkpoints": checkpoint.step} for checkpoint in saved
    ]
    return {"games": games, "house_agents": house, "saved_agents": saved_entries}


def _signature(entry: dict[str, Any]) -> str:
    """Write an entry as a spec that has all of its defaults."""
    return format_spec(entry["name"], {key: about["default"] for key, about in entry["parameters"].items()})


def _description(entry: dict[str, Any], explain_keys: bool) -> str:
    """Return an entry's description, with a line for each of its parameters if they are to be explained."""
    lines = [entry["description"]]
    if explain_keys:
        lines += [f"  {key}: {about['description'] or ''}" for key, about in entry["parameters"].items()]
    return "\n".join(lines)


def _print_learners(game: dict[str, Any]) -> None:
    for learner in game["learners"]:
        say(f"{learner['name']}, for sparring {learner['command']}: {learner['description']}", style="bold")
        rows = [
            [key, json.dumps(about["default"]), about["description"] or ""]
            for key, about in learner["parameters"].items()
        ]
        print_table(["Setting", "Default", "Meaning"], rows, left=[0, 1, 2])
        say()
    if game["other_learners"]:
        print_table(["Learner", "Why it does not fit"], game["other_learners"].items(), left=[0, 1])
        say()


def _print_game(game: dict[str, Any], explain_keys: bool) -> None:
    say(_signature(game), style="bold")
    say(f"{_description(game, explain_keys)}\n")
    rows = [
        [_signature(agent) if explain_keys else agent["name"], _description(agent, explain_keys)]
        for agent in game["agents"]
    ]
    print_table(["Agent", "How it plays"], rows, left=[0, 1])
    say()
    if "learners" in game:
        _print_learners(game)


def _print_saved_agents(saved: list[dict[str, Any]]) -> None:
    rows = [
        [f"@{agent['name']}", brief(agent["game"]), agent["method"], agent["checkpoints"], agent["run_id"]]
        for agent in saved
    ]
    print_table(["Saved agent", "Trained on", "By", "Checkpoints", "Last run"], rows, left=[0, 1, 2])
    with_code = [f"@{agent['name']}" for agent in saved if agent["code"]]
    if with_code:
        say(f"These carry a learner's code, which runs when they play: {', '.join(with_code)}.", style="yellow")
    say()


def print_catalogue(listing: dict[str, Any], explain_keys: bool) -> None:
    """Print what `catalogue` returns. With `explain_keys`, each parameter gets a line."""
    for game in listing["games"]:
        _print_game(game, explain_keys)
    if listing["house_agents"]:
        print_table(["Comes with Sparring", "Trained on"], listing["house_agents"].items(), left=[0, 1])
        say()
    if listing["saved_agents"]:
        _print_saved_agents(listing["saved_agents"])
    if not explain_keys:
        say(
            "`sparring list GAME` explains its parameters and learners. Your own agent is named as bots/mine.py:MyBot.",
            style="dim",
        )
