"""The tables that score a hand of up to seven cards in three look-ups. They need NumPy alone, so a bot can load them.

Each card has a key, and a hand's key is their sum, so a board is added up once for all players. The key counts the
low ranks and the high ranks as base-5 numbers, which together index every set of ranks (49,205 of seven cards), and it
counts the suits. Only a flush needs the cards themselves.
"""

import numpy as np

from .deck import DECK_SIZE, RANK_COUNT

CATEGORIES = ("high_card", "pair", "two_pair", "trips", "straight", "flush", "full_house", "quads", "straight_flush")
CATEGORY_SHIFT = 26
"""A score is its category, then a mask of the ranks that make it, then a mask of the kickers. Higher wins."""
MAX_CARDS = 7

HIGH_SHIFT = 17
SUIT_SHIFT = 32
LOW_CODE = (1 << HIGH_SHIFT) - 1
HIGH_CODE = (1 << 14) - 1
ONE_SUIT = (1 << RANK_COUNT) - 1
FIVE_OF_A_SUIT = 0x8888 << SUIT_SHIFT
SUIT_BIAS = 0x3333 << SUIT_SHIFT  # a suit's four-bit count starts at 3, so the fifth card sets its top bit

_LOW_RANKS = 7
_MASKS = np.arange(1 << RANK_COUNT)


def _top(masks: np.ndarray, count: int) -> np.ndarray:
    """Keep only the highest `count` ranks of each mask."""
    for _ in range(MAX_CARDS):
        masks = np.where(np.bitwise_count(masks) > count, masks & (masks - 1), masks)
    return masks


def _straights(masks: np.ndarray) -> np.ndarray:
    """Return for each mask of ranks a bit that grows with its best straight, or zero if it has none."""
    ranks = masks << 1 | masks >> 12  # the ace also plays low
    return _top(ranks & ranks >> 1 & ranks >> 2 & ranks >> 3 & ranks >> 4, 1)


def _score(category: str, ranks: np.ndarray, kickers: np.ndarray | int = 0) -> np.ndarray:
    return np.where(ranks > 0, CATEGORIES.index(category) << CATEGORY_SHIFT | ranks << RANK_COUNT | kickers, 0)


def _plain_scores(held: np.ndarray) -> np.ndarray:
    """Score hands without regard to suits. `held[k]` has the masks of the ranks that each hand has more than k of."""
    ones, pairs, trips, quads = held
    best_trips = _top(trips, 1)
    two_pairs = _top(pairs, 2)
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
    """List, for each number of cards, the base-5 codes of its sets of ranks and their masks for `_plain_scores`."""
    digits = np.indices((5,) * ranks, np.int8).reshape(ranks, -1)[::-1]
    sizes = digits.sum(axis=0)
    groups = [np.flatnonzero(sizes == size) for size in range(MAX_CARDS + 1)]
    return [(codes, np.array([(1 << np.arange(ranks)) @ (digits[:, codes] > k) for k in range(4)])) for codes in groups]


_LOW_SETS = _rank_sets(_LOW_RANKS)
_HIGH_SETS = _rank_sets(RANK_COUNT - _LOW_RANKS)


def _low_places() -> np.ndarray:
    """Give each code of low ranks its place among those with as many cards."""
    places = np.zeros(5**_LOW_RANKS, np.uint16)
    for codes, _ in _LOW_SETS:
        places[codes] = np.arange(len(codes))
    return places


def _plain_table(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Score all hands of so many cards, flushes aside. Also give the place where each code of high ranks starts."""
    high_start = np.zeros(5 ** (RANK_COUNT - _LOW_RANKS), np.uint16)
    hands = []
    start = 0
    for high_cards in range(size + 1):
        high_codes, high = _HIGH_SETS[high_cards]
        low_codes, low = _LOW_SETS[size - high_cards]
        high_start[high_codes] = start + len(low_codes) * np.arange(len(high_codes))
        hands.append((high[:, :, None] << _LOW_RANKS | low[:, None, :]).reshape(4, -1))
        start += len(high_codes) * len(low_codes)
    return high_start, _plain_scores(np.hstack(hands).astype(np.int32)).astype(np.int32)


LOW_PLACE = _low_places()
PLAIN_TABLES = [_plain_table(size) for size in range(MAX_CARDS + 1)]
"""These are by the number of cards."""
HIGH_START, PLAIN = PLAIN_TABLES[MAX_CARDS]
STRAIGHTS = _straights(_MASKS)
"""For each mask of ranks, this grows with the best straight among them, and is zero without one."""
# Seven cards with a flush cannot also hold a full house or quads.
FLUSH = np.maximum(_score("flush", _top(_MASKS, 5)), _score("straight_flush", STRAIGHTS)).astype(np.int32)
_RANK_KEYS = [5**rank if rank < _LOW_RANKS else 5 ** (rank - _LOW_RANKS) << HIGH_SHIFT for rank in range(RANK_COUNT)]
_SUIT_KEYS = [1 << SUIT_SHIFT + 4 * (card // RANK_COUNT) for card in range(DECK_SIZE)]
KEYS = np.array([_RANK_KEYS[card % RANK_COUNT] + _SUIT_KEYS[card] for card in range(DECK_SIZE)], np.int64)
