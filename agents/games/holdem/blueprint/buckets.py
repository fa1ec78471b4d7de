"""The kernels that put hands into buckets.

Before the flop, each of the 169 classes is a bucket. Later a hand has a few *features*, and its bucket is the nearest
*centre*:

- On the river, they are the shares of the opponent's hands that beat it, and that beat or tie it. Their square roots
  are taken, since the strongest hands need the finest buckets.
- On the turn, they are its distribution of equity over all rivers: how much of each of eight bands that reaches.
- On the flop, they are the mean *profile* of the bucket that each turn card brings. A profile is a turn centre and the
  bands of its mean equity, so that a draw differs from a made hand of the same equity.

Flops and turns are worked out for the standard board when they are first needed, and then kept. Every sum is of whole
numbers, so hands that differ only in their suits' names always share a bucket.
"""

import numpy as np

from .....engine.cards.deck import DECK_SIZE, SUITS
from .....engine.cards.ranges import CHART_CELLS, HANDS
from .....engine.cards.standings import OPPONENTS, RIVER_HANDS, STANDINGS, beaten, rank_hands
from .....engine.cards.suits import place_of, renamed_hand, standardise
from .....engine.compiled.jit import Record, inlined, inner, kernel, merged, record_type
from .....engine.compiled.lanes import LANES, filled, load, store, where_above
from .....engine.compiled.pointers import SPAN, scratch, spanned

PREFLOP_BUCKETS = 169
MAX_BUCKETS = 255
UNKNOWN = 0
"""A table holds each bucket plus one. A byte tells by itself whether it is known, so threads need no lock."""
HAND_COUNT = len(HANDS)
FLOP, TURN, RIVER = 1, 2, 3
FEATURES = (0, 2 * LANES, LANES, 2)
"""By street, this is how many features a hand has."""
FLOP_FEATURES, TURN_FEATURES, RIVER_FEATURES = FEATURES[FLOP:]
PROFILE_UNITS = 1024
"""A profile is counted in whole numbers, of which so many make one."""

_POINTS = 2 * OPPONENTS
"""Equity counts two points for each win, and one for each tie."""
BAND_EDGES = np.round(_POINTS * np.array([0, 0.2, 0.4, 0.55, 0.68, 0.79, 0.88, 0.95, 1])).astype(np.float32)
_BAND_WIDTHS = np.diff(BAND_EDGES)
_RIVERS = DECK_SIZE - 6
_TURNS = DECK_SIZE - 5
"""A hand on a turn can meet so many rivers, and a hand on a flop so many turns."""
_SUITS = len(SUITS)
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
_ALL_TURN_FEATURES = HAND_COUNT * TURN_FEATURES
_ALL_FLOP_FEATURES = HAND_COUNT * FLOP_FEATURES

CARDS = record_type(
    flops=SPAN,
    turns=SPAN,
    flop_table=SPAN,  # by standard board and hand
    turn_table=SPAN,
    flop_centres=SPAN,  # by eight buckets, feature and lane
    turn_centres=SPAN,
    river_centres=SPAN,
    profiles=SPAN,  # by turn bucket plus one and feature, in whole PROFILE_UNITS
)


@inner
def _nearest(centres: np.ndarray, features: np.ndarray) -> int:
    """Return the bucket whose centre is nearest to a hand's features. Each lane first finds the nearest of its own."""
    least = filled(centres, np.inf)
    nearest = filled(centres, 0)
    buckets = load(_LANE_NUMBERS, 0)
    for start in range(0, len(centres), len(features) * LANES):
        distance = filled(centres, 0)
        for feature in range(len(features)):
            gap = load(centres, start + feature * LANES) - features[feature]
            distance += gap * gap
        nearest = where_above(least, distance, buckets, nearest)
        least = where_above(least, distance, distance, least)
        buckets = buckets + LANES
    distances = scratch(LANES, np.float32)
    found = scratch(LANES, np.float32)
    store(distances, 0, least)
    store(found, 0, nearest)
    best = 0
    for lane in range(1, LANES):
        best = lane if distances[lane] < distances[best] else best
    return int(found[best])


@inlined
def _river_features(standings: Record, hand: int, features: np.ndarray) -> None:
    """Write the features of one hand on a board whose hands are ranked."""
    wins, wins_and_ties = beaten(standings, hand)
    features[0] = np.sqrt((OPPONENTS - wins_and_ties) / OPPONENTS)
    features[1] = np.sqrt((OPPONENTS - wins) / OPPONENTS)


@merged
def _turn_features(board: int, features: np.ndarray) -> None:
    """Write the features of all hands on a turn. Each lane is one band of equity."""
    standings = scratch(1, STANDINGS)[0]
    starts = load(BAND_EDGES, 0)
    widths = load(_BAND_WIDTHS, 0)
    features.fill(0)
    for river in range(DECK_SIZE):
        if not board >> river & 1:
            rank_hands(board | 1 << river, standings)
            for hand in standings.hands[:RIVER_HANDS]:
                wins, wins_and_ties = beaten(standings, hand)
                past = filled(features, wins + wins_and_ties) - starts
                within = where_above(past, widths, widths, where_above(past, 0, past, 0))  # clipped to the band
                store(features, hand * LANES, load(features, hand * LANES) + within)
    for place in range(0, len(features), LANES):
        store(features, place, load(features, place) / (widths * _RIVERS))


@inner
def _fill_row(board: int, features: np.ndarray, centres: np.ndarray, row: np.ndarray) -> None:
    """Write each hand's bucket into a board's row of a table."""
    size = len(features) // HAND_COUNT
    for hand in range(HAND_COUNT):
        if not HANDS[hand] & board:
            row[hand] = 1 + _nearest(centres, features[hand * size : (hand + 1) * size])


@inlined
def _row_start(standard: int, boards: Record) -> int:
    """Find where a standard board's row starts in its table. `boards` is the span of all of that street's."""
    return int(place_of(standard, spanned(boards, np.int64)) * HAND_COUNT)


@inner
def _turn_buckets(cards: Record, board: int, hands: np.ndarray, buckets: np.ndarray) -> None:
    """Look hands up on a turn, after filling its row if need be. A hand with a card of the board gets -1."""
    new_suits = scratch(_SUITS, np.int64)
    standard = standardise(board, new_suits)
    row = spanned(cards.turn_table, np.uint8)[_row_start(standard, cards.turns) :]
    for number in range(len(hands)):
        hand = renamed_hand(hands[number], new_suits)
        if row[hand] == UNKNOWN and not HANDS[hand] & standard:
            features = scratch(_ALL_TURN_FEATURES, np.float32)
            _turn_features(standard, features)
            _fill_row(standard, features, spanned(cards.turn_centres, np.float32), row)
        buckets[number] = np.int64(row[hand]) - 1


@merged
def _flop_features(cards: Record, board: int, features: np.ndarray) -> None:
    """Write the features of all hands on a flop."""
    profiles = spanned(cards.profiles, np.float32)
    hands = scratch(HAND_COUNT, np.int64)
    buckets = scratch(HAND_COUNT, np.int64)
    for hand in range(HAND_COUNT):
        hands[hand] = hand
    features.fill(0)
    for turn in range(DECK_SIZE):
        if not board >> turn & 1:
            _turn_buckets(cards, board | 1 << turn, hands, buckets)
            for hand in range(HAND_COUNT):
                for feature in range(0, FLOP_FEATURES, LANES):
                    profile = load(profiles, (buckets[hand] + 1) * FLOP_FEATURES + feature)
                    place = hand * FLOP_FEATURES + feature
                    store(features, place, load(features, place) + profile)
    for place in range(0, len(features), LANES):
        store(features, place, load(features, place) / (_TURNS * PROFILE_UNITS))


@merged
def _flop_buckets(cards: Record, board: int, hands: np.ndarray, buckets: np.ndarray) -> None:
    """Look hands up on a flop, after filling its row if need be.

    Filling it looks up turns, and kernels cannot recurse, so this cannot be one function with `_turn_buckets`.
    """
    new_suits = scratch(_SUITS, np.int64)
    standard = standardise(board, new_suits)
    row = spanned(cards.flop_table, np.uint8)[_row_start(standard, cards.flops) :]
    for number in range(len(hands)):
        hand = renamed_hand(hands[number], new_suits)
        if row[hand] == UNKNOWN:
            features = scratch(_ALL_FLOP_FEATURES, np.float32)
            _flop_features(cards, standard, features)
            _fill_row(standard, features, spanned(cards.flop_centres, np.float32), row)
        buckets[number] = np.int64(row[hand]) - 1


@merged
def _river_buckets(cards: Record, board: int, hands: np.ndarray, buckets: np.ndarray) -> None:
    """Find the buckets of hands on a river. Rivers are too many for a table."""
    standings = scratch(1, STANDINGS)[0]
    features = scratch(RIVER_FEATURES, np.float32)
    rank_hands(board, standings)
    for number in range(len(hands)):
        _river_features(standings, hands[number], features)
        buckets[number] = _nearest(spanned(cards.river_centres, np.float32), features)


@kernel
def find_buckets(cards: Record, street: int, board: int, hands: np.ndarray, buckets: np.ndarray) -> None:
    """Write the bucket of each of these hands, which are places in HANDS. None may have a card of the board."""
    if street == RIVER:
        _river_buckets(cards, board, hands, buckets)
    elif street == TURN:
        _turn_buckets(cards, board, hands, buckets)
    elif street == FLOP:
        _flop_buckets(cards, board, hands, buckets)
    else:
        for number in range(len(hands)):
            buckets[number] = CHART_CELLS[hands[number]]


@kernel
def find_features(cards: Record, street: int, board: int, features: np.ndarray) -> None:
    """Write the features of one hand after another. Those of a hand with a card of the board mean nothing."""
    if street == FLOP:
        _flop_features(cards, board, features)
    elif street == TURN:
        _turn_features(board, features)
    else:
        standings = scratch(1, STANDINGS)[0]
        rank_hands(board, standings)
        for hand in standings.hands[:RIVER_HANDS]:
            _river_features(standings, hand, features[hand * RIVER_FEATURES :])
