"""The professional: a strategy that was solved on a grid, played in the continuous game.

An amount between two of the grid's counts as one or the other at random, by the pseudo-harmonic mapping.
"""

from typing import ClassVar

import numpy as np

from ....engine.agent import Player
from ....engine.betting import CALL
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.pointers import SPAN, span_of, spanned, spanned_rows
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import uniform
from ....engine.env.batch_env import BatchEnv
from ....engine.game import Game
from ....engine.games.unit_war.grid import STRENGTHS
from ....engine.games.unit_war.rules import BETTING, FACING_RAISE
from ....engine.trees.nodes import FOLDED, NODE
from ...algorithms.cfr.solver import Cfr
from ...algorithms.cfr.strategy import Strategy, solvable
from ...algorithms.pseudo_harmonic import lower_share
from ...built_in import CompiledAgent
from ...learning.interface import Tensors

_MEMORY = record_type(
    nodes=SPAN,
    table=SPAN,  # by node and strength, the chance of the move that leads to the node
)
_LEAST_TARGET = 2e-5
_TARGET_POT_SHARE = 5e-4


@inlined
def _total(nodes: np.ndarray, node: int) -> float:
    """Return the standing bet at a node of the tree."""
    return float(min(1.0, max(nodes[node].stakes[0], nodes[node].stakes[1])))


@inlined
def _child_for(nodes: np.ndarray, parent: int, amount: float, point: float) -> tuple[int, float]:
    """Draw the child that stands for an amount, with a uniform point.

    The point comes back stretched so that it is uniform again, and so one random number serves a whole decision.
    """
    first = nodes[parent].first_child
    last = first + nodes[parent].children - 1
    node = first + 1 if nodes[first].kind == FOLDED else first
    while node < last and _total(nodes, node + 1) <= amount:
        node += 1
    if node == last or amount <= _total(nodes, node):
        return node, point
    chance = lower_share(_total(nodes, node), amount, _total(nodes, node + 1), _total(nodes, parent))
    if point < chance:
        return node, point / chance
    return node + 1, (point - chance) / (1 - chance)


@kernel
def _play_professionally(state: Record, memory: Record, stream: Record) -> float:
    """Follow the amounts so far down the grid's tree, and draw a move there."""
    nodes = spanned(memory.nodes, NODE)
    table = spanned_rows(memory.table, np.float64, STRENGTHS)
    hand = int(state.strength[state.to_move] * STRENGTHS)
    point = uniform(stream)
    node = 0
    if state.stage == FACING_RAISE:
        node, point = _child_for(nodes, node, state.stake, point)
    if state.stage != BETTING:
        node, point = _child_for(nodes, node, state.bet, point)
    if not nodes[node].children:  # a raise so small that it counts as a call
        return CALL
    chosen = nodes[node].first_child
    for child in range(nodes[node].first_child, nodes[node].first_child + nodes[node].children):
        if table[child, hand] > 0 and point >= 0:
            chosen = child
            point -= table[child, hand]
    if state.stage == BETTING:
        return max(float(state.ante), _total(nodes, chosen))
    if nodes[chosen].move < 0:  # a fold or a call
        return float(nodes[chosen].move)
    return _total(nodes, chosen) if _total(nodes, chosen) > state.bet else CALL


class Professional(Strategy):
    """Plays an equilibrium of Unit War that was solved on a grid. With another ante it keeps to its own grid."""

    name: ClassVar[str] = "professional"

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        return super().fitted(self.own_game(game), weights)

    def new_policy(self, game: Game) -> Policy:
        nodes = solvable(self.own_game(game)).public_tree.nodes
        memory = new_record(_MEMORY, nodes=span_of(nodes), table=span_of(self.table))
        return Policy(_play_professionally, memory, [nodes, self.table])

    def new_player(self, game: Game) -> Player:
        return CompiledAgent.new_player(self, game)

    def move_cost(self, game: Game) -> float:
        return 60e-9


class GridCfr(Cfr):
    """Solves Unit War by counterfactual regret minimisation, on a grid of strengths and amounts."""

    @staticmethod
    def default_target(game: Game) -> float:
        """Aim for about the exploitability that the grid itself adds, since a closer solve would gain little."""
        return max(_LEAST_TARGET, _TARGET_POT_SHARE * solvable(game).public_tree.pot)

    def agent(self, env: BatchEnv) -> Professional:
        return Professional(game=env.game.spec)
