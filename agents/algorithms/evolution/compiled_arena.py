"""The arena for a game with controls, in which a small network bets any amount.

Its whole loop is compiled, and networks share a deal for as long as they make the same moves. So among relatives,
a decision costs little more than the network's own arithmetic.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.compiled.policy import Policy
from ....engine.compiled.rules import CompiledGame
from ....engine.env.compiled_encoding import BETTING_KINDS
from ....engine.match import slices
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from .arena import BLOCKS, Arena, Table
from .compiled_games import STYLE_BINS, Branches, Tables, kernels_for, lay_tables
from .network import Shape


class CompiledArena(Arena):
    """The arena in which the networks of network.py play, by the kernels of compiled_games.py."""

    def __init__(self, game: CompiledGame, shape: Shape, context: TrainContext) -> None:
        self._game = game
        self._shape = shape
        self._context = context
        self._kernels = kernels_for(game.rules, shape)
        self.scales = shape.scales

    def weights(self, network: np.ndarray) -> Tensors:
        return {"champion": network}

    def network(self, weights: Tensors) -> np.ndarray:
        return weights["champion"]

    def _policy_of(self, player: np.ndarray | Agent) -> Policy:
        if isinstance(player, np.ndarray):
            return self._shape.policy(player)
        policy = player.new_policy(self._game)
        assert policy
        return policy

    def _lay(self, tables: Sequence[Table]) -> tuple[Tables, dict[int, Policy]]:
        """Convert tables for the kernels. The caller must keep the policies while it uses them, or they are freed."""
        policies: dict[int, Policy] = {}
        for table in tables:
            for player in table.players:
                if id(player) not in policies:
                    policies[id(player)] = self._policy_of(player)
        seated = [(table.game, [policies[id(player)] for player in table.players], table.weight) for table in tables]
        return lay_tables(seated), policies

    def score_blocks(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        laid, _policies = self._lay(tables)
        memo = self._shape.encoding.memo

        def block(span: tuple[int, int]) -> np.ndarray:
            totals = np.zeros(len(networks))
            branches = Branches.for_networks(len(networks), self._game.rules, self._shape)
            for first, last in slices(*span):
                self._context.check()
                moves = self._kernels.try_networks(laid, networks, memo, branches, seed, first, last, totals)
                self._context.add_samples(moves)
            return totals

        edges = [deals * number // BLOCKS for number in range(BLOCKS + 1)]
        return np.array(self._context.parallel(block, itertools.pairwise(edges)))

    def play(self, tables: Sequence[Table], seed: int) -> np.ndarray:
        laid, _policies = self._lay(tables)

        def play_table(number: int) -> np.ndarray:
            self._context.check()
            returns = np.zeros(tables[number].game.seats)
            self._context.add_samples(self._kernels.play_table(laid, seed, number, returns))
            return returns

        return np.array(self._context.parallel(play_table, range(len(tables))))

    def style(self, network: np.ndarray, deals: int, seed: int) -> list[dict[str, Any]]:
        laid, _policies = self._lay([Table(self._game, [network] * self._game.seats)])
        counts = np.zeros((STYLE_BINS, len(BETTING_KINDS)), np.int64)
        self._kernels.tally_style(laid, self._shape.encoding.memo, seed, deals, counts)
        return [
            {"equity": (cell + 0.5) / STYLE_BINS, "action": BETTING_KINDS[kind], "moves": int(counts[cell, kind])}
            for cell, kind in np.argwhere(counts).tolist()
        ]
