"""A card abstraction: the centres of the buckets, how they are found, and the tables that follow from them."""

import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from .....engine.cards.deck import DECK_SIZE
from .....engine.cards.ranges import HANDS
from .....engine.cards.suits import standard_boards
from .....engine.compiled.jit import new_record
from .....engine.compiled.lanes import LANES
from .....engine.compiled.pointers import span_of
from ....algorithms.cfr.walker import Threads
from ....learning.interface import Tensors
from .buckets import (
    BAND_EDGES,
    CARDS,
    FEATURES,
    FLOP,
    HAND_COUNT,
    PREFLOP_BUCKETS,
    PROFILE_UNITS,
    RIVER,
    TURN,
    find_buckets,
    find_features,
)

CENTRES = {FLOP: "flop_centres", TURN: "turn_centres", RIVER: "river_centres"}
"""These are the names of each street's tensor in a saved blueprint."""
_BOARD_CARDS = {FLOP: 3, TURN: 4, RIVER: 5}
_FAR_AWAY = 1e6
"""Unused lanes get a centre at this place, so that they are never the nearest."""
_SAMPLED_BOARDS = 1200
_HANDS_A_BOARD = 32
_K_MEANS_ROUNDS = 25
_BOARDS_A_TASK = 128
_KEPT_TABLES = 4


@lru_cache(maxsize=_KEPT_TABLES)
def _shared_tables(flop_centres: bytes, turn_centres: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return the tables of buckets for flops and for turns. All agents with these centres fill the same ones."""
    return _empty_table(FLOP), _empty_table(TURN)


def _empty_table(street: int) -> np.ndarray:
    """Make a table by standard board and hand. The system only provides its memory when it is used."""
    return np.zeros((len(standard_boards(_BOARD_CARDS[street])), HAND_COUNT), np.uint8)


def _in_lanes(centres: np.ndarray) -> np.ndarray:
    """Rearrange centres[bucket, feature] into [group of LANES buckets, feature, lane], as the kernels read them."""
    padded = np.pad(centres, ((0, -len(centres) % LANES), (0, 0)), constant_values=_FAR_AWAY)
    return np.ascontiguousarray(padded.reshape(-1, LANES, centres.shape[1]).transpose(0, 2, 1), np.float32)


def _profiles(turn_centres: np.ndarray) -> np.ndarray:
    """Return each turn bucket's profile, after a first row of zeros for a hand that holds the turn card."""
    widths = np.diff(BAND_EDGES).astype(float)
    equities = (turn_centres * widths).sum(axis=1, keepdims=True)
    profiles = np.hstack([turn_centres, ((equities - BAND_EDGES[:-1]) / widths).clip(0, 1)])
    return np.pad(np.round(PROFILE_UNITS * profiles), ((1, 0), (0, 0))).astype(np.float32)


class CardAbstraction:
    """The centres of each street's buckets, and the tables in which the kernels keep the buckets that they found."""

    def __init__(self, centres: Tensors) -> None:
        """Take each street's centres, by bucket and feature."""
        self.centres = {name: centres[name] for name in CENTRES.values()}
        flop_centres = centres[CENTRES[FLOP]]
        turn_centres = centres[CENTRES[TURN]]
        self.flop_table, self.turn_table = _shared_tables(flop_centres.tobytes(), turn_centres.tobytes())
        self.arrays = {
            "flops": standard_boards(_BOARD_CARDS[FLOP]),
            "turns": standard_boards(_BOARD_CARDS[TURN]),
            "flop_table": self.flop_table,
            "turn_table": self.turn_table,
            "profiles": _profiles(turn_centres),
        } | {name: _in_lanes(own) for name, own in self.centres.items()}
        self.record = new_record(CARDS, **{name: span_of(array) for name, array in self.arrays.items()})
        """This is what kernels take. It is good for as long as `arrays` lives."""

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Send only the centres to another process, since the record holds addresses."""
        return type(self), (self.centres,)

    @classmethod
    def blank(cls, counts: Sequence[int]) -> Self:
        """Make one with so many buckets on each street, whose centres are yet to be found."""
        return cls({name: np.zeros((counts[street], FEATURES[street]), np.float32) for street, name in CENTRES.items()})

    @property
    def counts(self) -> list[int]:
        """This is the number of buckets on each street."""
        return [PREFLOP_BUCKETS, *map(len, self.centres.values())]

    def buckets(self, street: int, board: int, hands: np.ndarray) -> np.ndarray:
        """Return the buckets of some hands that the board leaves, by their places in HANDS."""
        buckets = np.empty(len(hands), np.int64)
        find_buckets(self.record, street, board, hands, buckets)
        return buckets

    def features(self, street: int, board: int) -> np.ndarray:
        """Return the features by hand. Those of a hand with a card of the board mean nothing."""
        features = np.zeros(HAND_COUNT * FEATURES[street], np.float32)
        find_features(self.record, street, board, features)
        return features.reshape(HAND_COUNT, -1)

    def fill_table(self, street: int, threads: Threads, check: Callable[[], None]) -> None:
        """Work out all flops or all turns now."""

        def fill(first: int) -> None:
            check()
            for board in boards[first : first + _BOARDS_A_TASK].tolist():
                any_hand = np.flatnonzero(HANDS & board == 0)[:1]
                self.buckets(street, board, any_hand)  # asking for one hand fills the board's whole row

        boards = standard_boards(_BOARD_CARDS[street])
        threads.parallel(fill, range(0, len(boards), _BOARDS_A_TASK))


def cluster(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres that k-means finds, and the number of each point's centre."""
    from scipy.cluster.vq import kmeans2  # it takes a while to import, and playing does not need it

    with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its centre, and does no harm
        return kmeans2(points, count, iter=_K_MEANS_ROUNDS, minit="++", rng=rng)


def _sampled_features(cards: CardAbstraction, street: int, rng: np.random.Generator, threads: Threads) -> np.ndarray:
    """Return the features of some random hands on each of some random boards, as rows."""
    decks = rng.permuted(np.tile(np.arange(DECK_SIZE), (_SAMPLED_BOARDS, 1)), axis=1)
    boards = (1 << decks[:, : _BOARD_CARDS[street]]).sum(axis=1).tolist()
    hands = [rng.choice(np.flatnonzero(HANDS & board == 0), _HANDS_A_BOARD) for board in boards]

    def sample(number: int) -> np.ndarray:
        return np.asarray(cards.features(street, boards[number])[hands[number]])

    return np.vstack(threads.parallel(sample, range(len(boards))))


def fit_abstraction(
    counts: Sequence[int], rng: np.random.Generator, threads: Threads, check: Callable[[], None]
) -> CardAbstraction:
    """Cluster the hands of random deals, from the river back, since the flop's features rest on the turn's buckets."""
    cards = CardAbstraction.blank(counts)
    for street in (RIVER, TURN, FLOP):
        check()
        centres, _ = cluster(_sampled_features(cards, street, rng, threads), counts[street], rng)
        turn_table = cards.turn_table
        cards = CardAbstraction(cards.centres | {CENTRES[street]: centres})
        if street == FLOP:  # the turn's centres are as before, so its table still holds
            cards.turn_table[:] = turn_table
        if street != RIVER:
            cards.fill_table(street, threads, check)
    return cards
