"""Every game, by name."""

from pathlib import Path

from ..capabilities import ReadsRecords, Replays, WritesRecords
from ..errors import InputError, unknown
from ..game import Game
from ..specs import parse_spec, plain_name
from .holdem.game import Holdem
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
    Schafkopf,
    UpsetDownset,
)
GAMES = {game.name: game for game in _GAMES}
_KINDS: tuple[object, ...] = _GAMES
WRITTEN_SUFFIXES = [game.written_suffix for game in _KINDS if isinstance(game, WritesRecords)]


def game_class(name: str) -> type[Game]:
    if plain_name(name) not in GAMES:
        raise unknown("game", name, GAMES)
    return GAMES[plain_name(name)]


def make_game(spec: str) -> Game:
    """The game that a spec such as `unit_war(ante=0.1)` names."""
    name, arguments = parse_spec(spec)
    return game_class(name).from_arguments(arguments)


def game_of(identity: str) -> Game:
    """The game of a stored result."""
    return make_game(identity.rpartition("#")[0])


def replay_file(path: Path) -> Replays:
    """Replay a file of recorded games, by the game that reads its suffix."""
    readers = {suffix: game for game in _KINDS if isinstance(game, ReadsRecords) for suffix in game.record_suffixes}
    if path.suffix.lower() not in readers:
        raise InputError(f"cannot tell what {path} holds: game records end in {', '.join(readers)}")
    return readers[path.suffix.lower()].replay_file(path)
