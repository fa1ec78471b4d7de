"""A memory of the positions that searches have proved won or lost, in a game whose observation is a graph.

It is a transposition table: an array of words, each of which is zero, or a position's key with the result in its lowest
bit. A new proof overwrites whichever had its place. Only self-play has one, so an agent plays by its network alone.

The graph must be the whole position as its mover sees it, since the key is of nothing else.
"""

import numpy as np

from ....engine.compiled.bits import lowest_bit
from ....engine.compiled.jit import inlined, kernel
from ....engine.compiled.pointers import scratch
from ....engine.env.encoding import Batch

MAX_NODES = 64
"""A graph can have at most this many nodes, since a set of them is the bits of a word."""
_REFINEMENTS = 2
_FROM_TARGET = 3
_FROM_ORIGIN = 193
"""Any two different odd numbers would do. They make a node's colour depend on the direction of each edge."""
_WON = 1
_IN_USE = 2
_FLAG_BITS = 2
"""The lowest bits of an entry are the two flags above."""


def new_memory(places: int) -> np.ndarray:
    """Make an empty memory. One with no places turns remembering off."""
    return np.zeros(places, np.int64)


@inlined
def _mixed(word: int) -> int:
    """Scramble a word, by the finaliser of SplitMix64 (Steele et al., 2014)."""
    bits = np.uint64(word) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ bits >> np.uint64(31)))


@kernel
def _fill_keys(observations: np.ndarray, room: int, keys: np.ndarray) -> None:
    """Write the key of each observation's graph, which has room for `room` nodes."""
    targets = scratch(MAX_NODES, np.int64)
    colours = scratch(MAX_NODES, np.int64)
    heard = scratch(MAX_NODES, np.int64)
    places = scratch(MAX_NODES, np.int64)
    for row in range(len(keys)):
        size = 0
        while size < room and observations[row, size]:
            size += 1
        for node in range(size):
            colours[node] = _mixed(int(observations[row, node]))
            related = 0
            for other in range(size):
                related |= int(observations[row, room * (1 + node) + other] != 0) << other
            targets[node] = related

        # Colour refinement tells nodes apart by their neighbours, whatever their labels.
        for _ in range(_REFINEMENTS):
            for node in range(size):
                heard[node] = colours[node]
            for node in range(size):
                rest = targets[node]
                while rest:
                    other = lowest_bit(rest)
                    rest &= rest - 1
                    heard[node] += _FROM_TARGET * colours[other]
                    heard[other] += _FROM_ORIGIN * colours[node]
            for node in range(size):
                colours[node] = _mixed(heard[node] ^ colours[node] >> 7)
        for node in range(size):
            place = 0
            for other in range(size):
                place += (colours[other] < colours[node]) | (colours[other] == colours[node]) & (other < node)
            places[node] = place

        # The colours only choose an order. The key is of the whole graph in that order.
        key = 0
        for node in range(size):
            related = 0
            rest = targets[node]
            while rest:
                related |= 1 << places[lowest_bit(rest)]
                rest &= rest - 1
            key += _mixed(related ^ _mixed(MAX_NODES * int(observations[row, node]) + places[node]))
        keys[row] = key & ~_WON | _IN_USE


def keys_of(batch: Batch) -> np.ndarray:
    """Hash each graph to 62 bits. Graphs that differ only in their labels nearly always get the same key."""
    keys = np.empty(len(batch.seat), np.int64)
    _fill_keys(batch.observation, batch.legal.shape[1], keys)
    return keys


def recall(memory: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the mover's value in each position, or NaN where no proof is remembered."""
    entries = memory[(keys >> _FLAG_BITS) % len(memory)]
    return np.where(entries & ~_WON == keys, 2.0 * (entries & _WON) - 1, np.nan)


@inlined
def remember(memory: np.ndarray, key: int, value: float) -> None:
    """Store a position's value under its key, if that value is a win or a loss."""
    if len(memory) and abs(value) == 1:
        memory[(key >> _FLAG_BITS) % len(memory)] = key | _WON * (value > 0)


@kernel
def add_entries(memory: np.ndarray, entries: np.ndarray) -> None:
    """Take over words from another memory, which may be of another size."""
    for entry in entries:
        remember(memory, entry & ~_WON, 1 if entry & _WON else -1)
