"""Finding the form of tree that a game has."""

from typing import Any

from ....engine.capabilities import HasFlatTree, IsPublicTree, spot_tree
from ....engine.game import Game
from .flat_form import FlatForm
from .game_tree import GameTree, Solvable
from .postflop_form import PostflopForm
from .public_form import PublicForm

SMALL_STATES = 100_000
SMALL_DECISIONS = 50_000
"""A game is small if its flat tree has at most SMALL_STATES states, or its public tree this many information sets."""


def is_postflop(game: Game) -> bool:
    """Tell whether a game is a post-flop spot, whose public tree starts with a board."""
    return spot_tree(game) is not None


def tree_of(game: Game) -> Solvable[Any]:
    """Return the form through which a game is solved, or raise InputError if it has no tree."""
    if isinstance(game, HasFlatTree):
        return FlatForm(game)
    return PostflopForm(game) if is_postflop(game) else PublicForm(game)


def small_tree(game: Game) -> GameTree | None:
    """Return the form of a game that is small enough to be exploited exactly at every checkpoint, or else None."""
    if isinstance(game, HasFlatTree):
        return FlatForm(game) if game.has_at_most(SMALL_STATES) else None
    if is_postflop(game) or not isinstance(game, IsPublicTree):
        return None
    tree = PublicForm(game)
    return tree if tree.count_decisions() <= SMALL_DECISIONS else None
