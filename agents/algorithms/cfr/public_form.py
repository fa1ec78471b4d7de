"""A game as a public tree, with a vector over the private hands at each node. That is far quicker than a flat tree."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import IsPublicTree
from ....engine.compiled.jit import kernel
from ....engine.compiled.rules import CompiledGame
from ....engine.game import Game, State
from ....engine.trees.nodes import CHANCE
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Tensors
from ...learning.memory import require_memory
from .game_tree import GameTree, Response, refuse_postflop_options, stated_chances, stating_player
from .iterations import Iterations, Options
from .layout import Layout
from .locks import read_locks
from .public_iterations import PublicIterations
from .sampled import SampledIterations
from .solution import Solution
from .strategy import Strategy, solvable, strategy_weights
from .variants import SAMPLED
from .walker import Threads

BYTES_A_CELL = 250
"""For each node and hand, this covers the solver's tables, an evaluation's, and the checkpoints that a run holds."""
_TARGET_SHARE_OF_POT = 5e-5


def place_among(tree: PublicTree, node: int, action: str) -> int:
    """Return an action's place among a node's children."""
    return tree.child(node, action) - tree.children(node).start


@kernel
def _multiply_down(nodes: np.ndarray, strategy: np.ndarray, reach: np.ndarray) -> None:
    """Fill in `reach` [node, hand] after each move, as the mover's reach before it times the move's chance."""
    for node in nodes:
        if node.kind < CHANCE:
            for child in range(node.first_child, node.first_child + node.children):
                for hand in range(strategy.shape[1]):
                    reach[child, hand] = reach[node.last[node.kind], hand] * strategy[child, hand]


class PublicForm(GameTree):
    """The form of a small poker. A strategy is [node, hand]: the chance of the move that leads to that node."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._tree = solvable(game).public_tree

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._tree)

    def solution(self, strategy: np.ndarray) -> Solution:
        """Return a strategy as a `Solution`, which has its values."""
        return Solution(self._layout, self._layout.table_from(strategy))

    @property
    def shape(self) -> tuple[int, int]:
        return self._tree.shape

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        return self._tree.normalised(weights)

    def own_reach(self, strategy: np.ndarray) -> np.ndarray:
        reach = np.ones((len(strategy) + 2, strategy.shape[1]))  # `last` has two places for before any move
        _multiply_down(self._tree.nodes, strategy, reach)
        return reach[: len(strategy)]

    def returns(self, strategy: np.ndarray) -> np.ndarray:
        return self.solution(strategy).returns()

    def best_response(self, strategy: np.ndarray) -> Response:
        response = self.solution(strategy).best_response(marks=np.zeros(self._layout.cells))
        return response._replace(strategy=self._layout.by_node(response.strategy))

    def iterations(self, options: Options, seed: int, threads: Threads) -> Iterations:
        if options.algorithm == SAMPLED:
            return SampledIterations(self._layout, options, seed)
        return PublicIterations(self._layout, options, threads)

    def check_solver(self, options: Options) -> None:
        refuse_postflop_options(options)
        nodes, hands = self.shape
        reason = f"the tree has {nodes:,} nodes and {hands:,} hands, which need"
        require_memory(nodes * hands * BYTES_A_CELL, reason, "Use fewer bet sizes or narrower ranges.")
        read_locks(self._tree, options.locks)  # which refuses a lock that it cannot read

    def default_target(self) -> float:
        return _TARGET_SHARE_OF_POT * self._tree.pot

    def count_decisions(self) -> int:
        hands = np.count_nonzero(self._tree.holdings.weights, axis=1)
        return int(hands[self._tree.nodes["kind"][self._tree.decisions]].sum())

    def _views(self) -> Iterator[tuple[int, int, Any]]:
        """Yield each decision's node, each hand of its player's range, and what that player sees there."""
        assert isinstance(self._game, IsPublicTree)
        for node in self._tree.decisions:
            player = self._tree.player(node)
            for hand in np.flatnonzero(self._tree.holdings.weights[player]).tolist():
                yield node, hand, self._game.view_at(node, player, hand)

    def decision_states(self) -> Iterator[tuple[State, dict[str, int]]]:
        assert isinstance(self._game, CompiledGame)
        rng = np.random.default_rng(0)
        for node, hand, view in self._views():
            cells = {self._tree.actions[child]: child * self.shape[1] + hand for child in self._tree.children(node)}
            yield self._game.sample_state(view, rng), cells

    def stated_strategy(self, agent: Agent) -> np.ndarray:
        if isinstance(agent, Strategy):
            return agent.table
        tree = self._tree
        player = stating_player(self._game, agent)
        weights = np.zeros(self.shape)
        for node, hand, view in self._views():
            where = f"with {view.hand} at '{view.line}'"
            weights[tree.children(node), hand] = stated_chances(player, view, partial(place_among, tree, node), where)
        return tree.normalised(weights)

    def agent(self, locks: tuple[str, ...] = ()) -> Strategy:
        return Strategy(game=self._game.spec)

    def weights(self, strategy: np.ndarray) -> Tensors:
        return strategy_weights(strategy)
