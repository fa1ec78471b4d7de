"""A hand's equity against unknown hands, as bots and networks use it."""

import numpy as np

from ..compiled.bits import count_bits, highest_bit, lowest_bit
from ..compiled.jit import Record, inlined, kernel
from ..compiled.pointers import scratch
from ..compiled.streams import STREAM, open_stream
from .deck import DECK, draw_card, random_fraction
from .evaluator import card_key, key_of, score

PREFLOP_SAMPLES = 20_000
POSTFLOP_SAMPLES = 200

_PREFLOP_SLOTS = 169 * 9
_POSTFLOP_SLOTS = 1 << 16
MEMO = np.zeros(_PREFLOP_SLOTS + _POSTFLOP_SLOTS, np.int64)
"""Known equities. Each entry is one word, a hash and a value, so threads can share it without a lock."""


@inlined
def draw_cards(stream: Record, deck: int, size: int, count: int) -> tuple[int, int]:
    """The mask and key of up to seven cards from a deck of `size`."""
    fraction, cards, key = random_fraction(stream), 0, 0
    for drawn in range(count):
        card, fraction = draw_card(fraction, deck ^ cards, size - drawn)
        cards |= 1 << card
        key += card_key(card)
    return cards, key


@kernel
def sampled_equity(hole: int, board: int, opponents: int, samples: int, stream: Record) -> float:
    """The share of the pot that `hole` wins against random hands, with ties shared."""
    deck, missing = DECK ^ hole ^ board, 5 - count_bits(board)
    size, hole_key, board_key = count_bits(deck), key_of(hole), key_of(board)
    won = 0.0
    for _ in range(samples):
        used, key = draw_cards(stream, deck, size, missing)
        shared, key = board | used, board_key + key
        mine, best, tied = score(key + hole_key, shared | hole), 0, 1
        for opponent in range(opponents):
            cards, their_key = draw_cards(stream, deck ^ used, size - missing - 2 * opponent, 2)
            used |= cards
            theirs = score(key + their_key, shared | cards)
            best = max(best, theirs)
            tied += theirs == mine
        won += (mine >= best) / tied
    return won / samples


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
        equity = sampled_equity(hole, board, opponents, POSTFLOP_SAMPLES if board else PREFLOP_SAMPLES, stream)
        entry = digest >> 16 << 16 | int(equity * 0xFFFF)
        memo[slot] = entry
    return float(entry & 0xFFFF) / 0xFFFF
