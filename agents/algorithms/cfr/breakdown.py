"""A range at a decision, broken down: into the combinations of a cell, by kind of hand, and by the card turned."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....engine.capabilities import IsPublicTree
from ....engine.cards.deck import DECK_SIZE, RANKS, card_name, mask_of
from ....engine.cards.hand_kinds import HandKind, hand_kind
from ....engine.cards.range_equity import equity_by_hand
from ....engine.cards.ranges import CHART_CELLS, HANDS
from ....engine.game import Game
from ....engine.trees.public_tree import Place
from .analysis import UNREACHED, Analysis, ratio

WHOLE_RANGE = "whole range"
_LEAST_SHARE = 0.0005
"""A kind of hand that is a smaller share of the range is left out."""


def given_board(game: Game) -> int:
    """Return the mask of the hold'em board that a game starts with, or zero if it has none."""
    if not isinstance(game, IsPublicTree) or game.public_tree.holdings.cards is None:
        return 0
    return mask_of(game.view_at(0, 0, 0).board)


def _mask(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)


def board_at(place: Place, board: int) -> int:
    """Add a place's turned cards to the mask of the given board."""
    return board | _mask(place.cards)


class Group(NamedTuple):
    """Some of a player's hands at a decision. Its figures are means over the deals that get here with one of them."""

    name: str
    combinations: float
    """Each combination counts with its weight in the range, times the chance that its own moves bring it here."""
    share: float
    """This is the group's share of the deals that get here."""
    is_reached: bool
    frequencies: dict[str, float | None]
    """`frequencies` and `action_evs` are by action. They are empty for the player who is not to move."""
    action_evs: dict[str, float | None]
    ev: float | None
    equity: float | None


class RangeAt:
    """One player's range at a decision, in a game whose hands are two cards with their suits.

    `board` is the mask of the cards that are given at the root. Without any, there is no equity and no kind of hand.
    """

    def __init__(self, analysis: Analysis, place: Place, player: int, board: int) -> None:
        self._holdings = analysis.tree.holdings
        self._board = board_at(place, board)
        self._masks = self._holdings.masks
        self._hands = analysis.hands(place, player)
        self._values = analysis.values(place, player)
        self._choices = analysis.choices(place) if player == analysis.tree.player(place.node) else []
        self._opponent = analysis.solution.reach_at(place)[1 - player]

    @cached_property
    def _equities(self) -> np.ndarray:
        return np.asarray(np.nan_to_num(equity_by_hand(self._masks, self._opponent, self._board)))

    def whole(self, name: str = WHOLE_RANGE) -> Group:
        """Return the whole range as one group."""
        group = self._group(name, np.flatnonzero(self._hands.dealt))
        return group._replace(is_reached=group.share > 0)

    def combinations(self, cell: int) -> list[Group]:
        """List the range's hands in one cell of the chart, spades first."""
        members = np.flatnonzero((self._holdings.cells == cell) & (self._hands.dealt > 0))
        names = self._holdings.names
        ordered = sorted(members.tolist(), key=lambda hand: names[hand], reverse=True)
        return [self._group(names[hand], np.array([hand])) for hand in ordered]

    def kinds(self) -> list[Group]:
        """Group the hands that get here by their kind, such as top pair, with the best kind first."""
        held = np.flatnonzero(self._hands.here)
        kinds = np.array([hand_kind(mask, self._board).value for mask in self._masks[held].tolist()], str)
        groups = [self._group(kind.value, held[kinds == kind.value]) for kind in HandKind]
        return [group._replace(is_reached=True) for group in groups if group.share >= _LEAST_SHARE]

    def _group(self, name: str, members: np.ndarray) -> Group:
        """Sum up some hands.

        If none of them gets here, they are weighed as they are dealt, since they still have EVs.
        """
        hands = self._hands
        here = hands.here[members]
        mass = hands.opponent_mass[members]
        weights = here / here.sum() if here.any() else hands.dealt[members]
        deals = weights * mass
        all_deals = hands.here @ hands.opponent_mass
        return Group(
            name=name,
            combinations=float(here.sum()),
            share=float(here @ mass / all_deals) if all_deals > 0 else 0.0,
            is_reached=bool(here.sum() > UNREACHED * hands.dealt[members].sum()),
            frequencies={each.action: ratio(deals @ each.chances[members], deals.sum()) for each in self._choices},
            action_evs={each.action: ratio(weights @ each.values[members], deals.sum()) for each in self._choices},
            ev=ratio(weights @ self._values[members], deals.sum()),
            equity=ratio(deals @ self._equities[members], deals.sum()) if self._board else None,
        )


def cell_weights(analysis: Analysis, place: Place) -> np.ndarray:
    """Return, for each cell of a post-flop chart, the share of its possible combinations that the mover has here."""
    tree = analysis.tree
    size = tree.holdings.chart_size
    board = board_at(place, _mask(tree.board))
    possible = np.bincount(CHART_CELLS[(HANDS & board) == 0], minlength=size)
    here = analysis.hands(place, tree.player(place.node)).here
    return np.asarray(np.bincount(tree.holdings.cells, here, size) / possible.clip(min=1))


def across_cards(analysis: Analysis, place: Place) -> list[Group]:
    """Return the mover's whole range at this decision for each card that could have been turned last, aces first.

    A group's share is then the chance of its card, given the line.
    """
    tree = analysis.tree
    earlier = place.cards[:-1]
    board = _mask(tree.board)
    deck = [card for card in range(DECK_SIZE) if card not in (*tree.board, *earlier)]
    groups = []
    shares = []
    for card in sorted(deck, key=lambda card: (card % len(RANKS), card), reverse=True):
        other = Place(place.node, (*earlier, card))
        groups.append(RangeAt(analysis, other, tree.player(place.node), board).whole(card_name(card)))
        shares.append(analysis.share_of_deals(other))
    total = sum(shares) or 1.0
    return [group._replace(share=share / total) for group, share in zip(groups, shares, strict=True)]
