"""Recorded games as decisions to imitate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ....engine.capabilities import ReadsLessons
from ....engine.errors import InputError
from ....engine.files import TextFile
from ....engine.game import Game
from .environment import Decisions, options_of, retraced

LEAST_GAMES = 20


class Lessons(NamedTuple):
    decisions: Decisions
    choices: np.ndarray
    """The place of the option that is nearest to the recorded move."""
    actions: np.ndarray
    games: np.ndarray
    """Numbered from zero, among those with a decision."""


@lru_cache(maxsize=1)
def lessons_from(game: Game, file: TextFile | None) -> Lessons:
    """Every real choice whose mover's cards are known. A fold where a check was free is no option, and is left out."""
    if not isinstance(game, ReadsLessons):
        raise InputError(f"{game.name} has no recorded games to imitate")
    if file is None:
        raise InputError("imitation needs --histories FILE")
    encoding, decisions, labels = options_of(game), [], []
    for number, lessons in enumerate(game.lessons(file)):
        moves: list[tuple[int, int]] = []
        for before, move, is_known in lessons:
            action = encoding.action(before, move)
            if is_known:
                decision, options = retraced(encoding, moves, before, int(before["seats"]))
                if len(options) > 1 and action in options["action"]:
                    decisions.append(decision)
                    labels.append((options["action"].tolist().index(action), action, number))
            moves.append((int(before["to_move"]), action))
    if (count := len({number for *_, number in labels})) < LEAST_GAMES:
        raise InputError(
            f"{file.name} has {count} hands with a move by a player whose cards are known; it needs {LEAST_GAMES}"
        )
    choices, actions, games = np.array(labels).T.copy()
    return Lessons(Decisions.join(decisions), choices, actions, np.unique(games, return_inverse=True)[1])
