"""The boards that a hand can come to, with the cards that suits make alike merged.

A symmetry renames the suits, and changes neither the given board nor anything that is said about the hands. Of the
cards that symmetries turn into each other, only the lowest is dealt, and it counts for all of them.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..cards.deck import DECK_SIZE, RANK_COUNT, SUIT_COUNT
from .public_tree import PublicTree

NO_SYMMETRY = np.arange(SUIT_COUNT)[None]
"""Symmetries are rows that give each suit its new name. The first row always changes nothing."""
_PRIVATE_CARDS = 4


def _card_maps(symmetries: np.ndarray) -> np.ndarray:
    """Find the card that each symmetry makes of each card."""
    suits, ranks = np.divmod(np.arange(DECK_SIZE), RANK_COUNT)
    return np.asarray(symmetries[:, suits] * RANK_COUNT + ranks)


def _hand_maps(tree: PublicTree, card_maps: np.ndarray) -> np.ndarray:
    """Find the hand that each symmetry makes of each hand. It is -1 where that is in neither range."""
    hands = np.arange(len(tree.holdings.names))
    cards = tree.holdings.cards
    if cards is None:
        return hands[None]
    numbers = np.full((DECK_SIZE, DECK_SIZE), -1)
    numbers[cards[:, 0], cards[:, 1]] = hands
    numbers[cards[:, 1], cards[:, 0]] = hands
    return np.asarray(numbers[card_maps[:, cards[:, 0]], card_maps[:, cards[:, 1]]])


def find_symmetries(tree: PublicTree, by_hand: Iterable[np.ndarray] = (), cards: Sequence[int] = ()) -> np.ndarray:
    """List the symmetries of a tree that also keep these rows of figures by hand, and each of these cards."""
    if tree.streets == 1:
        return NO_SYMMETRY
    candidates = np.array(list(itertools.permutations(range(SUIT_COUNT))))
    card_maps = _card_maps(candidates)
    rows = np.vstack([tree.holdings.weights, *by_hand])
    holds = [
        set(card_map[list(tree.board)]) == set(tree.board)
        and all(card_map[card] == card for card in cards)
        and hand_map.min() >= 0
        and (rows[:, hand_map] == rows).all()
        for card_map, hand_map in zip(card_maps, _hand_maps(tree, card_maps), strict=True)
    ]
    return np.asarray(candidates[holds])


class Board(NamedTuple):
    """This is one board that a hand can come to, which stands for all that its symmetries make of it."""

    cards: tuple[int, ...]
    """These cards have been turned, beyond the given board."""
    parent: int
    chance: float
    """This is the chance of its last card or one like it, for two given hands that hold none of them."""
    symmetries: tuple[int, ...]
    """These are the numbers of the symmetries that still hold on it."""


class Runouts:
    """These are a tree's boards. They are numbered street by street, and those that follow one board stand together."""

    def __init__(self, tree: PublicTree, symmetries: np.ndarray) -> None:
        self.symmetries = symmetries
        self._unseen = DECK_SIZE - _PRIVATE_CARDS - len(tree.board)
        self.card_maps = _card_maps(symmetries)
        """By symmetry and card, this is the card that it becomes."""
        self.hand_maps = _hand_maps(tree, self.card_maps)
        """By symmetry and hand, this is the hand that it becomes."""
        self.boards = [Board((), -1, 1.0, tuple(range(len(symmetries))))]
        steps = []
        for number, board in enumerate(self.boards):  # which grow meanwhile
            if len(board.cards) + 1 < tree.streets:
                steps.append(self._deal(number, {*tree.board, *board.cards}))
        self.steps = np.array(steps, np.int64).reshape(-1, DECK_SIZE, 2)
        """By board and next card, these are the board that stands for the result, and the symmetry that leads to it."""

    def _deal(self, number: int, seen: set[int]) -> np.ndarray:
        """Add the boards that follow one board, and return its row of `steps`."""
        board = self.boards[number]
        symmetries = np.array(board.symmetries)
        images = self.card_maps[symmetries]
        lowest = images.min(axis=0)
        steps = np.full((DECK_SIZE, 2), -1)
        steps[:, 1] = symmetries[images.argmin(axis=0)]
        for card in sorted(set(lowest.tolist()) - seen):
            is_alike = lowest == card
            steps[is_alike, 0] = len(self.boards)
            chance = np.count_nonzero(is_alike) / (self._unseen - len(board.cards))
            remaining = tuple(symmetries[images[:, card] == card].tolist())
            self.boards.append(Board((*board.cards, card), number, chance, remaining))
        return steps

    def locate(self, cards: Sequence[int]) -> tuple[int, np.ndarray]:
        """Find the board that stands for these turned cards, and what each hand is called there."""
        board = 0
        card_map = self.card_maps[0]
        hand_map = self.hand_maps[0]
        for card in cards:
            board, symmetry = self.steps[board, card_map[card]].tolist()
            card_map = self.card_maps[symmetry, card_map]
            hand_map = self.hand_maps[symmetry, hand_map]
        return board, hand_map

    def chance_of(self, turned: int) -> float:
        """Give the chance that so many given cards are turned in order, for two hands that hold none of them."""
        return 1 / math.perm(self._unseen, turned)

    def path(self, board: int) -> list[int]:
        """List the boards from the given one up to this."""
        return [*self.path(self.boards[board].parent), board] if board else [0]
