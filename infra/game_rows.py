"""Rows of the games table and imported files, read as games again."""

from collections.abc import Iterable, Iterator

from ..engine.errors import InputError
from ..engine.files import StreamedFile
from ..engine.game import Game, State
from ..engine.games.record_files import RecordFiles
from ..engine.specs import parse_spec
from ..engine.transcripts import GameKey, PlacedGame, transcript_of
from .damage import damaged
from .runs import Run
from .tables import Row
from .workspace import Workspace, spec_of


def game_of(workspace: Workspace, row: Row) -> Game:
    """Return the game that a row was played in, or raise InputError if its rules have changed since."""
    game = workspace.game(row["game"])
    if game.identity != row["game"]:
        raise InputError(
            f"run {row['run_id']} was played by the older rules {row['game']}, so its games cannot be dealt again"
        )
    return game


def replayed(game: Game, row: Row, moves: int | None = None) -> State:
    """Play a stored game for this many moves, or all. In a person's cash game, each row has its own stacks."""
    if row["game"] != game.identity:
        game = game.from_arguments(parse_spec(spec_of(row["game"]))[1])
    state = game.new_state(row["seed"], row["deal"])
    for move in row["moves"][:moves]:
        state.apply(move)
    return state


def key_of(row: Row) -> GameKey:
    return GameKey(row["table_id"], row["deal"], row["rotation"])


def transcribed(game: Game, rows: Iterable[Row]) -> Iterator[PlacedGame]:
    """Turn rows of the games table into transcripts, each with its table, deal and rotation."""
    for row in rows:
        yield PlacedGame(key_of(row), transcript_of(game, replayed(game, row, 0), row["moves"], row["agents"]))


def imported_files(run: Run) -> RecordFiles:
    """Give the copies that an import keeps, under the names that they came with."""
    record = run.stored()
    files = [StreamedFile(run.imported_file(number), name) for number, name in enumerate(record.spec["files"])]
    for file in files:
        if not file.path.is_file():
            raise damaged(file.path, f"import {file.name} again with `sparring decisions`")
    return RecordFiles.of(record.title, files)
