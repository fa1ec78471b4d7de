"""A hand's equity against unknown hands, as bots and networks use it."""

import numpy as np

from ..compiled.bits import count_bits, highest_bit, lowest_bit
from ..compiled.jit import Record, inlined, kernel
from ..compiled.pointers import scratch
from ..compiled.streams import STREAM, below, open_stream
from .deck import DECK, DECK_SIZE, FULL_BOARD, RANK_COUNT, STARTING_HANDS
from .evaluator import card_key, key_of, score

_PREFLOP_SHUFFLES = 400
_MOST_PLAYERS = 9
_RING = DECK_SIZE + FULL_BOARD + 2 * (_MOST_PLAYERS - 1) + 1  # the deck, and then enough of its start for one deal
_PREFLOP_SLOTS = STARTING_HANDS * _MOST_PLAYERS
_POSTFLOP_SLOTS = 1 << 16
_VALUE_BITS = 16
_VALUE_MASK = (1 << _VALUE_BITS) - 1
MEMO = np.zeros(_PREFLOP_SLOTS + _POSTFLOP_SLOTS, np.int64)
"""This has the known equities. An entry is one word, a hash and then a value, so threads need no lock to share it."""


@inlined
def _shuffle_ring(cards: np.ndarray, overlap: int, stream: Record, keys: np.ndarray, masks: np.ndarray) -> None:
    """Shuffle the cards, and write the running sums of their keys and masks, going on round to their start.

    The difference of two such sums is then a stretch of the cards.
    """
    size = len(cards)
    key = 0
    mask = 0
    keys[0] = masks[0] = 0
    for place in range(size):
        other = np.uint64(place + below(stream, size - place))
        card = cards[other]
        cards[other] = cards[place]
        cards[place] = card
        key += card_key(card)
        mask |= 1 << card
        keys[place + 1] = key
        masks[place + 1] = mask
    for place in range(1, overlap):
        keys[size + place] = key + keys[place]
        masks[size + place] = mask + masks[place]


@kernel
def sampled_equity(hole: int, board: int, opponents: int, shuffles: int, stream: Record) -> float:
    """Estimate the share of the pot that `hole` wins against random hands, with ties shared.

    Each shuffle is dealt once from every place in it. That saves draws, and every card plays every part equally often.
    """
    deck = DECK ^ hole ^ board
    missing = FULL_BOARD - count_bits(board)
    hole_key = key_of(hole)
    board_key = key_of(board)
    cards = scratch(DECK_SIZE, np.int64)[: count_bits(deck)]
    keys = scratch(_RING, np.int64)
    masks = scratch(_RING, np.int64)
    for place in range(len(cards)):
        cards[place] = lowest_bit(deck)
        deck = deck & deck - 1
    won = 0.0
    for _ in range(shuffles):
        _shuffle_ring(cards, missing + 2 * opponents, stream, keys, masks)
        for first in range(np.uint64(len(cards))):
            start = first + np.uint64(missing)
            key = board_key + keys[start] - keys[first]
            shared = board + masks[start] - masks[first]
            mine = score(key + hole_key, shared | hole)
            best = 0
            tied = 1
            for _ in range(opponents):
                end = start + np.uint64(2)
                theirs = score(key + keys[end] - keys[start], shared + masks[end] - masks[start])
                best = max(best, theirs)
                tied += theirs == mine
                start = end
            won += (mine >= best) / tied
    return won / (shuffles * len(cards))


@kernel
def equity_of(hole: int, board: int, opponents: int, memo: np.ndarray) -> float:
    """Return `sampled_equity`, seeded by its own arguments. That makes it a pure function, which the memo can keep."""
    if not board:  # suits only matter in being alike or not
        first = lowest_bit(hole)
        second = highest_bit(hole)
        low = min(first % RANK_COUNT, second % RANK_COUNT)
        high = max(first % RANK_COUNT, second % RANK_COUNT)
        suited = first // RANK_COUNT == second // RANK_COUNT
        hole = 1 << high | 1 << low + (0 if suited else RANK_COUNT)
        starting_hand = RANK_COUNT * high + low if suited else RANK_COUNT * low + high
        slot = _MOST_PLAYERS * starting_hand + opponents
    stream = scratch(1, STREAM)[0]
    open_stream(stream, hole, board * 16 + opponents, 0)
    digest = np.int64(stream.position)
    if board:
        slot = _PREFLOP_SLOTS + (digest & _POSTFLOP_SLOTS - 1)
    entry = memo[slot]
    if entry >> _VALUE_BITS != digest >> _VALUE_BITS:
        shuffles = 2 + opponents if board else _PREFLOP_SHUFFLES
        equity = sampled_equity(hole, board, opponents, shuffles, stream)
        entry = digest >> _VALUE_BITS << _VALUE_BITS | int(equity * _VALUE_MASK)
        memo[slot] = entry
    return float(entry & _VALUE_MASK) / _VALUE_MASK
