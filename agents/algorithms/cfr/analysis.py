"""A strategy as tables to read: by hand, by cell of the chart, and by line."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ....engine.trees.public_tree import PublicTree
from .values import Evaluation

UNREACHED = 0.001
"""An average strategy is never exactly zero. A cell that gets here less often than this is greyed out."""
_DECIMALS = 7


class _Hands(NamedTuple):
    """The hands of the player to move at a decision. Each array has an entry for each hand."""

    dealt: np.ndarray
    """This counts its combinations in the range."""
    here: np.ndarray
    """This counts those that the player's own moves bring here."""
    opponent_mass: np.ndarray
    """This divides a counterfactual value into an EV."""


class Analysis:
    """A strategy's frequencies and EVs. An EV counts the whole hand, the ante included."""

    def __init__(self, tree: PublicTree, strategy: np.ndarray) -> None:
        self.tree = tree
        self._strategy = strategy
        self._sides = [Evaluation(tree, strategy) for _ in (0, 1)]
        for player, side in enumerate(self._sides):
            side.value(player)

    def _hands_at(self, node: int) -> _Hands:
        player = self.tree.player(node)
        record = self.tree.nodes[node]
        side = self._sides[player]
        counts = self.tree.holdings.boards["count"][0]  # the opponent's mass has the chance of a board card
        return _Hands(
            dealt=counts * self.tree.holdings.weights[player],
            here=counts * side.reach[record["last"][player]],
            opponent_mass=side.opponent_mass(node),
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        """Give a row for each decision, hand and action. Its `ev` is the action's."""
        tree = self.tree
        for node in tree.decisions:
            hands = self._hands_at(node)
            player = tree.player(node)
            line = tree.line(node)
            for hand in np.flatnonzero(hands.dealt)[::-1]:
                for child in tree.children(node):
                    yield {
                        "line": line,
                        "player": player + 1,
                        "hand": tree.holdings.names[hand],
                        "reach": round(float(hands.here[hand] / hands.dealt[hand]), _DECIMALS),
                        "action": tree.actions[child],
                        "probability": round(float(self._strategy[child, hand]), _DECIMALS),
                        "ev": _ratio(self._sides[player].values[child, hand], hands.opponent_mass[hand]),
                    }

    def cells(self, node: int) -> list[dict[str, Any]]:
        """Give a row for each action and cell of the chart. Cells out of the range are there too, unreached.

        `ev` is the cell's under the strategy, and `action_ev` is what it would be if all its hands took this action.
        """
        holdings = self.tree.holdings
        hands = self._hands_at(node)
        values = self._sides[self.tree.player(node)].values

        def by_cell(figures: np.ndarray) -> np.ndarray:
            return np.bincount(holdings.cells, figures, holdings.chart_size)

        dealt = by_cell(hands.dealt)
        here = by_cell(hands.here)
        weights = np.where(here[holdings.cells] > 0, hands.here, hands.dealt)
        weight = by_cell(weights)
        mass = by_cell(weights * hands.opponent_mass)
        value = by_cell(weights * values[node])
        rows = []
        for child in self.tree.children(node):
            taken = by_cell(weights * self._strategy[child])
            action_value = by_cell(weights * values[child])
            rows += [
                {
                    "cell": cell,
                    "hand": holdings.cell_name(cell),
                    "in_range": bool(dealt[cell]),
                    "reach": _ratio(here[cell], dealt[cell]) or 0.0,
                    "reached": bool(here[cell] > UNREACHED * dealt[cell]),
                    "ev": _ratio(value[cell], mass[cell]),
                    "action": self.tree.actions[child],
                    "frequency": _ratio(taken[cell], weight[cell]) or 0.0,
                    "action_ev": _ratio(action_value[cell], mass[cell]),
                }
                for cell in range(holdings.chart_size)
            ]
        return rows

    def share_of_deals(self, node: int) -> float:
        """Work out the chance that a game gets to this decision."""
        hands = self._hands_at(node)
        return float(hands.here @ hands.opponent_mass / self.tree.holdings.deal_weights.sum())

    def frequencies(self, node: int) -> dict[str, float]:
        """Work out how often each action is taken, over all deals that get here."""
        hands = self._hands_at(node)
        weights = hands.here * hands.opponent_mass
        if weights.sum() <= 0:
            weights = np.ones(len(weights))
        shares = weights / weights.sum()
        return {self.tree.actions[child]: float(self._strategy[child] @ shares) for child in self.tree.children(node)}

    def lines(self, player: int, most: int) -> list[dict[str, Any]]:
        """Give, for the shortest lines and each cell, how often the player takes all of their own moves in it."""
        tree = self.tree
        rows = []
        for node in _first_decisions(tree, player, most):
            about = {
                tree.actions[child]: {"line": tree.line(child), "own": self._own_moves(child, player)}
                for child in tree.children(node)
            }
            rows += [
                row | about[row["action"]] | {"frequency": row["reach"] * row["frequency"]} for row in self.cells(node)
            ]
        return rows

    def _own_moves(self, node: int, player: int) -> str:
        tree = self.tree
        return "-".join(
            tree.actions[s].split()[0] for s in tree.path(node) if tree.player(tree.nodes["parent"][s]) == player
        )


def _first_decisions(tree: PublicTree, player: int, most_lines: int) -> list[int]:
    own = [node for node in tree.decisions if tree.player(node) == player]
    return own[: max(1, int(np.searchsorted(np.cumsum(tree.nodes["children"][own]), most_lines, side="right")))]


def _ratio(top: float, bottom: float) -> float | None:
    return round(float(top / bottom), _DECIMALS) if bottom > 1e-12 else None
