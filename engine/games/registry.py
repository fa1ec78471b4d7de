"""Every game, by name."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from ..capabilities import ReadsRecords, WritesRecords
from ..errors import InputError, unknown
from ..files import user_path
from ..game import Game
from ..specs import parse_spec, plain_name, split_path
from ..transcripts import COMMON_COLUMNS
from ..user_code import installed_classes
from .holdem.game import Holdem
from .plain.open_spiel import OpenSpiel
from .plain.users import class_in_file, game_class_for
from .postflop.game import Postflop
from .schafkopf.game import Schafkopf
from .small_poker.games import KuhnPoker, LeducPoker, OneCardPoker, RiverPoker, TwoCardPoker
from .unit_war.game import UnitWar
from .upset_downset.game import UpsetDownset

_GAMES: tuple[type[Game], ...] = (
    UnitWar,
    Holdem,
    TwoCardPoker,
    OneCardPoker,
    KuhnPoker,
    LeducPoker,
    RiverPoker,
    Postflop,
    Schafkopf,
    UpsetDownset,
    OpenSpiel,
)
GAMES = {game.name: game for game in _GAMES}
_KINDS: tuple[object, ...] = _GAMES  # as objects, mypy lets a class itself satisfy a protocol
READERS = {suffix: game for game in _KINDS if isinstance(game, ReadsRecords) for suffix in game.record_suffixes}
DECISION_COLUMNS = COMMON_COLUMNS | {name: kind for game in _GAMES for name, kind in game.decision_columns.items()}
WRITTEN_SUFFIXES = [game.written_suffix for game in _KINDS if isinstance(game, WritesRecords)]


@cache
def all_games() -> dict[str, type[Game]]:
    """Return every game by its name, with those that installed packages add."""
    installed = installed_classes("sparring.games", game_class_for)
    return GAMES | {name: game for name, game in installed.items() if name not in GAMES}


def game_class(spec: str, folder: Path = Path()) -> tuple[type[Game], dict[str, Any]]:
    """Return the class that a spec names, and the spec's arguments."""
    if file := split_path(spec):
        path, call = file
        name, arguments = parse_spec(call)
        return class_in_file(user_path(path, folder), name or None), arguments
    name, arguments = parse_spec(spec)
    kind = GAMES.get(plain_name(name)) or all_games().get(plain_name(name))
    if kind is None:
        raise unknown("game", name, all_games())
    return kind, arguments


def make_game(spec: str, folder: Path = Path()) -> Game:
    """Make the game that a spec such as `unit_war(ante=0.1)` or `nim.py:Nim` names. A file is relative to `folder`."""
    kind, arguments = game_class(spec, folder)
    return kind.from_arguments(arguments)


def game_name(spec: str) -> str:
    """Return the name in a canonical spec, without loading the game."""
    return re.split(r"[.(#]", spec)[0]


def game_family(spec: str) -> str:
    """Give what stays the same in a canonical spec whatever the parameters. Each of OpenSpiel's games is a family."""
    name = game_name(spec)
    if name != OpenSpiel.name or split_path(spec):
        return name
    _, arguments = parse_spec(spec.partition("#")[0])
    title = arguments["name"]
    return f"{name}/{title.partition('(')[0].strip()}"


def reader_of(name: str) -> ReadsRecords:
    """Find the game whose records have this file's suffix."""
    suffix = Path(name).suffix.lower()
    if suffix not in READERS:
        raise InputError(f"cannot tell what {name} holds: game records end in {', '.join(READERS)}")
    return READERS[suffix]
