"""A strategy as tables to read: by hand, by cell of the chart, and by line."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....engine.trees.public_tree import PublicTree
from .values import Evaluation

UNREACHED = 0.001
"""An average strategy is never exactly zero. A cell that gets here less often than this is greyed out."""


class Analysis:
    def __init__(self, tree: PublicTree, strategy: np.ndarray) -> None:
        self.tree, self._strategy = tree, strategy
        self._sides = [Evaluation(tree, strategy) for _ in (0, 1)]
        for player, side in enumerate(self._sides):
            side.value(player)

    def _at(self, node: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """By hand: its combinations in the range, those that get here, its value, and the opponent's mass."""
        player, at, holdings = self.tree.player(node), self.tree.nodes[node], self.tree.holdings
        side, counts = self._sides[player], holdings.boards["count"][at["board"]]
        dealt, here = counts * holdings.weights[player], counts * side.reach[at["last"][player]]
        return dealt, here, side.values[node], side.opponent_mass(node)

    def rows(self) -> Iterator[dict[str, Any]]:
        """One for each decision, hand and action. EVs count the whole hand, the ante included."""
        tree = self.tree
        for node in tree.decisions:
            dealt, here, _, mass = self._at(node)
            player, line = tree.player(node), tree.line(node)
            for hand in np.flatnonzero(dealt)[::-1]:
                for child in tree.children(node):
                    yield {
                        "line": line,
                        "player": player + 1,
                        "hand": tree.holdings.names[hand],
                        "reach": round(float(here[hand] / dealt[hand]), 7),
                        "action": tree.actions[child],
                        "probability": round(float(self._strategy[child, hand]), 7),
                        "ev": _ratio(self._sides[player].values[child, hand], mass[hand]),
                    }

    def cells(self, node: int) -> list[dict[str, Any]]:
        """One for each cell of the chart and action. Cells out of the range are there too, unreached."""
        holdings, (dealt, here, value, mass) = self.tree.holdings, self._at(node)

        def summed(figures: np.ndarray) -> np.ndarray:
            return np.bincount(holdings.cells, figures, holdings.chart_size)

        mix = np.where(summed(here)[holdings.cells] > 0, here, dealt)
        dealt_in, here_in, mix_in, value_in, mass_in = map(summed, (dealt, here, mix, mix * value, mix * mass))
        return [
            {
                "cell": cell,
                "hand": holdings.cell_name(cell),
                "in_range": bool(dealt_in[cell]),
                "reach": _ratio(here_in[cell], dealt_in[cell]) or 0.0,
                "reached": bool(here_in[cell] > UNREACHED * dealt_in[cell]),
                "ev": _ratio(value_in[cell], mass_in[cell]),
                "action": self.tree.actions[child],
                "frequency": _ratio(taken, mix_in[cell]) or 0.0,
            }
            for child in self.tree.children(node)
            for cell, taken in enumerate(summed(mix * self._strategy[child]))
        ]

    def frequencies(self, node: int) -> dict[str, float]:
        """How often each action is taken, over all deals that get here."""
        _, here, _, mass = self._at(node)
        weights = here * mass if (here * mass).sum() > 0 else np.ones(len(here))
        return {
            self.tree.actions[c]: float(self._strategy[c] @ weights / weights.sum()) for c in self.tree.children(node)
        }

    def lines(self, player: int, most: int) -> list[dict[str, Any]]:
        """For the shortest lines and each cell: how often the player takes all of their own moves in it."""
        tree = self.tree
        return [
            row
            | {
                "line": tree.line(child),
                "own": self._own_moves(child, player),
                "frequency": row["reach"] * row["frequency"],
            }
            for node in _first_decisions(tree, player, most)
            for cells in [self.cells(node)]
            for child in tree.children(node)
            for row in cells
            if row["action"] == tree.actions[child]
        ]

    def _own_moves(self, node: int, player: int) -> str:
        tree = self.tree
        return "-".join(
            tree.actions[s].split()[0] for s in tree.path(node) if tree.player(tree.nodes["parent"][s]) == player
        )


def _first_decisions(tree: PublicTree, player: int, most_lines: int) -> list[int]:
    own = [node for node in tree.decisions if tree.player(node) == player]
    return own[: max(1, int(np.searchsorted(np.cumsum(tree.nodes["children"][own]), most_lines, side="right")))]


def _ratio(top: float, bottom: float) -> float | None:
    return round(float(top / bottom), 7) if bottom > 1e-12 else None
