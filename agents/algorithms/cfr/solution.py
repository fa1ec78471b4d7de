"""A strategy for both players of a public tree, with exact values at any place in it.

Arrays by hand have an entry for each hand of the tree's holdings, under the real suits of the place's cards.
"""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from ....engine.compiled.lanes import as_floats
from ....engine.trees.nodes import CHANCE
from ....engine.trees.public_tree import Place, PublicTree
from ...learning.memory import require_memory
from .decisions import FOLLOW, MARK, RESPOND, Tables
from .game_tree import Response, exploitability_of
from .layout import Layout
from .rivers import RiverSolver
from .walker import Walker, no_locks


class Solution:
    """A strategy with its values. It reads its table in place, and several threads may use it."""

    def __init__(
        self, layout: Layout, table: np.ndarray, sums: np.ndarray | None = None, locks: Sequence[str] = ()
    ) -> None:
        """Take a table to which the strategy is in proportion.

        The table may end before the rivers if the `sums` are given. The rivers are then solved again when they are
        needed, and keep to the `locks`.
        """
        self.layout = layout
        self.tree = layout.tree
        self.table = table
        self._known_sums = sums
        self._locks = locks
        self._lock = threading.RLock()
        self._walked: tuple[int, int, int] | None = None
        """This is the player, the board and the block whose values the walker's rows hold now."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return the solution itself, since it never changes."""
        return self

    @classmethod
    def from_dense(cls, tree: PublicTree, strategy: np.ndarray) -> Self:
        """Make the solution of a tree without a board, from a strategy [node, hand]."""
        layout = Layout(tree)
        return cls(layout, layout.table_from(strategy))

    @property
    def has_rivers(self) -> bool:
        return len(self.table) == self.layout.cells

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.layout)

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.table, self.table, self.table, no_locks(self.layout))

    @cached_property
    def _rivers(self) -> RiverSolver:
        return RiverSolver(self.layout, self._tables, self._locks)

    def _tables_with(self, board: int) -> Tables:
        """Return tables that cover this board, which is solved first if it is a river that was left out."""
        if self.has_rivers or board < self.layout.early_boards:
            return self._tables
        with self._lock:
            table = self._rivers.solved(board)
        return Tables(table, table, table, self._tables.locked, self.layout.cells_of(board).start)

    def whole(self) -> "Solution":
        """Return this solution with all of its rivers, which may take as long as solving it did."""
        with self._lock:
            return self if self.has_rivers else self._completed

    @cached_property
    def _completed(self) -> "Solution":
        require_memory(self.layout.cells * self.table.itemsize, "all of its rivers need", "Study them one at a time.")
        table = np.empty(self.layout.cells, self.table.dtype)
        table[: len(self.table)] = self.table
        for board in range(self.layout.early_boards, len(self.layout.boards)):
            table[self.layout.cells_of(board)] = self._rivers.solved(board)
        return Solution(self.layout, table)

    def strategy_at(self, place: Place) -> np.ndarray:
        """Return the probabilities as [action, hand]. They are uniform for a hand that the mover cannot have."""
        board, hand_map = self.layout.runouts.locate(place.cards)
        tables = self._tables_with(board)
        cells = self.layout.cell_numbers(board, place.node) - tables.first_cell
        weights = np.zeros((len(cells), len(hand_map)))
        weights[:, self.layout.hands[self.tree.player(place.node)]] = as_floats(tables.played[cells])
        totals = weights.sum(axis=0)
        even = np.full_like(weights, 1 / len(weights))
        return np.asarray(np.divide(weights, totals, out=even, where=totals > 0)[:, hand_map])

    def reach_at(self, place: Place) -> np.ndarray:
        """Return the reach as [player, hand]: a hand's weight, times the chance of its player's own moves to here."""
        nodes = self.tree.nodes
        reach = self.tree.holdings.weights * self.tree.holdings.is_live(place.cards)
        for node in self.tree.path(place.node):
            parent = int(nodes["parent"][node])
            player = self.tree.player(parent)
            if player < CHANCE:
                before = Place(parent, place.cards[: nodes["street"][parent]])
                reach[player] *= self.strategy_at(before)[node - nodes["first_child"][parent]]
        return np.asarray(reach)

    def opponent_mass(self, place: Place, player: int) -> np.ndarray:
        """Sum the opponent's reach that each hand leaves possible. A hand's value, divided by that, is its EV."""
        holdings = self.tree.holdings
        board = self.tree.nodes["board"][place.node]
        mass = holdings.mass_against(self.reach_at(place)[1 - player], board)
        return np.asarray(mass * holdings.boards[board]["scale"] * holdings.is_live(place.cards))

    def chance_of_cards(self, place: Place) -> float:
        """Return the chance of the place's cards, for two hands that hold none of them."""
        return self.layout.runouts.chance_of(len(place.cards))

    def sums(self) -> np.ndarray:
        """Return each player's values wherever a card is due, as [player, early board, deal, hand]."""
        with self._lock:
            if self._known_sums is None:
                self._walked = None
                self._known_sums = self._walker.outcome(self._tables).sums
            return self._known_sums

    def _values(self, place: Place, player: int, nodes: Sequence[int]) -> np.ndarray:
        """Return a player's values [node, hand] at some nodes of the place's block, which is walked if need be."""
        layout = self.layout
        board, hand_map = layout.runouts.locate(place.cards)
        block = layout.block_of(place.node)
        values = np.zeros((len(nodes), len(hand_map)))
        with self._lock:
            if self._walked != (player, board, block):
                self._walked = None
                if board < layout.early_boards:
                    self._walker.shared.sums[:] = self.sums()[player]
                self._walker.spread_to(self._tables, player, board)
                self._walker.walk_block(self._tables_with(board), player, board, block)
                self._walked = player, board, block
            values[:, layout.hands[player]] = [self._walker.values_at(node, player) for node in nodes]
        return np.asarray(values[:, hand_map])

    def values_at(self, place: Place, player: int) -> np.ndarray:
        """Return each hand's return for the whole hand, summed over the opponent's combinations by their reach."""
        return np.asarray(self._values(place, player, [place.node])[0])

    def action_values_at(self, place: Place) -> np.ndarray:
        """Return the mover's values after each action, as [action, hand]."""
        return self._values(place, self.tree.player(place.node), self.tree.children(place.node))

    def move_values(self, view: Any) -> dict[str, list[float]]:
        """Return the EV of each of a mover's actions. There are none on a line that its opponent never takes."""
        place = self.tree.place(view.line)
        hand = self.tree.holdings.names.index(view.hand)
        mass = self.opponent_mass(place, view.seat)[hand]
        if mass <= 0:
            return {}
        values = self.action_values_at(place)[:, hand] / mass
        return {action: [value] for action, value in zip(view.legal_actions, values.tolist(), strict=True)}

    def reply_values_at(self, place: Place, player: int) -> np.ndarray:
        """Return the values of a best response from here on, as `values_at` gives those of the strategy."""
        layout = self.layout
        walker = self._walker
        board, hand_map = layout.runouts.locate(place.cards)
        values = np.zeros(len(hand_map))
        with self._lock:
            self._walked = None
            if board < layout.early_boards:
                walker.run(self.whole()._tables, walker.walks(np.array([player]), RESPOND))
            walker.spread_to(self._tables, player, board)
            walker.walk_block(self._tables_with(board), player, board, layout.block_of(place.node), RESPOND)
            values[layout.hands[player]] = walker.values_at(place.node, player)
        return np.asarray(values[hand_map])

    def _by_seat(self, mode: int, marks: np.ndarray | None = None) -> np.ndarray:
        """Walk the whole tree for each seat in this mode, and return what each wins."""
        if not self.has_rivers:
            return self.whole()._by_seat(mode, marks)
        tables = self._tables if marks is None else self._tables._replace(average=marks)
        with self._lock:
            self._walked = None
            return self._walker.returns(tables, mode)

    def returns(self) -> np.ndarray:
        """Work out each seat's expected return."""
        return self._by_seat(FOLLOW)

    def best_response(self, marks: np.ndarray | None = None) -> Response:
        """Work out what a best response wins. Given `marks`, a table of zeros, it also writes its moves there."""
        returns = self._by_seat(RESPOND if marks is None else MARK, marks)
        own_returns = self.returns() if self.layout.has_rake else 0.0
        strategy = np.zeros(0) if marks is None else marks
        return Response(exploitability_of(returns, own_returns), returns, strategy)
