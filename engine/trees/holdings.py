"""The private hands of a game, with hands that play alike merged.

Card removal is by inclusion and exclusion. A hand has two slots, which are its cards, or its ranks where suits are
merged. Holding it blocks the opponent's combinations that contain either card, less the one that contains both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from ..cards.deck import RANK_COUNT, STARTING_HANDS, SUIT_COUNT, card_names
from ..cards.ranges import CHART_CELLS, HAND_CARDS, HANDS, cell_name, range_doubts, read_range, read_ranges_on
from ..compiled.jit import record_type
from ..errors import InputError

HOLDING = record_type(
    count=np.float64,  # combinations of cards
    share=np.float64,  # how many of them hold one given card of a slot; half that if both slots are the same card
    scale=np.float64,  # the chance of this board, for a holder of this hand
    slots=(np.uint32, 2),
    strength=np.int64,
)


@dataclass(frozen=True, eq=False)
class Holdings:
    """These are the hands that the players of a game may hold, with their weights and their strengths."""

    names: Sequence[str]
    cells: np.ndarray
    """This is each hand's place in a chart that is 13 wide."""
    chart_size: int
    cell_name: Callable[[int], str]
    weights: np.ndarray
    """By player and hand, this is the weight of each of the hand's combinations."""
    boards: np.ndarray
    """This has a HOLDING for each board and hand."""
    read: Callable[[str], np.ndarray]
    """This reads a range as a weight for each hand."""
    cards: np.ndarray | None = None
    """These are each hand's two cards, as [hand, 2]. It is None where a hand is not two cards of the usual deck."""
    doubts: Callable[[str], list[str]] = range_doubts
    """This gives the notes on a range that `read` has taken."""

    @property
    def masks(self) -> np.ndarray:
        """Give each hand's two cards as a mask."""
        assert self.cards is not None
        return np.asarray((1 << self.cards.astype(np.int64)).sum(axis=1))

    def is_live(self, turned: Sequence[int]) -> np.ndarray:
        """Tell, for each hand, whether it holds none of these turned cards."""
        if self.cards is None:
            return np.full(len(self.names), True)
        return np.asarray(~np.isin(self.cards, turned).any(axis=1))

    def unblocked(self, board: int = 0) -> np.ndarray:
        """Count, by own hand and other hand, the combinations of the other hand that are left."""
        held = self.boards[board]
        matches = sum(own[:, None] == other for own in held["slots"].T for other in held["slots"].T)
        return np.asarray(held["count"] - held["share"] * matches + np.eye(len(held)))

    def mass_against(self, reach: np.ndarray, board: int = 0) -> np.ndarray:
        """Sum, for each hand, the reach of the opponent's combinations that it leaves."""
        held = self.boards[board]
        by_slot = np.bincount(held["slots"].ravel(), np.repeat(held["share"] * reach, 2))
        return np.asarray(np.maximum(0, held["count"] @ reach - by_slot[held["slots"]].sum(axis=1) + reach))

    @cached_property
    def deal_weights(self) -> np.ndarray:
        """The weight of all the deals with each of the first player's hands."""
        return np.asarray(self.weights[0] * self.boards["count"][0] * (self.unblocked() @ self.weights[1]))


def one_card(names: Sequence[str], copies: int = 1, with_board: bool = False, blocks: bool = True) -> Holdings:
    """Make the holdings of a game in which a hand is one card. The names go from the weakest up.

    Pairing the board beats any other card. Unless a card `blocks`, each player has a deck of their own.
    """
    size = len(names)
    ranks = np.arange(size)
    boards = np.zeros((1 + size if with_board else 1, size), HOLDING)
    boards["count"] = copies
    boards["scale"] = 1
    boards["share"] = 0.5 if blocks else 0.25  # a hand meets its own slots four times, and one is added back
    boards["slots"] = ranks[:, None]
    boards["strength"] = ranks
    if with_board:
        boards["count"][1:] -= np.eye(size)
        boards["scale"][1:] = boards["count"][1:] / (size * copies - 2)
        boards["strength"][1:] += size * np.eye(size, dtype=int)

    def read(text: str) -> np.ndarray:
        return read_range(text, lambda hands, token: _cards_named(names, hands, token), size)

    return Holdings(
        names=names,
        cells=size - 1 - ranks,
        chart_size=size,
        cell_name=lambda cell: names[size - 1 - cell],
        weights=np.ones((2, size)),
        boards=boards,
        read=read,
        doubts=lambda _: [],
    )


def _cards_named(names: Sequence[str], hands: str, token: str) -> np.ndarray:
    """Tell for each card whether a token such as `K`, `J+` or `2-9` names it."""
    ends = [hands[:-1], names[-1]] if hands.endswith("+") else hands.split("-", 1)
    known = [name.replace("10", "T") for name in names]  # as ranges are read
    if not all(end.replace("10", "T") in known for end in ends):
        raise InputError(f"unknown range token {token!r}; write cards like {names[1]}, {names[1]}+ or any")
    places = [known.index(end.replace("10", "T")) for end in ends]
    ranks = np.arange(len(names))
    return (min(places) <= ranks) & (ranks <= max(places))


def two_cards(ranges: Sequence[str], strength: Callable[[np.ndarray], Sequence[int]], board: int = 0) -> Holdings:
    """Make the holdings of the two-card hands in either range, from the weakest up.

    Without a board, suits are merged unless a range tells them apart.
    """
    weights = read_ranges_on(board, ranges)
    _, typical, counts = np.unique(CHART_CELLS, return_index=True, return_counts=True)
    merged = not board and (weights == weights[:, typical[CHART_CELLS]]).all()
    hands = typical if merged else np.arange(len(HANDS))
    hands = hands[weights[:, hands].any(axis=0)]
    strengths = np.array(strength(hands))
    hands = hands[np.argsort(strengths, kind="stable")]

    held = np.zeros((1, len(hands)), HOLDING)
    held["count"] = counts[CHART_CELLS[hands]] if merged else 1
    held["share"] = held["count"] / SUIT_COUNT if merged else 1
    held["scale"] = 1
    held["slots"] = HAND_CARDS[hands] % RANK_COUNT if merged else HAND_CARDS[hands]
    held["strength"] = np.sort(strengths)
    names = [cell_name(CHART_CELLS[hand]) if merged else "".join(card_names(HANDS[hand])) for hand in hands]

    def read(text: str) -> np.ndarray:
        chosen = read_range(text)
        if merged and (chosen != chosen[typical[CHART_CELLS]]).any():
            raise InputError(f"{text!r} tells suits apart, which this game's ranges do not")
        return np.asarray(chosen[hands])

    scaled = np.ascontiguousarray(weights[:, hands] / weights.max(axis=1, keepdims=True))
    cards = None if merged else HAND_CARDS[hands]
    holdings = Holdings(names, CHART_CELLS[hands], STARTING_HANDS, cell_name, scaled, held, read, cards)
    if not holdings.deal_weights.any():
        raise InputError("the ranges block each other: no deal gives both players a hand")
    return holdings


class AllHands(Holdings):
    """These are all 1,326 hands in the order of HANDS. They are quick to make, and need no table of pairs."""

    @classmethod
    def of(cls, weights: np.ndarray) -> Self:
        """Take each player's weights, which are zero for a hand with a card of the board."""
        names, held = _all_hands()
        scaled = weights / weights.max(axis=1, keepdims=True)
        return cls(names, CHART_CELLS, STARTING_HANDS, cell_name, scaled, held, read_range, HAND_CARDS)

    @cached_property
    def deal_weights(self) -> np.ndarray:
        return np.asarray(self.weights[0] * self.mass_against(self.weights[1]))


@cache
def _all_hands() -> tuple[list[str], np.ndarray]:
    held = np.zeros((1, len(HANDS)), HOLDING)
    for field in ("count", "share", "scale"):
        held[field] = 1
    held["slots"] = HAND_CARDS
    return ["".join(card_names(hand)) for hand in HANDS.tolist()], held
