"""A hand's equity against unknown hands, as bots and networks use it."""

import numpy as np

from ..compiled.bits import count_bits, highest_bit, lowest_bit
from ..compiled.jit import Record, inlined, kernel
from ..compiled.pointers import scratch
from ..compiled.streams import STREAM, below, open_stream
from .deck import DECK
from .evaluator import card_key, key_of, score

_PREFLOP_SHUFFLES = 400
_RING = 52 + 5 + 2 * 8 + 1  # the deck, and then enough of its start for one deal
_PREFLOP_SLOTS = 169 * 9
_POSTFLOP_SLOTS = 1 << 16
MEMO = np.zeros(_PREFLOP_SLOTS + _POSTFLOP_SLOTS, np.int64)
"""Known equities. Each entry is one word, a hash and a value, so threads can share it without a lock."""


@inlined
def _shuffle_ring(cards: np.ndarray, overlap: int, stream: Record, keys: np.ndarray, masks: np.ndarray) -> None:
    """Running sums over the shuffled cards and then their start again, so that a difference is a stretch of them."""
    size, key, mask = len(cards), 0, 0
    keys[0] = masks[0] = 0
    for place in range(size):
        other = np.uint64(place + below(stream, size - place))
        card, cards[other] = cards[other], cards[place]
        cards[place], key, mask = card, key + card_key(card), mask | 1 << card
        keys[place + 1], masks[place + 1] = key, mask
    for place in range(1, overlap):
        keys[size + place], masks[size + place] = key + keys[place], mask + masks[place]


@kernel
def sampled_equity(hole: int, board: int, opponents: int, shuffles: int, stream: Record) -> float:
    """The share of the pot that `hole` wins against random hands, with ties shared.

    Each shuffle is dealt once from every place in it. That saves draws, and every card plays every part equally often.
    """
    deck, missing, hole_key, board_key = DECK ^ hole ^ board, 5 - count_bits(board), key_of(hole), key_of(board)
    cards, keys, masks = scratch(52, np.int64)[: count_bits(deck)], scratch(_RING, np.int64), scratch(_RING, np.int64)
    for place in range(len(cards)):
        cards[place], deck = lowest_bit(deck), deck & deck - 1
    won = 0.0
    for _ in range(shuffles):
        _shuffle_ring(cards, missing + 2 * opponents, stream, keys, masks)
        for first in range(np.uint64(len(cards))):
            start = first + np.uint64(missing)
            key, shared = board_key + keys[start] - keys[first], board + masks[start] - masks[first]
            mine, best, tied = score(key + hole_key, shared | hole), 0, 1
            for _ in range(opponents):
                end = start + np.uint64(2)
                theirs = score(key + keys[end] - keys[start], shared + masks[end] - masks[start])
                best, tied, start = max(best, theirs), tied + (theirs == mine), end
            won += (mine >= best) / tied
    return won / (shuffles * len(cards))


@kernel
def equity_of(hole: int, board: int, opponents: int, memo: np.ndarray) -> float:
    """`sampled_equity`, seeded by its own arguments. It is then a pure function, and can be remembered."""
    if not board:  # suits only matter in being alike or not
        first, second = lowest_bit(hole), highest_bit(hole)
        low, high = min(first % 13, second % 13), max(first % 13, second % 13)
        suited = first // 13 == second // 13
        hole = 1 << high | 1 << low + (0 if suited else 13)
        slot = 9 * (13 * high + low if suited else 13 * low + high) + opponents
    stream = scratch(1, STREAM)[0]
    open_stream(stream, hole, board * 16 + opponents, 0)
    digest = np.int64(stream.position)
    if board:
        slot = _PREFLOP_SLOTS + (digest & _POSTFLOP_SLOTS - 1)
    entry = memo[slot]
    if entry >> 16 != digest >> 16:
        equity = sampled_equity(hole, board, opponents, 2 + opponents if board else _PREFLOP_SHUFFLES, stream)
        entry = digest >> 16 << 16 | int(equity * 0xFFFF)
        memo[slot] = entry
    return float(entry & 0xFFFF) / 0xFFFF
