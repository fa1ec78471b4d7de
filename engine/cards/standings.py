"""How many hands each hand beats and ties on one full board, for all of them in a few microseconds.

Nothing is sorted. The hands' distinct strengths are marked among all scores, and then numbered as *levels*. Running
totals by level, in all and for each card, then give a hand's weaker opponents less those that it blocks.
"""

import numpy as np

from ..compiled.bits import lowest_bit
from ..compiled.jit import Record, inlined, inner, record_type
from ..compiled.pointers import scratch
from .evaluator import HAND_KEYS, key_of, look_up
from .ranges import HAND_CARDS, HANDS
from .score_tables import FLUSH, PLAIN

RIVER_HANDS = 1081
OPPONENTS = 990
"""A full board leaves so many hands, and each of them so many opponents."""
_HANDS = len(HANDS)
_CARDS = HAND_CARDS.astype(np.uint8)
_SCORES = np.union1d(PLAIN, FLUSH)
_PLAIN_RANK = np.searchsorted(_SCORES, PLAIN).astype(np.uint16)
_FLUSH_RANK = np.searchsorted(_SCORES, FLUSH).astype(np.uint16)
_MARKS = (len(_SCORES) // 8 + 1) * 8
"""Each score has a byte, and they are searched eight at a time."""
_MOST_LEVELS = 91 + 45
"""There are 91 pairs of ranks, and at most 45 ways to improve on a flush or complete one."""
_ROW = 64

STANDINGS = record_type(
    hands=(np.uint16, _HANDS),  # the first RIVER_HANDS are those that the board leaves
    levels=(np.uint16, _HANDS),  # by hand; a higher one wins
    below=(np.uint16, _MOST_LEVELS + 1),  # by level, how many hands are weaker
    below_by_card=(np.uint8, (_MOST_LEVELS + 1) * _ROW),
)


@inner
def rank_hands(board: int, standings: Record) -> None:
    """Fill in the standings for a board of five cards."""
    hands = standings.hands
    levels = standings.levels
    below = standings.below
    below_by_card = standings.below_by_card
    count = np.uint64(0)
    for number in range(_HANDS):
        hands[count] = number
        count += np.uint64(HANDS[number] & board == 0)

    by_rank = scratch(_MARKS, np.uint8)  # first whether some hand has the score, and then its level
    by_rank.fill(0)
    board_key = key_of(board)
    for hand in hands[:RIVER_HANDS]:
        levels[hand] = look_up(board_key + HAND_KEYS[hand], board | HANDS[hand], _FLUSH_RANK, _PLAIN_RANK)
        by_rank[levels[hand]] = 1
    words = by_rank.view(np.int64)
    level_count = 0
    for word in range(len(words)):
        marks = words[word]
        while marks:
            by_rank[8 * word + (lowest_bit(marks) >> 3)] = level_count
            level_count += 1
            marks &= marks - 1

    below.fill(0)
    below_by_card.fill(0)
    for hand in hands[:RIVER_HANDS]:
        levels[hand] = by_rank[levels[hand]]
        above = np.uint64(levels[hand] + 1)
        below[above] += 1
        below_by_card[above * np.uint64(_ROW) + _CARDS[hand, 0]] += 1
        below_by_card[above * np.uint64(_ROW) + _CARDS[hand, 1]] += 1
    for level in range(level_count):
        below[level + 1] += below[level]
    for place in range(np.uint64(level_count * _ROW)):
        below_by_card[place + np.uint64(_ROW)] += below_by_card[place]


@inlined
def _unblocked_below(standings: Record, level: int | np.int64, hand: int) -> int:
    row = np.uint64(level * _ROW)
    blocked = standings.below_by_card[row + _CARDS[hand, 0]] + standings.below_by_card[row + _CARDS[hand, 1]]
    return int(np.int64(standings.below[np.uint64(level)]) - np.int64(blocked))


@inlined
def beaten(standings: Record, hand: int) -> tuple[int, int]:
    """Count a hand's OPPONENTS that it beats, and those that it beats or ties."""
    level = np.int64(standings.levels[hand])
    itself = 1  # it was taken off once for each of its cards
    return _unblocked_below(standings, level, hand), _unblocked_below(standings, level + 1, hand) + itself
