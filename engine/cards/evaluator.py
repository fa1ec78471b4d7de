"""The strength of the best five of seven cards, for kernels. `score_tables` says how it is found."""

import numpy as np

from ..compiled.bits import lowest_bit
from ..compiled.jit import Record, inlined, kernel
from .dealing import draw_card, random_fraction
from .deck import RANK_COUNT
from .ranges import HAND_CARDS
from .score_tables import (
    FIVE_OF_A_SUIT,
    FLUSH,
    HIGH_CODE,
    HIGH_SHIFT,
    HIGH_START,
    KEYS,
    LOW_CODE,
    LOW_PLACE,
    MAX_CARDS,
    ONE_SUIT,
    PLAIN,
    SUIT_BIAS,
    SUIT_SHIFT,
)

NO_SCORE = -1
HAND_KEYS = KEYS[HAND_CARDS].sum(axis=1)
"""These are the keys of the 1,326 hands, in the order of HANDS."""


@inlined
def card_key(card: int) -> int:
    return int(KEYS[np.uint64(card)])


@inlined
def key_of(cards: int) -> int:
    """Add up the keys of a mask's cards."""
    key = 0
    while cards:
        key += card_key(lowest_bit(cards))
        cards &= cards - 1
    return key


@inlined
def look_up(key: int, cards: int, flushes: np.ndarray, plain: np.ndarray) -> int:
    """Find exactly seven cards, given both their key and their mask, in tables that are laid out as FLUSH and PLAIN."""
    flush = (key + SUIT_BIAS) & FIVE_OF_A_SUIT
    if flush:
        suit = (lowest_bit(flush) - SUIT_SHIFT) >> 2
        return int(flushes[cards >> RANK_COUNT * suit & ONE_SUIT])
    return int(plain[LOW_PLACE[key & LOW_CODE] + HIGH_START[key >> HIGH_SHIFT & HIGH_CODE]])


@inlined
def score(key: int, cards: int) -> int:
    """Score exactly seven cards, given both their key and their mask. The higher score wins."""
    return look_up(key, cards, FLUSH, PLAIN)


@inlined
def draw_cards(stream: Record, deck: int, size: int, count: int) -> tuple[int, int]:
    """Draw up to seven cards from a deck of `size`, and return their mask and their key."""
    fraction = random_fraction(stream)
    cards = 0
    key = 0
    for drawn in range(count):
        card, fraction = draw_card(fraction, deck ^ cards, size - drawn)
        cards |= 1 << card
        key += card_key(card)
    return cards, key


@kernel
def _score_on_boards(boards: np.ndarray, hands: np.ndarray, keys: np.ndarray, scores: np.ndarray) -> None:
    for hand in range(len(hands)):
        keys[hand] = key_of(hands[hand])
    for board in range(len(boards)):
        board_key = key_of(boards[board])
        for hand in range(len(hands)):
            if not boards[board] & hands[hand]:
                scores[board, hand] = score(board_key + keys[hand], boards[board] | hands[hand])


def scores_on_boards(boards: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """Score each hand on each board of five cards, all given as masks. A hand that shares a card has NO_SCORE."""
    scores = np.full((len(boards), len(hands)), NO_SCORE, np.int32)
    _score_on_boards(boards, hands, np.empty_like(hands), scores)
    return scores


def score_of(cards: int) -> int:
    """Score a mask of exactly seven cards."""
    assert cards.bit_count() == MAX_CARDS
    return score(key_of(cards), cards)
