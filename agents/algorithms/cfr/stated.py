"""Any agent's policy in a small game, as a table of probabilities."""

from typing import NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import HasFlatTree, HasPublicTree, IsPublicTree
from ....engine.errors import InputError
from ....engine.game import Game
from .game_tree import MAX_ASKED_DECISIONS, GameTree
from .postflop_form import PostflopForm
from .public_form import PublicForm
from .solution import Solution
from .strategy import Strategy
from .trees import is_postflop, tree_of


class StatedPolicy(NamedTuple):
    """An agent's strategy, with the tree whose layout it has."""

    tree: GameTree
    strategy: np.ndarray


def stated_policy(game: Game, agent: Agent) -> StatedPolicy:
    """Ask an agent for its probabilities at every decision, or raise InputError if the game is too large for that."""
    is_table_already = isinstance(agent, Strategy) and isinstance(game, HasPublicTree)
    if not (is_table_already or isinstance(game, IsPublicTree | HasFlatTree)):
        raise InputError(
            f"the decisions of {game.name} cannot be listed. Any agent's policy is a table in the small pokers, and in"
            " small games of your own or of OpenSpiel's"
        )
    tree = tree_of(game)
    if not isinstance(tree, GameTree):
        raise InputError(f"a policy in {game.name} is too large for one table")
    decisions = tree.count_decisions()
    if decisions > MAX_ASKED_DECISIONS and not is_table_already:
        raise InputError(
            f"{game.spec} has {decisions:,} information sets, and an agent is asked at no more than"
            f" {MAX_ASKED_DECISIONS:,}; use fewer bet sizes or narrower ranges"
        )
    return StatedPolicy(tree, tree.stated_strategy(agent))


def stated_solution(game: Game, agent: Agent) -> Solution:
    """Return an agent's strategy as a `Solution`, which can be studied, in a game with a public tree."""
    if is_postflop(game):
        return PostflopForm(game).stated_strategy(agent)
    return PublicForm(game).solution(stated_policy(game, agent).strategy)
