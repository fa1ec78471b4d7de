"""One board for all that differ only in the names of their suits: the one whose suits come in falling order."""

import itertools
from functools import cache

import numpy as np

from ..compiled.jit import inlined
from .deck import DECK_SIZE, RANK_COUNT, SUIT_COUNT
from .ranges import HAND_CARDS
from .score_tables import ONE_SUIT

HAND_NUMBERS = np.zeros((DECK_SIZE, DECK_SIZE), np.int16)
"""For two cards in either order, this is the hand's place in HANDS."""
HAND_NUMBERS[HAND_CARDS[:, 0], HAND_CARDS[:, 1]] = np.arange(len(HAND_CARDS))
HAND_NUMBERS += HAND_NUMBERS.T.copy()


@cache
def standard_boards(size: int) -> np.ndarray:
    """List the standard boards of so many cards as masks, in rising order. There are 1,755 flops and 16,432 turns."""
    if not size:
        return np.zeros(1, np.int64)
    pairs = itertools.product(standard_boards(size - 1).tolist(), range(DECK_SIZE))
    boards = np.array([board | 1 << card for board, card in pairs if not board >> card & 1])
    shifts = RANK_COUNT * np.arange(SUIT_COUNT)
    suits = np.sort(boards[:, None] >> shifts & ONE_SUIT, axis=1)[:, ::-1]
    return np.unique((suits << shifts).sum(axis=1))


@inlined
def standardise(board: int, new_suits: np.ndarray) -> int:
    """Give a board's standard form, and write what each suit is called there."""
    standard = 0
    for suit in range(SUIT_COUNT):
        ranks = board >> RANK_COUNT * suit & ONE_SUIT
        place = 0
        for other in range(SUIT_COUNT):
            others_ranks = board >> RANK_COUNT * other & ONE_SUIT
            place += (others_ranks > ranks) | ((others_ranks == ranks) & (other < suit))
        new_suits[suit] = place
        standard |= ranks << RANK_COUNT * place
    return standard


@inlined
def _renamed_card(card: int, new_suits: np.ndarray) -> int:
    suit = card // RANK_COUNT
    return int(card + RANK_COUNT * (new_suits[suit] - suit))


@inlined
def renamed_hand(hand: int, new_suits: np.ndarray) -> int:
    """Return the number of the hand that this one becomes when the suits get their new names."""
    first = _renamed_card(HAND_CARDS[hand, 0], new_suits)
    second = _renamed_card(HAND_CARDS[hand, 1], new_suits)
    return int(HAND_NUMBERS[first, second])


@inlined
def place_of(board: int, boards: np.ndarray) -> int:
    """Find a standard board in the list of them."""
    place = 0
    length = len(boards)
    while length > 1:
        half = length >> 1
        place += half * (boards[place + half] <= board)
        length -= half
    return place
