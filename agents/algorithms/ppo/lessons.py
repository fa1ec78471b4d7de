"""Recorded games as decisions to imitate."""

from typing import NamedTuple

import numpy as np

from ....engine.capabilities import ReadsLessons
from ....engine.env.compiled_encoding import CompiledEncoding
from ....engine.env.encoding import HISTORY, Batch, encoding_of
from ....engine.errors import InputError
from ....engine.files import TextFile
from ....engine.game import Game
from ...learning.remembering import remember_last

LEAST_GAMES = 20


class Lessons(NamedTuple):
    """Recorded decisions, with the action that was taken at each and the game that it is from."""

    decisions: Batch
    actions: np.ndarray
    """Each is the action that is nearest to the recorded move."""
    games: np.ndarray
    """The games that have any decision are numbered from zero."""


def lesson_reader(game: Game) -> ReadsLessons:
    """Return the game as a reader of recorded games, or raise InputError if it is none."""
    if not isinstance(game, ReadsLessons):
        raise InputError(f"{game.name} has no recorded games to imitate")
    return game


@remember_last
def lessons_from(game: Game, file: TextFile | None, version: int, history: bool) -> Lessons:
    """Read every decision with a real choice whose mover's cards are known.

    A move that is not among the legal actions, such as a fold where a check was free, is left out.
    """
    reader = lesson_reader(game)
    if file is None:
        raise InputError("imitation needs --histories FILE")
    encoding = encoding_of(game, version, history)
    assert isinstance(encoding, CompiledEncoding)
    decisions = []
    actions = []
    games = []
    for number, lessons in enumerate(reader.lessons(file)):
        past: list[tuple[int, int]] = []
        for before, move, is_known in lessons:
            seat = int(before["to_move"])
            action = encoding.kernels.action_for(before, move)
            if is_known:
                decision = encoding.empty_batch(1, game.seats)
                decision.seat[0] = seat
                encoding.encode_record(before, decision.observation[0], decision.legal[0])
                if HISTORY in encoding.features:
                    encoding.write_history(past, seat, int(before["seats"]), decision.observation[0])
                if decision.legal[0, action] and decision.legal.sum() > 1:
                    decisions.append(decision)
                    actions.append(action)
                    games.append(number)
            past.append((seat, action))
    count = len(set(games))
    if count < LEAST_GAMES:
        raise InputError(
            f"{file.name} has {count} hands with a move by a player whose cards are known; it needs {LEAST_GAMES}"
        )
    joined = Batch(*map(np.concatenate, zip(*decisions, strict=True)))
    _, game_numbers = np.unique(games, return_inverse=True)
    return Lessons(joined, np.array(actions), game_numbers)
