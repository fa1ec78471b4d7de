"""Widgets that build specs from settings models. No text typed here can name a file."""

import json
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from ..engine.game import Game
from ..engine.games.plain.game import PlainGame
from ..engine.games.registry import all_games, game_name
from ..engine.specs import Settings, fields_of, format_spec, parse_spec
from ..infra.workspace import Workspace
from .data import ask
from .widgets import choose, plain


def _widget(key: str, label: str, kind: Any, default: Any, about: str) -> Any:
    common: dict[str, Any] = {"key": key, "help": plain(about), "bind": "query-params", "width": 190}
    if isinstance(default, bool):
        return st.toggle(label, default, **common)
    if get_origin(kind) is Literal:
        return st.selectbox(label, get_args(kind), get_args(kind).index(default), **common)
    if kind in (int, float):
        return st.number_input(label, value=kind(default), format="%d" if kind is int else "%g", **common)
    text = st.text_input(label, default if isinstance(default, str) else json.dumps(default), **common)
    return text if isinstance(default, str) else parse_spec(f"{label}(value={text})")[1]["value"]


def spec_form(kind: type[Settings], prefix: str = "", suitable: Mapping[str, Any] | None = None) -> str:
    """Show a widget for each setting, and give the spec that they make. `suitable` takes the place of some defaults."""
    suitable = suitable or {}
    values = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, field in fields_of(kind).items():
            default = suitable.get(key, None if field.is_required() else field.default)
            values[key] = _widget(f"{prefix}{kind.name}.{key}", key, field.annotation, default, field.description or "")
    chosen = kind.from_arguments(values)
    every = chosen.model_dump(mode="json")
    written = {key: every[key] for key in suitable if every[key] != suitable[key]}
    changed = chosen.model_dump(mode="json", exclude_defaults=True)
    return format_spec(kind.name, {key: value for key, value in changed.items() if key not in suitable} | written)


def choose_game(stored: bool) -> Game:
    """A built-in game with its settings. With `stored`, also the plain games that this workspace has run."""
    names = [name for name, kind in all_games().items() if not issubclass(kind, PlainGame)]
    others = [spec for spec in ask("SELECT DISTINCT game FROM runs ORDER BY 1")["game"] if game_name(spec) not in names]
    name = choose("Game", {name: name.partition("#")[0] for name in names + others * stored})
    if name not in names:
        return Workspace.open().game(name)
    with st.popover("Settings", disabled=not fields_of(all_games()[name])):
        return Workspace.open().game(spec_form(all_games()[name]))
