"""A game as a public tree, with a vector over the private hands at each node. That is far quicker than a flat tree."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import IsPublicTree
from ....engine.compiled.rules import CompiledGame
from ....engine.game import Game, State
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Tensors
from ...learning.memory import require_memory
from .game_tree import GameTree, Iterations, Response, stated_chances, stating_player
from .iterations import VARIANTS, Tables, iterate, iterate_sampled
from .locks import read_locks
from .strategy import Strategy, solvable
from .values import Evaluation, new_blocked, new_reach, spread_reach

BYTES_A_CELL = 250
"""For each node and hand, this covers the solver's tables, an evaluation's, and the checkpoints that a run holds."""
_TARGET_SHARE_OF_POT = 5e-5
_SAMPLED_COST_A_NODE = 10


class PublicIterations(Iterations):
    def __init__(self, tree: PublicTree, algorithm: str, locks: Sequence[str], seed: int) -> None:
        nodes, hands = tree.shape
        self._tree = tree
        self._algorithm = algorithm
        self._seed = seed
        self._locks = read_locks(tree, locks)
        self._locked = np.isin(np.arange(nodes), list(self._locks))
        self._values = np.zeros(tree.shape)
        self._scratch = new_blocked(tree), np.zeros(hands)
        if algorithm == "sampled":
            self.cost = _SAMPLED_COST_A_NODE * nodes
            self.samples = int(np.count_nonzero(tree.nodes["board"][tree.decisions] <= 1))  # one board is turned
            self.least_stride *= hands
        else:
            self.cost = nodes * hands
            self.samples = len(tree.decisions) * hands

    def _strategy_from(self, weights: np.ndarray) -> np.ndarray:
        strategy = self._tree.normalised(weights)
        for node, chances in self._locks.items():
            strategy[self._tree.children(node)] = chances
        return strategy

    def first_strategy(self) -> np.ndarray:
        return self._strategy_from(np.zeros(self._tree.shape))

    def use(self, tables: Tables) -> None:
        self._tables = tables
        self._reach = new_reach(self._tree)
        for player in (0, 1):
            spread_reach(self._tree.nodes, player, tables.strategy, self._reach)

    def run(self, first: int, last: int) -> None:
        tree, tables = self._tree.arrays, self._tables
        if self._algorithm == "sampled":
            iterate_sampled(
                tree, self._seed, self._locked, tables, first, last, self._reach.ravel(), self._values.ravel()
            )
        else:
            variant = VARIANTS[self._algorithm]
            iterate(tree, variant, self._locked, tables, first, last, self._reach, self._values, *self._scratch)

    def average_strategy(self) -> np.ndarray:
        return self._strategy_from(self._tables.average)

    def exploitability(self) -> float:
        return Evaluation(self._tree, self.average_strategy()).exploitability(self._locked)

    def further_figures(self) -> dict[str, float]:
        strategy = self.average_strategy()
        weights = self._tree.holdings.deal_weights
        checks = strategy[self._tree.children(0)[0]]
        figures = {"bet_frequency": float((1 - checks) @ weights / weights.sum())}
        if self._locks:
            figures["unlocked_exploitability"] = Evaluation(self._tree, strategy).exploitability()
        return figures


class PublicForm(GameTree):
    def __init__(self, game: Game) -> None:
        self._game = game
        self._tree = solvable(game).public_tree

    @property
    def shape(self) -> tuple[int, int]:
        return self._tree.shape

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        return self._tree.normalised(weights)

    def own_reach(self, strategy: np.ndarray) -> np.ndarray:
        reach = np.ones_like(new_reach(self._tree))
        for player in (0, 1):
            spread_reach(self._tree.nodes, player, strategy, reach)
        return reach[: len(strategy)]

    def returns(self, strategy: np.ndarray) -> np.ndarray:
        value = Evaluation(self._tree, strategy).value()
        return np.array([value, -value])

    def best_response(self, strategy: np.ndarray) -> Response:
        evaluation = Evaluation(self._tree, strategy)
        returns = np.array([evaluation.best_reply(0), evaluation.best_reply(1)])
        return Response(max(0.0, float(returns.mean())), returns, evaluation.best_response())

    def iterations(self, algorithm: str, locks: Sequence[str], seed: int) -> Iterations:
        return PublicIterations(self._tree, algorithm, locks, seed)

    def check_solver(self, algorithm: str, locks: Sequence[str]) -> None:
        nodes, hands = self.shape
        reason = f"the tree has {nodes:,} nodes and {hands:,} hands, which need"
        require_memory(nodes * hands * BYTES_A_CELL, reason, "Use fewer bet sizes or narrower ranges.")
        read_locks(self._tree, locks)

    def default_target(self) -> float:
        return _TARGET_SHARE_OF_POT * self._tree.pot

    def count_decisions(self) -> int:
        hands = np.count_nonzero(self._tree.holdings.weights, axis=1)
        return int(hands[self._tree.nodes["kind"][self._tree.decisions]].sum())

    def _views(self) -> Iterator[tuple[int, int, Any]]:
        """Give each node, each hand of its player's range, and what that player sees there."""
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

        def place_of(node: int, action: str) -> int:
            return tree.child(node, action) - tree.children(node).start

        for node, hand, view in self._views():
            where = f"with {view.hand} at '{view.line}'"
            weights[tree.children(node), hand] = stated_chances(player, view, partial(place_of, node), where)
        return tree.normalised(weights)

    def agent(self) -> Strategy:
        return Strategy(game=self._game.spec)

    def weights(self, strategy: np.ndarray) -> Tensors:
        return {"strategy": strategy.astype(np.float32)}
