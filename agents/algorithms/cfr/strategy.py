"""The agent that plays a table of probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ....engine.agent import Agent, Player
from ....engine.betting import CALL
from ....engine.capabilities import HasPublicTree, IsPublicTree, StatesProbabilities
from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.pointers import span_of, spanned, spanned_rows
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import uniform
from ....engine.errors import InputError
from ....engine.game import Action, Game
from ....engine.games.registry import make_game
from ....engine.trees.nodes import CHANCE, NODE
from ....engine.trees.public_tree import PublicTree
from ...learning.interface import Tensors, TrainedAgent


def solvable(game: Game) -> HasPublicTree:
    if not isinstance(game, HasPublicTree):
        raise InputError(
            f"{game.name} has no public tree to solve; Unit War, the small pokers and small plain games can be"
        )
    return game


@kernel
def _play_table(state: Record, table: Record, stream: Record) -> float:
    node, strategy = spanned(state.nodes, NODE)[state.node], spanned_rows(table, np.float64, state.size)
    point, move = uniform(stream), 0
    for child in range(node.children):
        chance = strategy[node.first_child + child, state.hands[state.to_move]]
        if chance > 0 and point >= 0:
            move, point = child, point - chance
    return float(move)


@dataclass(frozen=True)
class TablePlayer:
    tree: PublicTree
    strategy: np.ndarray

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        chances = self.strategy[
            self.tree.children(self.tree.find(view.line)), self.tree.holdings.names.index(view.hand)
        ]
        return dict(zip(view.legal_actions, chances.tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return str(rng.choice(view.legal_actions, p=list(self.action_probabilities(view).values())))


class Strategy(TrainedAgent):
    """A probability for each move at each decision with each hand."""

    name: ClassVar[str] = "strategy"
    fixed_keys = ("game",)
    game: str
    """The spec that it was solved for."""

    @classmethod
    def encoding_version(cls, game: Game) -> int:
        return 1

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        tree = solvable(game).public_tree
        own = tree if self.game == game.spec else solvable(make_game(self.game)).public_tree
        if "strategy" not in weights or weights["strategy"].shape != own.shape:
            raise InputError(f"its weights are not a strategy for {self.game}")
        strategy = own.normalised(weights["strategy"])
        return {"strategy": strategy if own is tree else _translated(strategy, own, tree)}

    @property
    def table(self) -> np.ndarray:
        return self._weights["strategy"]

    def new_policy(self, game: Game) -> Policy:
        return Policy(_play_table, span_of(self.table), [self.table])

    def new_player(self, game: Game) -> Player:
        return TablePlayer(solvable(game).public_tree, self.table)


def _nearest(tree: PublicTree, node: int, move: float) -> int:
    """The child for the nearest move of the same kind. A move whose kind is not on offer becomes a call."""
    moves: list[float] = tree.nodes["move"][tree.children(node)].tolist()
    kindred = [other for other in moves if other == move or min(other, move) > 0] or [CALL]
    return tree.children(node)[moves.index(min(kindred, key=lambda other: abs(other - move)))]


def _translated(strategy: np.ndarray, source: PublicTree, target: PublicTree) -> np.ndarray:
    """For other parameters. Each move stands for the nearest one; what has no counterpart is played uniformly."""
    known, wanted = source.holdings, target.holdings
    alike = np.array(known.names)[:, None] == np.array(wanted.names)
    cell_names = [np.array([holdings.cell_name(cell) for cell in holdings.cells]) for holdings in (known, wanted)]
    alike = np.where(alike.any(axis=0), alike, cell_names[0][:, None] == cell_names[1])

    weights, twins = np.zeros(target.shape), {0: 0}
    for node in target.decisions:
        twin = twins.get(node)
        if twin is not None and source.player(twin) < CHANCE:
            for child in source.children(twin):
                weights[_nearest(target, node, source.nodes["move"][child])] += strategy[child] @ alike
            twins |= {child: _nearest(source, twin, target.nodes["move"][child]) for child in target.children(node)}
    return target.normalised(weights)


def stating_player(game: Game, agent: Agent) -> StatesProbabilities:
    player = agent.new_player(game)
    if not isinstance(player, StatesProbabilities):
        raise InputError("it cannot state its probabilities; a bot needs a method action_probabilities(self, view)")
    return player


def stated_chances(player: StatesProbabilities, view: Any, place_of: Callable[[str], int], where: str) -> np.ndarray:
    """For each legal action."""
    chances = np.zeros(len(view.legal_actions))
    try:
        for action, chance in player.action_probabilities(view).items():
            chances[place_of(str(action))] += float(chance)
        if not (abs(chances.sum() - 1) < 1e-6 and chances.min() >= 0):
            raise InputError(f"{chances.tolist()} are not probabilities that add up to 1")
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"action_probabilities {where}: {cause}") from None
    return chances


def stated_strategy(game: Game, agent: Agent) -> np.ndarray:
    """Ask an agent for its probabilities at every decision."""
    if isinstance(agent, Strategy):
        return agent.table
    assert isinstance(game, IsPublicTree)
    player, tree, weights = stating_player(game, agent), game.public_tree, np.zeros(game.public_tree.shape)

    def place_of(node: int, action: str) -> int:
        return tree.child(node, action) - tree.children(node).start

    for node in tree.decisions:
        for hand in np.flatnonzero(tree.holdings.weights[tree.player(node)]):
            view = game.view_at(node, tree.player(node), int(hand))
            where = f"with {view.hand} at '{view.line}'"
            weights[tree.children(node), hand] = stated_chances(player, view, partial(place_of, node), where)
    return tree.normalised(weights)
