"""Each hand's exact equity against a weighted range, over all the ways to complete a board."""

import itertools

import numpy as np

from ..compiled.bits import highest_bit, lowest_bit
from ..compiled.jit import inlined, kernel
from ..compiled.pointers import scratch
from .deck import DECK_SIZE, FULL_BOARD
from .evaluator import NO_SCORE, scores_on_boards

_HAND_BITS = 11
"""An entry of a ranking is a score, followed by this many bits for the number of the hand."""
_HAND_MASK = (1 << _HAND_BITS) - 1
_BLOCKED = -1
"""This is the entry of a hand that shares a card with the board."""


@inlined
def _unblocked(hand: int, total: float, by_card: np.ndarray) -> float:
    return float(total - by_card[lowest_bit(hand)] - by_card[highest_bit(hand)])


@kernel
def _add_showdowns(
    hands: np.ndarray, weights: np.ndarray, rankings: np.ndarray, won: np.ndarray, met: np.ndarray
) -> None:
    """Sweep each ranking from its weakest hand. A hand wins half of what is weaker, and half of what is no stronger.

    The opponent's copy of the very same hand is taken off once for each card, so it is added back once.
    """
    by_card = scratch(DECK_SIZE, np.float64)
    for ranking in rankings:
        for card in range(DECK_SIZE):
            by_card[card] = 0.0
        total = 0.0
        first = 0
        while first < len(ranking) and ranking[first] == _BLOCKED:
            first += 1
        start = first
        while start < len(ranking):
            end = start
            while end < len(ranking) and ranking[end] >> _HAND_BITS == ranking[start] >> _HAND_BITS:
                hand = ranking[end] & _HAND_MASK
                won[hand] += _unblocked(hands[hand], total, by_card) / 2
                end += 1
            for place in range(start, end):
                hand = ranking[place] & _HAND_MASK
                total += weights[hand]
                by_card[lowest_bit(hands[hand])] += weights[hand]
                by_card[highest_bit(hands[hand])] += weights[hand]
            for place in range(start, end):
                hand = ranking[place] & _HAND_MASK
                won[hand] += (_unblocked(hands[hand], total, by_card) + weights[hand]) / 2
            start = end
        for place in range(first, len(ranking)):
            hand = ranking[place] & _HAND_MASK
            met[hand] += _unblocked(hands[hand], total, by_card) + weights[hand]


def rank_on_boards(boards: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """Sort distinct hands on each board of five cards, for `showdowns`. All are given as masks."""
    scores = scores_on_boards(boards, hands)
    rankings = scores.astype(np.int64) << _HAND_BITS | np.arange(len(hands))
    rankings[scores == NO_SCORE] = _BLOCKED
    rankings.sort(axis=1)
    return rankings


def showdowns(hands: np.ndarray, weights: np.ndarray, rankings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add up, over the boards, the opponent's weight that each hand beats, with ties as half, and that it meets."""
    won = np.zeros(len(hands))
    met = np.zeros(len(hands))
    _add_showdowns(hands, weights, rankings, won, met)
    return won, met


def equity_by_hand(hands: np.ndarray, weights: np.ndarray, board: int) -> np.ndarray:
    """Give each hand's share of the pot against an opponent who holds the same `hands` with these `weights`.

    The hands are distinct masks, and the board is a mask of three to five cards. A hand that the board blocks, or that
    blocks all of the opponent's range, has NaN.
    """
    deck = [1 << card for card in range(DECK_SIZE) if not board >> card & 1]
    runouts = itertools.combinations(deck, FULL_BOARD - board.bit_count())
    boards = np.array([board + sum(runout) for runout in runouts])
    hands = np.array(hands, np.int64)
    weights = np.array(weights, np.float64)
    won, met = showdowns(hands, weights, rank_on_boards(boards, hands))
    opponents = hands[(weights > 0) & (hands & board == 0)]
    has_opponent = (hands[:, None] & opponents == 0).any(axis=1)
    equities = np.divide(won, met, out=np.full(len(hands), np.nan), where=has_opponent & (met > 0))
    return np.asarray(equities.clip(0, 1))
