"""Printing a file's games as they are read, so that a large file takes no more memory than a small one."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from ..engine.formatting import number_text
from ..engine.games.record_files import RecordFiles
from ..engine.records import Replay, Replays, Unread
from .terminal import json_text, printable, say

_DIGITS = 10
_GAMES_A_BATCH = 100
_BETWEEN_GAMES = ",\n    "


def show_replays(path: Path, as_json: bool) -> None:
    """Replay the records in a file or a folder, and print each game."""
    replays = RecordFiles.at([path]).replays()
    if as_json:
        _print_json(replays)
    else:
        for batch in _in_batches(map(_story, replays)):
            typer.echo("\n".join(batch))
    report_unread(replays.unread)


def report_unread(unread: Iterable[Unread]) -> None:
    """Say on stderr which records could not be read."""
    for records in unread:
        say(records.sentence(), stderr=True)


def _story(game: Replay) -> str:
    """Write a game's title, its moves and its returns."""
    returns = [number_text(won, _DIGITS, signed=True, grouped=False) for won in game.returns or ()]
    end = f"Returns: {', '.join(returns)}" if returns else "Unfinished"
    story = printable("\n".join([*game.lines, end]))
    return f"{typer.style(printable(game.title), bold=True)}\n{story}\n"


def _in_batches(texts: Iterator[str]) -> Iterator[list[str]]:
    """Gather texts into lists, since writing each by itself would add a tenth to the time."""
    while batch := list(itertools.islice(texts, _GAMES_A_BATCH)):
        yield batch


def _print_json(replays: Replays[Replay]) -> None:
    """Print one object with a game on each line. Nothing is printed before the first game has been read."""
    lead = '{\n  "games": [\n    '
    for batch in _in_batches(json_text({"returns": game.returns, **game.details}) for game in replays):
        print(lead + _BETWEEN_GAMES.join(batch), end="")
        lead = _BETWEEN_GAMES
    print(f'\n  ],\n  "skipped": {replays.skipped},\n  "unread": {json_text(replays.unread)}\n}}')
