"""Widgets that build specs from settings models. No text typed here can name a file."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from ..engine.capabilities import DoubtsSettings
from ..engine.errors import InputError, located
from ..engine.game import Game
from ..engine.games.plain.game import PlainGame
from ..engine.games.registry import all_games, game_name
from ..engine.specs import Settings, fields_of, format_spec, parse_spec
from ..infra.workspace import Workspace
from .controls import choose, choose_flag, choose_number, choose_text
from .data import ask, loadable
from .widgets import plain, warn

_FIELD_WIDTH = 190


class _Typed(str):
    """A setting as it was typed, such as a list. It is read once the whole form is drawn."""


def _widget(key: str, label: str, kind: Any, default: Any, about: str) -> Any:
    """Show the control that suits a setting's type, and return its value."""
    common: dict[str, Any] = {"key": key, "help": plain(about), "width": _FIELD_WIDTH}
    if isinstance(default, bool):
        return choose_flag(label, default, **common)
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        return choices[choose(label, list(choices), str(default), is_default_fixed=True, **common)]
    if kind in (int, float):
        return choose_number(label, kind(default), **common)
    if isinstance(default, str):
        return choose_text(label, default, **common)
    return _Typed(choose_text(label, json.dumps(default), **common))


def _read(key: str, value: Any) -> Any:
    """Read a setting that was typed, as a spec would. Any other is returned as it is."""
    if not isinstance(value, _Typed):
        return value
    with located(key):
        _, arguments = parse_spec(f"setting(value={value})")
    return arguments.get("value")


@lru_cache(maxsize=8)
def _validated(kind: type[Settings], arguments: str) -> Settings:
    """Remember the settings that JSON arguments make, since a small poker builds its whole tree to check them."""
    return kind.from_arguments(json.loads(arguments))


def spec_form(kind: type[Settings], prefix: str = "", suitable: Mapping[str, Any] | None = None) -> str | InputError:
    """Show a widget for each setting, and return the spec that they make. `suitable` takes the place of some defaults.

    If they make none, the error is returned and not raised, so that the rest of the form can still be drawn.
    """
    suitable = suitable or {}
    values = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, field in fields_of(kind).items():
            default = suitable.get(key, None if field.is_required() else field.default)
            values[key] = _widget(f"{prefix}{kind.name}.{key}", key, field.annotation, default, field.description or "")
    try:
        chosen = _validated(kind, json.dumps({key: _read(key, value) for key, value in values.items()}))
    except InputError as error:
        return error
    return _short_spec(kind.name, chosen, suitable)


def _short_spec(name: str, chosen: Settings, suitable: Mapping[str, Any]) -> str:
    """Write a spec with only the settings that differ from their `suitable` values, or else from their defaults."""
    changed = chosen.model_dump(mode="json", exclude_defaults=True)
    arguments = {key: value for key, value in changed.items() if key not in suitable}
    every = chosen.model_dump(mode="json")
    arguments |= {key: every[key] for key in suitable if every[key] != suitable[key]}
    return format_spec(name, arguments)


def game_form(stored: bool, resets: tuple[str, ...] = ()) -> tuple[Game, InputError | None]:
    """Ask for a built-in game and its settings. With `stored`, the plain games that have been run are offered too.

    With invalid settings, the game has its defaults and comes with the error.
    """
    names = [name for name, kind in all_games().items() if not issubclass(kind, PlainGame)]
    others = []
    if stored:
        played = ask("SELECT DISTINCT game FROM runs WHERE game != '' ORDER BY 1")["game"]
        others = [spec for spec in played if game_name(spec) not in names]
    name = choose("Game", {name: name.partition("#")[0] for name in names + others}, resets=resets)
    if name not in names:
        return Workspace.open().game(name), None
    with st.popover("Settings", disabled=not fields_of(all_games()[name])):
        spec = spec_form(all_games()[name])
    if isinstance(spec, InputError):
        return Workspace.open().game(name), spec
    game = loadable(spec) or Workspace.open().game(spec)
    if isinstance(game, DoubtsSettings):
        for doubt in game.doubts():
            warn(doubt)
    return game, None


def choose_game(stored: bool, resets: tuple[str, ...] = ()) -> Game:
    """Ask for a game, and end the page there if its settings are invalid."""
    game, error = game_form(stored, resets)
    if error:
        raise error
    return game
