"""The strength of the best five of seven cards, in three table look-ups.

Each card has a key, and a hand's key is their sum, so a board is added up once for all players. The key counts the
low ranks and the high ranks as base-5 numbers, which together index every one of the 49,205 sets of ranks, and it
counts the suits. Only a flush needs the cards themselves.
"""

import numpy as np

from ..compiled.bits import lowest_bit
from ..compiled.jit import Record, inlined
from .deck import draw_card, random_fraction

CATEGORIES = ("high_card", "pair", "two_pair", "trips", "straight", "flush", "full_house", "quads", "straight_flush")
CATEGORY_SHIFT = 26
"""A score is its category, then a mask of the ranks that make it, then a mask of the kickers. Higher wins."""

_LOW_RANKS = 7
_HIGH_SHIFT, _SUIT_SHIFT = 17, 32
_FIVE_OF_A_SUIT = 0x8888 << _SUIT_SHIFT
_SUIT_BIAS = 0x3333 << _SUIT_SHIFT  # a suit's four-bit count starts at 3, so the fifth card sets its top bit

_MASKS = np.arange(1 << 13)


def _top(masks: np.ndarray, count: int) -> np.ndarray:
    """The highest ranks of each mask."""
    for _ in range(7):
        masks = np.where(np.bitwise_count(masks) > count, masks & (masks - 1), masks)
    return masks


def _straights(masks: np.ndarray) -> np.ndarray:
    """A bit that grows with the best straight, or zero."""
    ranks = masks << 1 | masks >> 12  # the ace also plays low
    return _top(ranks & ranks >> 1 & ranks >> 2 & ranks >> 3 & ranks >> 4, 1)


def _score(category: str, ranks: np.ndarray, kickers: np.ndarray | int = 0) -> np.ndarray:
    return np.where(ranks > 0, CATEGORIES.index(category) << CATEGORY_SHIFT | ranks << 13 | kickers, 0)


def _plain_scores(held: np.ndarray) -> np.ndarray:
    """From held[k], the mask of the ranks that a hand has more than k of."""
    ones, pairs, trips, quads = held
    best_trips, two_pairs = _top(trips, 1), _top(pairs, 2)
    paired_twice = np.bitwise_count(pairs) > 1
    return np.asarray(
        np.maximum.reduce(
            [
                _score("high_card", _top(ones, 5)),
                _score("pair", pairs, _top(ones ^ pairs, 3)),
                _score("two_pair", two_pairs * paired_twice, _top(ones ^ two_pairs, 1)),
                _score("trips", best_trips, _top(ones ^ best_trips, 2)),
                _score("straight", _straights(ones)),
                _score("full_house", best_trips * paired_twice, _top(pairs ^ best_trips, 1)),
                _score("quads", quads, _top(ones ^ quads, 1)),
            ]
        )
    )


def _rank_sets(ranks: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each number of cards: the base-5 codes of its sets of ranks, and their masks for `_plain_scores`."""
    digits = np.indices((5,) * ranks, np.int8).reshape(ranks, -1)[::-1]
    sizes = digits.sum(axis=0)
    groups = [np.flatnonzero(sizes == size) for size in range(8)]
    return [(codes, np.array([(1 << np.arange(ranks)) @ (digits[:, codes] > k) for k in range(4)])) for codes in groups]


def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    low_place, high_start = np.zeros(5**_LOW_RANKS, np.uint16), np.zeros(5 ** (13 - _LOW_RANKS), np.uint16)
    hands, start = [], 0
    for (high_codes, high), (low_codes, low) in zip(
        _rank_sets(13 - _LOW_RANKS), _rank_sets(_LOW_RANKS)[::-1], strict=True
    ):
        low_place[low_codes] = np.arange(len(low_codes))
        high_start[high_codes] = start + len(low_codes) * np.arange(len(high_codes))
        hands.append((high[:, :, None] << _LOW_RANKS | low[:, None, :]).reshape(4, -1))
        start += len(high_codes) * len(low_codes)
    return low_place, high_start, _plain_scores(np.hstack(hands)).astype(np.int32)


_LOW_PLACE, _HIGH_START, _PLAIN = _tables()
# Seven cards with a flush cannot also hold a full house or quads.
_FLUSH = np.maximum(_score("flush", _top(_MASKS, 5)), _score("straight_flush", _straights(_MASKS))).astype(np.int32)
_RANK_KEYS = [5**rank if rank < _LOW_RANKS else 5 ** (rank - _LOW_RANKS) << _HIGH_SHIFT for rank in range(13)]
_KEYS = np.array([_RANK_KEYS[card % 13] + (1 << _SUIT_SHIFT + 4 * (card // 13)) for card in range(52)], np.int64)


@inlined
def card_key(card: int) -> int:
    return int(_KEYS[np.uint64(card)])


@inlined
def key_of(cards: int) -> int:
    key = 0
    while cards:
        key += card_key(lowest_bit(cards))
        cards &= cards - 1
    return key


@inlined
def score(key: int, cards: int) -> int:
    """Of exactly seven cards, given both their key and their mask."""
    flush = (key + _SUIT_BIAS) & _FIVE_OF_A_SUIT
    if flush:
        suit = (lowest_bit(flush) - _SUIT_SHIFT) >> 2
        return int(_FLUSH[cards >> 13 * suit & 0x1FFF])
    return int(_PLAIN[_LOW_PLACE[key & 0x1FFFF] + _HIGH_START[key >> _HIGH_SHIFT & 0x3FFF]])


@inlined
def draw_cards(stream: Record, deck: int, size: int, count: int) -> tuple[int, int]:
    """The mask and key of up to seven cards from a deck of `size`."""
    fraction, cards, key = random_fraction(stream), 0, 0
    for drawn in range(count):
        card, fraction = draw_card(fraction, deck ^ cards, size - drawn)
        cards |= 1 << card
        key += card_key(card)
    return cards, key


def score_of(cards: int) -> int:
    assert cards.bit_count() == 7
    return score(key_of(cards), cards)


def category_of(cards: int) -> str:
    return CATEGORIES[score_of(cards) >> CATEGORY_SHIFT]
