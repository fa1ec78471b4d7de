"""The solutions that pages study. One of a flop takes hundreds of megabytes, so they have their own small cache."""

import threading
from typing import NamedTuple

from ..agents.algorithms.cfr.solution import Solution
from ..engine.game import Game
from ..infra.checkpoints import CheckpointStore
from ..infra.library import find_checkpoint
from ..infra.workspace import Workspace
from .figures import solution_of

_MOST_KEPT = 2
"""This lets a reader go to and fro between two solutions."""


class Solved(NamedTuple):
    """A saved solution with its game."""

    game: Game
    solution: Solution


_kept: dict[tuple[object, ...], Solved] = {}
"""These are the loaded solutions, in the order of their last use."""
_loading = threading.Lock()


def solved(spec: str) -> Solved:
    """Load a saved agent's solution, once for all readers. Room is made before the loading, and not after it."""
    workspace = Workspace.open()
    checkpoint = find_checkpoint(workspace, spec)
    saved_at = CheckpointStore(workspace, checkpoint.name).time_of(checkpoint)
    key = workspace.root, checkpoint.name, checkpoint.step, saved_at
    with _loading:
        found = _kept.pop(key, None)
        if found is None:
            while len(_kept) >= _MOST_KEPT:
                del _kept[next(iter(_kept))]
            game = workspace.game(checkpoint.game)
            found = Solved(game, solution_of(workspace, game, checkpoint))
        _kept[key] = found
    return found
