"""A look at many of a plain game's decisions, to find out which actions and observations it has.

Saved agents depend on what it finds, so its numbers and its order must never change.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...trees.flat_tree import CHANCE
from .game import PlainGame, imprint

_RANDOM_GAMES = 200
_RANDOM_DECISIONS = 10_000
_SEARCHED_STATES = 20_000
"""A game with at most so many distinct states is seen whole."""

Decision = tuple[Any, int]
"""This is a state of the rules, and the seat to move."""


def survey(game: PlainGame, thorough: bool) -> list[Decision]:
    """List decisions of a game. Unless the survey is thorough, one will do.

    Random games reach the late decisions, and a search from the start finds the rare ones.
    """
    if not thorough:
        return list(itertools.islice(_random_decisions(game), 1))
    return [*_random_decisions(game), *_nearest_decisions(game.rules)]


def _random_decisions(game: PlainGame) -> Iterator[Decision]:
    rng = np.random.default_rng(0)
    count = 0
    for deal in range(_RANDOM_GAMES):
        state = game.new_state(0, deal)
        while state.to_move is not None:
            yield state.position, state.to_move
            count += 1
            legal = state.legal_actions()
            state.apply_legal(legal[int(rng.random() * len(legal))])
        if count >= _RANDOM_DECISIONS:
            return


def _nearest_decisions(rules: Any) -> Iterator[Decision]:
    """Search breadth first. Chance that only draws its outcomes cannot be followed."""
    waiting = deque([rules.start()])
    seen: set[bytes] = set()
    while waiting:
        position = waiting.popleft()
        mover = rules.to_move(position)
        if mover is None or (mover == CHANCE and not hasattr(rules, "chances")):
            continue
        if mover != CHANCE:
            yield position, mover
        if len(seen) >= _SEARCHED_STATES:
            continue
        moves = [move for move, _ in rules.chances(position)] if mover == CHANCE else rules.legal_actions(position)
        for move in moves:
            child = rules.apply(position, move)
            key = imprint(child)
            if key not in seen:
                seen.add(key)
                waiting.append(child)
            if len(seen) >= _SEARCHED_STATES:
                break
