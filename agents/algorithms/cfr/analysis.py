"""A strategy as tables to read: by hand, by cell of the chart, and by line."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ....engine.cards.deck import DECK_SIZE
from ....engine.trees.public_tree import Place, PublicTree
from .solution import Solution

UNREACHED = 0.001
"""A cell of the chart that gets to a decision less often than this counts as not reached.

An average strategy is never exactly zero, so some limit is needed.
"""
_DECIMALS = 7
_LEAST_WEIGHT = 1e-12


class Hands(NamedTuple):
    """One player's hands at a decision. Each array has an entry for each hand."""

    dealt: np.ndarray
    """This counts each hand's combinations in the range, and is zero if a turned card blocks it."""
    here: np.ndarray
    """This counts those of its combinations that the player's own moves bring here."""
    opponent_mass: np.ndarray
    """A hand's counterfactual value, divided by this, is its EV."""


class Choice(NamedTuple):
    """An action at a decision, with each hand's chance of taking it and its counterfactual value if it does."""

    action: str
    chances: np.ndarray
    values: np.ndarray


class Analysis:
    """A strategy's frequencies and EVs.

    An EV counts the whole hand, the ante included. If `fold_is_zero`, it counts only from the decision on, so that what
    the player has put in so far is no longer theirs to lose.
    """

    def __init__(self, solution: Solution, *, fold_is_zero: bool = False) -> None:
        self.solution = solution
        self.tree = solution.tree
        self.fold_is_zero = fold_is_zero

    def hands(self, place: Place, player: int) -> Hands:
        """Return how much of each of a player's hands is at a place."""
        holdings = self.tree.holdings
        # The counts are those before any board card, since the opponent's mass already has that card's chance.
        counts = holdings.boards["count"][0] * holdings.is_live(place.cards)
        return Hands(
            dealt=counts * holdings.weights[player],
            here=counts * self.solution.reach_at(place)[player],
            opponent_mass=self.solution.opponent_mass(place, player),
        )

    def values(self, place: Place, player: int) -> np.ndarray:
        """Return each hand's counterfactual value under the strategy."""
        return self._counted(self.solution.values_at(place, player), place, player)

    def choices(self, place: Place) -> list[Choice]:
        """List the actions of the player to move, with each hand's chance and value for them."""
        values = self._counted(self.solution.action_values_at(place), place, self.tree.player(place.node))
        columns = zip(self.actions(place), self.solution.strategy_at(place), values, strict=True)
        return [Choice(*column) for column in columns]

    def actions(self, place: Place) -> list[str]:
        return [self.tree.actions[child] for child in self.tree.children(place.node)]

    def _counted(self, values: np.ndarray, place: Place, player: int) -> np.ndarray:
        """Add back to counterfactual values what the player has put in, if EVs count only from the decision on."""
        if not self.fold_is_zero:
            return values
        put_in = self.tree.nodes["stakes"][place.node, player]
        return np.asarray(values + put_in * self.solution.opponent_mass(place, player))

    def rows(self, places: Iterable[Place]) -> Iterator[dict[str, Any]]:
        """Yield a row for each of these decisions, each hand and each action. Its `ev` is the action's."""
        for place in places:
            player = self.tree.player(place.node)
            hands = self.hands(place, player)
            choices = self.choices(place)
            line = self.tree.line(*place)
            for hand in np.flatnonzero(hands.dealt)[::-1]:
                for choice in choices:
                    yield {
                        "line": line,
                        "player": player + 1,
                        "hand": self.tree.holdings.names[hand],
                        "reach": round(float(hands.here[hand] / hands.dealt[hand]), _DECIMALS),
                        "action": choice.action,
                        "probability": round(float(choice.chances[hand]), _DECIMALS),
                        "ev": ratio(choice.values[hand], hands.opponent_mass[hand]),
                    }

    def cells(self, place: Place) -> list[dict[str, Any]]:
        """Return a row for each action and cell of the chart. Cells out of the range are there too, unreached.

        `ev` is the cell's under the strategy, and `action_ev` is what it would be if all its hands took this action.
        """
        holdings = self.tree.holdings
        player = self.tree.player(place.node)
        hands = self.hands(place, player)

        def by_cell(figures: np.ndarray) -> np.ndarray:
            return np.bincount(holdings.cells, figures, holdings.chart_size)

        dealt = by_cell(hands.dealt)
        here = by_cell(hands.here)
        # A cell that never gets here still has EVs, so its hands are weighed as they are dealt.
        weights = np.where(here[holdings.cells] > 0, hands.here, hands.dealt)
        weight = by_cell(weights)
        mass = by_cell(weights * hands.opponent_mass)
        value = by_cell(weights * self.values(place, player))
        rows = []
        for choice in self.choices(place):
            taken = by_cell(weights * choice.chances)
            action_value = by_cell(weights * choice.values)
            rows += [
                {
                    "cell": cell,
                    "hand": holdings.cell_name(cell),
                    "in_range": bool(dealt[cell]),
                    "reach": ratio(here[cell], dealt[cell]) or 0.0,
                    "reached": bool(here[cell] > UNREACHED * dealt[cell]),
                    "ev": ratio(value[cell], mass[cell]),
                    "action": choice.action,
                    "frequency": ratio(taken[cell], weight[cell]) or 0.0,
                    "action_ev": ratio(action_value[cell], mass[cell]),
                }
                for cell in range(holdings.chart_size)
            ]
        return rows

    def share_of_deals(self, place: Place) -> float:
        """Work out the chance that a game gets to this decision."""
        hands = self.hands(place, self.tree.player(place.node))
        share = hands.here @ hands.opponent_mass / self.tree.holdings.deal_weights.sum()
        return float(share * self.solution.chance_of_cards(place))

    def frequencies(self, place: Place) -> dict[str, float]:
        """Work out how often each action is taken, over all deals that get here."""
        hands = self.hands(place, self.tree.player(place.node))
        weights = hands.here * hands.opponent_mass
        if weights.sum() <= 0:
            weights = np.ones(len(weights))
        shares = self.solution.strategy_at(place) @ (weights / weights.sum())
        return dict(zip(self.actions(place), shares.tolist(), strict=True))

    def lines(self, player: int, most: int) -> list[dict[str, Any]]:
        """Return rows as `cells` does for the `most` shortest lines that end in a move of this player.

        A row's `frequency` is how often the player takes all of their own moves in that line, which `own` names.
        """
        tree = self.tree
        rows = []
        for place in _first_decisions(tree, player, most):
            about = {
                tree.actions[child]: {"line": tree.line(child), "own": self._own_moves(child, player)}
                for child in tree.children(place.node)
            }
            for row in self.cells(place):
                frequency = row["reach"] * row["frequency"]
                rows.append(row | about[row["action"]] | {"frequency": frequency})
        return rows

    def _own_moves(self, node: int, player: int) -> str:
        """Name a player's own moves on the way to a node, without their sizes, as in `check-raise`."""
        tree = self.tree
        own = [step for step in tree.path(node) if tree.player(tree.nodes["parent"][step]) == player]
        return "-".join(tree.actions[step].split()[0] for step in own)


def _cards_turned(tree: PublicTree, node: int) -> int:
    return int(tree.nodes["street"][node])


def decisions_before_any_card(tree: PublicTree) -> list[Place]:
    """List the decisions of the first street, shortest line first. In the small pokers these are all there are."""
    return [Place(node) for node in tree.decisions if not _cards_turned(tree, node)]


def all_decisions(tree: PublicTree) -> Iterator[Place]:
    """Yield every decision, with every order of the cards that can be turned before it."""
    deck = [card for card in range(DECK_SIZE) if card not in tree.board]
    for node in tree.decisions:
        for cards in itertools.permutations(deck, _cards_turned(tree, node)):
            yield Place(node, cards)


def count_rows(tree: PublicTree) -> int:
    """Count the rows that all decisions would take, or a few more, since turned cards block some hands."""
    hands = np.count_nonzero(tree.holdings.weights, axis=1)
    return sum(
        math.perm(DECK_SIZE - len(tree.board), _cards_turned(tree, node))
        * len(tree.children(node))
        * int(hands[tree.player(node)])
        for node in tree.decisions
    )


def _first_decisions(tree: PublicTree, player: int, most_lines: int) -> list[Place]:
    """List a player's earliest decisions, as many as have `most_lines` actions in all, and at least one."""
    own = [place for place in decisions_before_any_card(tree) if tree.player(place.node) == player]
    lines = np.cumsum([len(tree.children(place.node)) for place in own])
    return own[: max(1, int(np.searchsorted(lines, most_lines, side="right")))]


def ratio(top: float, bottom: float) -> float | None:
    """Divide, and round away the noise of the sums. Return None where the divisor has no weight."""
    return round(float(top / bottom), _DECIMALS) if bottom > _LEAST_WEIGHT else None
