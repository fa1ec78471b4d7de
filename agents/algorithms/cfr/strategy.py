"""The agent that plays a table of probabilities."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ....engine.agent import Player
from ....engine.betting import CALL
from ....engine.capabilities import HasPublicTree
from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.pointers import span_of, spanned, spanned_rows
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import uniform
from ....engine.errors import InputError
from ....engine.game import Action, Game, State
from ....engine.specs import parse_spec
from ....engine.trees.nodes import CHANCE, NODE
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent, draw_action
from .solution import Solution


def solvable(game: Game) -> HasPublicTree:
    """Return the game as one with a public tree, or raise InputError if it has none."""
    if not isinstance(game, HasPublicTree):
        raise InputError(
            f"{game.name} has no public tree to solve; Unit War, postflop, the small pokers and small plain games"
            " can be"
        )
    return game


def strategy_weights(strategy: np.ndarray) -> Tensors:
    return {"strategy": strategy.astype(np.float32)}


@kernel
def _play_table(state: Record, table: Record, stream: Record) -> float:
    """Draw a move from a strategy [node, hand]. Rounding can never pick a move that has no chance."""
    node = spanned(state.nodes, NODE)[state.node]
    strategy = spanned_rows(table, np.float64, state.size)
    point = uniform(stream)
    move = 0
    for child in range(node.children):
        chance = strategy[node.first_child + child, state.hands[state.to_move]]
        if chance > 0 and point >= 0:
            move = child
            point -= chance
    return float(move)


@dataclass(frozen=True)
class TablePlayer:
    """A player that looks each decision up in a strategy [node, hand]."""

    tree: PublicTree
    strategy: np.ndarray

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        moves = self.tree.children(self.tree.find(view.line))
        hand = self.tree.holdings.names.index(view.hand)
        chances = self.strategy[moves, hand]
        return dict(zip(view.legal_actions, chances.tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return draw_action(self.action_probabilities(view), rng)


class Strategy(TrainedAgent):
    """A probability for each move at each decision with each hand."""

    name: ClassVar[str] = "strategy"
    fixed_keys = ("game",)
    game: str
    """This is the spec of the game that it was solved for."""

    def own_game(self, game: Game) -> Game:
        """Make the game that it was solved for, which differs from this one at most in its parameters."""
        return game if self.game == game.spec else game.from_arguments(parse_spec(self.game)[1])

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        tree = solvable(game).public_tree
        own = solvable(self.own_game(game)).public_tree
        if "strategy" not in weights or weights["strategy"].shape != own.shape:
            raise InputError(f"its weights are not a strategy for {self.game}")
        strategy = own.normalised(weights["strategy"])
        if self.game != game.spec:
            strategy = _translated(strategy, own, tree)
        return {"strategy": strategy}

    @property
    def table(self) -> np.ndarray:
        """Return the strategy as [node, hand]: the chance of the move that leads to that node."""
        return self._weights["strategy"]

    def solution(self, game: Game) -> Solution:
        return Solution.from_dense(solvable(game).public_tree, self.table)

    def move_values(self, game: Game, state: State, rng: np.random.Generator) -> dict[str, list[float]]:
        assert state.to_move is not None
        return self.solution(game).move_values(state.view(state.to_move))

    def new_policy(self, game: Game) -> Policy:
        return Policy(_play_table, span_of(self.table), [self.table])

    def new_player(self, game: Game) -> Player:
        return TablePlayer(solvable(game).public_tree, self.table)


def _nearest(tree: PublicTree, node: int, move: float) -> int:
    """Return the child for the nearest move of the same kind. A move whose kind is not on offer becomes a call."""
    moves: list[float] = tree.nodes["move"][tree.children(node)].tolist()
    same_kind = [other for other in moves if other == move or min(other, move) > 0]  # all bets are above zero
    nearest = min(same_kind or [CALL], key=lambda other: abs(other - move))
    return tree.children(node)[moves.index(nearest)]


def _counterparts(source: PublicTree, target: PublicTree) -> np.ndarray:
    """Mark which hands stand for which, as [source's hand, target's hand].

    A hand's counterpart has its name. If there is none, it has all hands of the same cell of the chart.
    """
    both = (source.holdings, target.holdings)
    known_names, wanted_names = (np.array(holdings.names) for holdings in both)
    known_cells, wanted_cells = (np.array(list(map(holdings.cell_name, holdings.cells))) for holdings in both)
    same_name = known_names[:, None] == wanted_names
    same_cell = known_cells[:, None] == wanted_cells
    return np.asarray(np.where(same_name.any(axis=0), same_name, same_cell))


def _translated(strategy: np.ndarray, source: PublicTree, target: PublicTree) -> np.ndarray:
    """Carry a strategy over to the same game with other parameters.

    Each move stands for the nearest one, and what has no counterpart is played uniformly.
    """
    counterparts = _counterparts(source, target)
    weights = np.zeros(target.shape)
    twins = {0: 0}  # for a node of the target, the node of the source that stands for it
    for node in target.decisions:
        twin = twins.get(node)
        if twin is None or source.player(twin) >= CHANCE:
            continue
        for child in source.children(twin):
            weights[_nearest(target, node, source.nodes["move"][child])] += strategy[child] @ counterparts
        for child in target.children(node):
            twins[child] = _nearest(source, twin, target.nodes["move"][child])
    return target.normalised(weights)
