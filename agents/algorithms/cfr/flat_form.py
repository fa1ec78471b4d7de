"""A game as a flat tree, which any small game that lists its chance outcomes has."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import HasFlatTree
from ....engine.errors import InputError, located
from ....engine.game import Game, State
from ....engine.trees.flat_tree import FlatTree
from ...learning.interface import Tensors
from .flat import Flat, iterate_flat, mark_best_response
from .flat_strategy import FlatStrategy
from .game_tree import GameTree, Response, exploitability_of, refuse_postflop_options, stated_chances, stating_player
from .iterations import Iterations, Options, PlainTables
from .variants import SAMPLED, VARIANTS
from .walker import Threads

_TARGET_SHARE_OF_STAKES = 1e-4


class FlatIterations(Iterations):
    """CFR's iterations on a flat tree."""

    def __init__(self, form: "FlatForm", algorithm: str) -> None:
        self._form = form
        self._variant = VARIANTS[algorithm]
        self.cost = form.shape[0] + form.tree.endings.size
        self.samples = form.count_decisions()
        self._use(PlainTables.empty(form.shape, form.normalised))

    def _use(self, tables: PlainTables) -> None:
        self._tables = tables
        self._flat = Flat.of(self._form.tree, tables.strategy)

    def run(self, first: int, last: int) -> None:
        kept_shares = self._variant.positive_kept(np.arange(first + 1.0, last + 1.0))
        iterate_flat(self._flat, self._variant, self._tables, first, kept_shares)

    def _average_strategy(self) -> np.ndarray:
        return self._form.normalised(self._tables.average)

    def exploitability(self) -> float:
        return self._form.best_response(self._average_strategy()).exploitability

    def figures(self) -> dict[str, float]:
        return {"value": self._form.returns(self._average_strategy())[0]}

    def weights(self) -> Tensors:
        return self._form.weights(self._average_strategy())

    def state(self) -> Tensors:
        return self._tables._asdict()

    def load(self, state: Tensors, iterations: int) -> None:
        self._use(PlainTables.of(state))


class FlatForm(GameTree):
    """The form of a game with a flat tree.

    A strategy has a row for each move at each information set, and one column.
    """

    def __init__(self, game: Game) -> None:
        assert isinstance(game, HasFlatTree)
        self._game = game

    @cached_property
    def tree(self) -> FlatTree:
        """Return the tree, which is only listed when it is first needed."""
        with located(self._game.spec):
            return self._game.flat_tree()

    @property
    def shape(self) -> tuple[int, int]:
        return self.tree.shape

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        return self.tree.normalised(weights)

    def _chances_of_endings(self, flat: Flat) -> np.ndarray:
        return np.asarray(flat.reach[self.tree.endings].prod(axis=1))

    def own_reach(self, strategy: np.ndarray) -> np.ndarray:
        return Flat.of(self.tree, strategy).reach[:, None]

    def returns(self, strategy: np.ndarray) -> np.ndarray:
        return np.asarray(self._chances_of_endings(Flat.of(self.tree, strategy)) @ self.tree.payoffs)

    def best_response(self, strategy: np.ndarray) -> Response:
        flat = Flat.of(self.tree, strategy)
        own_returns = self._chances_of_endings(flat) @ self.tree.payoffs
        response = np.zeros(self.shape)
        returns = np.array([mark_best_response(flat, player, response) for player in range(self.tree.players)])
        return Response(exploitability_of(returns, own_returns), returns, response)

    def iterations(self, options: Options, seed: int, threads: Threads) -> Iterations:
        return FlatIterations(self, options.algorithm)

    def check_solver(self, options: Options) -> None:
        refuse_postflop_options(options)
        if options.locks or options.algorithm == SAMPLED:
            raise InputError("locks and the sampled algorithm are for games with a public tree")
        assert self.tree  # listing it refuses a game that is too large

    def default_target(self) -> float:
        uniform = Flat.of(self.tree, self.normalised(np.zeros(self.shape)))
        stakes = self._chances_of_endings(uniform) @ np.abs(self.tree.payoffs).mean(axis=1)
        return _TARGET_SHARE_OF_STAKES * float(stakes)

    def count_decisions(self) -> int:
        return len(self.tree.decisions)

    def _states(self) -> Sequence[State]:
        with located(self._game.spec):
            return self._game.decision_states()

    def decision_states(self) -> Iterator[tuple[State, dict[str, int]]]:
        states = self._states()
        for state, first in zip(states, self.tree.decisions["first_child"].tolist(), strict=True):
            yield state, {str(action): row for row, action in enumerate(state.legal_actions(), start=first)}

    def stated_strategy(self, agent: Agent) -> np.ndarray:
        states = self._states()
        player = stating_player(self._game, agent)
        strategy = [1.0] * self.tree.players  # the first rows stand for each player before any move
        for state in states:
            assert state.to_move is not None
            view: Any = state.view(state.to_move)
            names = list(map(str, view.legal_actions))
            strategy += stated_chances(player, view, names.index, f"at {view.observation!r}").tolist()
        return np.array(strategy)[:, None]

    def agent(self, locks: tuple[str, ...] = ()) -> FlatStrategy:
        return FlatStrategy()

    def weights(self, strategy: np.ndarray) -> Tensors:
        """Return a strategy's weights, sorted by the information sets' keys so that playing needs no tree."""
        order = np.argsort(self.tree.keys)
        rows = np.column_stack([self.tree.decisions["first_child"], self.tree.decisions["children"]])
        return {"keys": self.tree.keys[order], "rows": rows[order], "strategy": strategy[:, 0].astype(np.float32)}
