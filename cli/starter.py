"""`sparring new bot`: a bot that already plays, and a README for its game.

What is particular to a game is in the `starter.toml` beside its view.
"""

import dataclasses
import inspect
import os
import shlex
import tomllib
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from pydantic import BaseModel
from pydantic_core import from_json

from ..agents.outside.files.file_tree import MAX_BYTES
from ..agents.registry import yardsticks
from ..engine.errors import InputError
from ..engine.files import user_path
from ..engine.formatting import number_text
from ..engine.game import Game, View, view_adapter, view_json
from ..engine.games.plain.view import PlainView
from ..engine.match import MATCH_DEALS
from ..engine.referee import Limits
from ..engine.specs import split_path
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.league import LeagueSpec
from ..infra.exports import write_new

_EXAMPLE_GAMES = 20
_EXAMPLE_TURN = 5
"""The example is this far into a game, if one lasts so long. Its history then has something to show."""
_LONGEST_EXAMPLE = 110
_MOST_RIVALS = 5


class Starter(BaseModel):
    """What a game's `starter.toml` holds. All but the bot is Markdown."""

    bot: str
    answer: str
    fields: dict[str, str]
    """These are the meanings of the view's fields, by name."""
    rules: str = ""
    """If this is empty, the README has the game's tutorial instead."""
    tools: str = ""


def starter_of(game: Game) -> Starter:
    """Read a game's starter. One without its own gets the bot of plain games, which can play any game."""
    own = _starter_file(game.view_class)
    if own.is_file():
        return Starter(**tomllib.loads(own.read_text("utf-8")))
    general = tomllib.loads(_starter_file(PlainView).read_text("utf-8"))
    meanings = general["fields"] | {"history": "The moves so far, each with its `seat` and `action`"}
    fields = {field.name: meanings.get(field.name, "") for field in dataclasses.fields(game.view_class)}
    return Starter(**general | {"fields": fields})


def _starter_file(view_class: type) -> Traversable:
    return files(view_class.__module__.rpartition(".")[0]).joinpath("starter.toml")


def write_starter(spec: str, folder: Path) -> None:
    """Write bot.py and README.md, or neither if one of them is there."""
    game = ResolvedInputs().game(spec)
    starter = starter_of(game)
    texts = {"bot.py": starter.bot, "README.md": _readme(game, starter, _spec_from(folder, spec))}
    for name in texts:
        if os.path.lexists(folder / name):
            raise InputError(f"{folder / name} is already there; name another folder, as in: sparring new bot GAME two")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    for name, text in texts.items():
        write_new(folder / name, text)


def _spec_from(folder: Path, spec: str) -> str:
    """Name a game as a command that runs in this folder must."""
    parts = split_path(spec)
    if not parts:
        return spec.strip()
    file, call = parts
    path = os.path.relpath(user_path(file).resolve(), folder.resolve())
    names_a_class = call[:1].isidentifier()
    return f"{path}:{call}" if names_a_class else f"{path}{call}"


def _example_view(game: Game) -> View:
    """Take a turn from a game of random moves, and return it as a bot's process would get it."""
    rng = np.random.default_rng(0)
    longest: list[View] = []
    for deal in range(_EXAMPLE_GAMES):
        state = game.new_state(seed=0, deal=deal)
        turns: list[View] = []
        while state.to_move is not None and len(turns) <= _EXAMPLE_TURN:
            turns.append(state.view(state.to_move))
            legal = state.legal_actions()
            state.apply(legal[int(rng.integers(len(legal)))])
        longest = max(longest, turns, key=len)
    if not longest:
        raise InputError(f"nobody ever moves in {game.name}, so there is nothing for a bot to do")
    view: View = view_adapter(game.view_class).validate_python(from_json(view_json(longest[-1])))
    return view


def _code_cell(value: Any) -> str:
    """Write a value as Python shows it, for a cell of a Markdown table."""
    text = repr(value)
    if len(text) > _LONGEST_EXAMPLE:
        text = f"{text[:_LONGEST_EXAMPLE]}…"
    text = text.replace("|", r"\|")
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _rules(game: Game, starter: Starter) -> str:
    paragraphs = (type(game).__doc__ or "", starter.rules or game.tutorial)
    return "\n\n".join(inspect.cleandoc(text).strip() for text in paragraphs if text)


def _readme(game: Game, starter: Starter, spec: str) -> str:
    """Fill in `starter_readme.md` with a game's rules, an example of its view, and the limits on a bot."""
    view = _example_view(game)
    limits = Limits()
    parameters = [
        (f"`{field.alias or name}`", _code_cell(getattr(game, name)), field.description or "")
        for name, field in type(game).model_fields.items()
    ]
    source = files(__package__).joinpath("starter_readme.md").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(source, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        game=game.name if split_path(spec) else game.spec,
        game_argument=shlex.quote(spec),
        rivals=list(yardsticks(game))[:_MOST_RIVALS],
        rules=_rules(game, starter),
        seats=game.seats,
        unit=game.unit.shown,
        parameters=parameters,
        fields=[(f"`{name}`", _code_cell(getattr(view, name)), meaning) for name, meaning in starter.fields.items()],
        view_json=view_json(view).decode(),
        answer=starter.answer.strip(),
        tools=starter.tools.strip(),
        move_seconds=number_text(limits.move_seconds),
        memory_mb=limits.memory_mb,
        match_deals=MATCH_DEALS,
        folder_mb=MAX_BYTES // 1_000_000,
        fault_percent=number_text(100 * LeagueSpec.model_fields["max_fault_rate"].default),
    )
