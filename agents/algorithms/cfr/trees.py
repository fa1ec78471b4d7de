"""Finding the form of tree that a game has."""

from ....engine.capabilities import HasFlatTree, IsPublicTree
from ....engine.game import Game
from .flat_form import FlatForm
from .game_tree import GameTree
from .public_form import PublicForm

SMALL_STATES = 100_000
SMALL_DECISIONS = 50_000
"""A game with a flat tree of at most so many states, or a public tree of so many information sets, is small."""


def tree_of(game: Game) -> GameTree:
    """Raise InputError for a game that has no tree."""
    return FlatForm(game) if isinstance(game, HasFlatTree) else PublicForm(game)


def small_tree(game: Game) -> GameTree | None:
    """Give the tree of a game that is small enough to be exploited exactly at every checkpoint."""
    if isinstance(game, HasFlatTree):
        return FlatForm(game) if game.has_at_most(SMALL_STATES) else None
    if isinstance(game, IsPublicTree) and (tree := PublicForm(game)).count_decisions() <= SMALL_DECISIONS:
        return tree
    return None
