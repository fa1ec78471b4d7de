"""Unbiased estimates of how two ranges fare at a showdown, from a sample of the cards to come."""

import math

import numpy as np

from .....engine.cards.deck import DECK, DECK_SIZE, FULL_BOARD
from .....engine.cards.range_equity import rank_on_boards, showdowns
from .....engine.cards.ranges import HANDS
from .....engine.compiled.bits import count_bits, highest_bit, lowest_bit
from .....engine.compiled.jit import kernel
from .....engine.compiled.pointers import scratch
from .....engine.compiled.rules import MAX_SEATS
from .....engine.compiled.streams import FIRST_SEAT_LANE, STREAM, open_stream, random_bit

_FIRST_LANE = FIRST_SEAT_LANE + MAX_SEATS
"""No card and no agent draws from the lanes from here on, so a sample is independent of the game."""
FIRST_FREE_LANE = _FIRST_LANE + FULL_BOARD + 1
"""The runouts here take one lane for each number of missing cards. Rollouts draw from the next."""
_HOLE_CARDS = 2


@kernel
def _complete_boards(board: int, deck: int, seed: int, deal: int, boards: np.ndarray) -> None:
    """Deal one runout after another from the deck, and shuffle only when it runs out.

    Each is uniform by itself, and together they vary less than independent ones.
    """
    missing = FULL_BOARD - count_bits(board)
    stream = scratch(1, STREAM)[0]
    open_stream(stream, seed, deal, _FIRST_LANE + missing)
    left = deck
    for number in range(len(boards)):
        if count_bits(left) < missing:
            left = deck
        boards[number] = board
        for _ in range(missing):
            card = 1 << random_bit(stream, left)
            boards[number] |= card
            left ^= card


@kernel
def _weigh_unblocked(hands: np.ndarray, weights: np.ndarray, met: np.ndarray) -> None:
    """Write, for each hand, the weight of all the hands that share no card with it."""
    by_card = scratch(DECK_SIZE, np.float64)
    for card in range(DECK_SIZE):
        by_card[card] = 0.0
    total = 0.0
    for hand in range(len(hands)):
        total += weights[hand]
        by_card[lowest_bit(hands[hand])] += weights[hand]
        by_card[highest_bit(hands[hand])] += weights[hand]
    for hand in range(len(hands)):
        met[hand] = total - by_card[lowest_bit(hands[hand])] - by_card[highest_bit(hands[hand])] + weights[hand]


class SampledShowdowns:
    """Some hands, ranked on runouts of one board. Every vector that it takes or gives has an entry for each of them."""

    def __init__(self, hands: np.ndarray, board: int, held: int, runouts: int, seed: int, deal: int) -> None:
        """`hands` are numbers in HANDS. `held` has the cards of each player whose range is a single, given hand."""
        self.hands = hands
        self.runouts = runouts
        self.masks = HANDS[hands]
        deck = DECK ^ board ^ held
        size = deck.bit_count()
        missing = FULL_BOARD - board.bit_count()
        if missing <= 1:  # a larger sample would only repeat its boards
            runouts = min(runouts, math.comb(size, missing))
        boards = np.empty(runouts, np.int64)
        _complete_boards(board, deck, seed, deal, boards)
        self._rankings = rank_on_boards(boards, self.masks)
        # A runout counts only for the pairs of hands that it does not block, and each pair is blocked equally often.
        unseen_cards = 2 * _HOLE_CARDS - held.bit_count()
        self._boards_a_pair = len(boards) * math.comb(size - unseen_cards, missing) / math.comb(size, missing)

    def met(self, weights: np.ndarray) -> np.ndarray:
        """Return the exact weight of an opponent's range that each hand leaves."""
        met = np.empty(len(weights))
        _weigh_unblocked(self.masks, weights, met)
        return met

    def lead(self, weights: np.ndarray) -> np.ndarray:
        """Estimate the weight of an opponent's range that each hand beats, less the weight that beats it."""
        won, met = showdowns(self.masks, weights, self._rankings)
        return np.asarray((2 * won - met) / self._boards_a_pair)
