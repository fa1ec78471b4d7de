"""Solving and exploiting plain games, and the agent that plays the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from ....engine.agent import Player
from ....engine.errors import InputError, located
from ....engine.game import Action, Game, Move
from ....engine.games.plain.game import PlainGame, PlainState
from ....engine.trees.flat_tree import FlatTree, flatten
from ...learning.interface import Bench, Learner, Method, Progress, Tensors, TrainedAgent
from .best_response import response_progress
from .flat import Flat, FlatEvaluation, iterate_flat
from .iterations import VARIANTS
from .solver import Cfr, Solver
from .strategy import stated_chances, stating_player


def _tree(game: Game) -> FlatTree:
    assert isinstance(game, PlainGame)
    with located(game.spec):
        return game.flat_tree


def _weights(tree: FlatTree, strategy: np.ndarray) -> Tensors:
    """Sorted by information set, so that playing needs no tree."""
    order = np.argsort(tree.keys)
    rows = np.c_[tree.decisions["first_child"], tree.decisions["children"]]
    return {"keys": tree.keys[order], "rows": rows[order], "strategy": strategy[:, 0].astype(np.float32)}


@dataclass(frozen=True)
class FlatPlayer:
    game: PlainGame
    weights: Tensors

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        """Uniform at a decision that its own game did not have."""
        keys, key, chances = self.weights["keys"], self.game.information_set(view), np.ones(len(view.legal_actions))
        place = min(int(np.searchsorted(keys, key)), len(keys) - 1)
        first, count = self.weights["rows"][place]
        if keys[place] == key and count == len(chances):
            chances = self.weights["strategy"][first : first + count].astype(float)
        return dict(zip(view.legal_actions, (chances / chances.sum()).tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return view.legal_actions[rng.choice(len(view.legal_actions), p=list(self.action_probabilities(view).values()))]


class FlatStrategy(TrainedAgent):
    """A probability for each action at each information set."""

    name: ClassVar[str] = "flat_strategy"

    @classmethod
    def encoding_version(cls, game: Game) -> int:
        return 1

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        if set(weights) != {"keys", "rows", "strategy"} or not isinstance(game, PlainGame):
            raise InputError(f"its weights are not a strategy for {game.spec}")
        return weights

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        assert isinstance(game, PlainGame)
        return FlatPlayer(game, self.weights)

    def move_cost(self, game: Game) -> float:
        return 40e-6


class FlatSolver(Solver):
    def __init__(self, method: Cfr, tree: FlatTree, bench: Bench, state: Mapping[str, np.ndarray] | None) -> None:
        super().__init__(method, tree.normalised(np.zeros(tree.shape)), bench, state)
        self._tree, self._flat = tree, Flat.of(tree, self.tables.strategy)
        self.cells = tree.shape[0] + tree.endings.size

    def iterate(self, first: int, last: int) -> None:
        iterate_flat(self._flat, VARIANTS[self.method.algorithm], self.tables, first, last)

    def exploitability(self) -> float:
        return FlatEvaluation(self._tree, self._tree.normalised(self.tables.average)).exploitability

    def result(self) -> tuple[Tensors, dict[str, float]]:
        strategy = self._tree.normalised(self.tables.average)
        return _weights(self._tree, strategy), {"value": float(FlatEvaluation(self._tree, strategy).values[0])}


class FlatCfr(Cfr):
    """CFR on a game's whole tree."""

    def default_target(self, game: Game) -> float:
        tree = _tree(game)
        uniform = Flat.of(tree, tree.normalised(np.zeros(tree.shape)))
        return 1e-4 * float(uniform.reach[tree.endings].prod(axis=1) @ np.abs(tree.payoffs).mean(axis=1))

    def player(self, game: Game) -> FlatStrategy:
        return FlatStrategy()

    def check(self, game: Game) -> None:
        if self.locks or self.algorithm == "sampled":
            raise InputError("locks and the sampled algorithm are for games with a public tree")
        _tree(game)

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> FlatSolver:
        return FlatSolver(self, _tree(game), bench, state)


@dataclass(frozen=True)
class FlatResponder(Learner):
    tree: FlatTree
    strategy: np.ndarray

    def warm_up(self) -> None:
        FlatEvaluation(self.tree, self.strategy)

    def step(self, number: int) -> Progress:
        found = FlatEvaluation(self.tree, self.strategy)
        return response_progress(_weights(self.tree, found.response), found.exploitability, found.replies.tolist())


class FlatResponse(Method):
    """The pure strategy that wins the most from one agent."""

    name: ClassVar[str] = "best_response"
    takes = ("against",)
    _responder: FlatResponder = PrivateAttr()

    def player(self, game: Game) -> FlatStrategy:
        return FlatStrategy()

    def check(self, game: Game) -> None:
        assert isinstance(game, PlainGame)
        ((label, agent),), examples = self.materials.against.items(), dict[int, Any]()
        with located(game.spec):
            tree = flatten(game.rules, views=examples)
        with located(label):
            player, strategy = stating_player(game, agent), [1.0] * tree.players
            for seat, (position, moves) in zip(tree.decisions["kind"].tolist(), examples.values(), strict=True):
                view = PlainState(game, position, 0, [Move(*move) for move in moves]).view(seat)
                names = list(map(str, view.legal_actions))
                strategy += stated_chances(player, view, names.index, f"at {view.observation!r}").tolist()
        self._responder = FlatResponder(tree, np.array(strategy)[:, None])

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        return self._responder
