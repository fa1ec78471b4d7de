"""Finding the rows of a batch that are the same. In a small game most are, and a network need only see each once."""

import numpy as np

from ...engine.compiled.jit import inlined, kernel

_FREE = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""This is 2**64 divided by the golden ratio, as in Fibonacci hashing."""
_TRIAL_ROWS = 512
_LEAST_TRIAL_REPEATS = 128
"""If the first _TRIAL_ROWS rows have fewer repeats than this, the search is not worth its time."""


@inlined
def _hash(words: np.ndarray, row: int) -> np.uint64:
    total = np.uint64(0)
    for column in range(words.shape[1]):
        total = (total + np.uint64(words[row, column])) * _MULTIPLIER
    return (total ^ (total >> np.uint64(32))) * _MULTIPLIER


@inlined
def _are_alike(array: np.ndarray, first: int, second: int) -> bool:
    differences = 0
    for column in range(array.shape[1]):
        differences += array[first, column] != array[second, column]
    return differences == 0


@kernel
def _number_rows(
    words: np.ndarray, legal: np.ndarray, seat: np.ndarray, slots: np.ndarray, firsts: np.ndarray, numbers: np.ndarray
) -> int:
    """Number the distinct rows with a hash table, and count them. The count is zero if there are few repeats."""
    count = 0
    mask = len(slots) - 1
    for row in range(len(seat)):
        if row == _TRIAL_ROWS and row - count < _LEAST_TRIAL_REPEATS:
            return 0
        slot = np.int64(_hash(words, row) >> np.uint64(32)) & mask
        while slots[slot] != _FREE:
            other = firsts[slots[slot]]
            if seat[other] == seat[row] and _are_alike(words, other, row) and _are_alike(legal, other, row):
                break
            slot = (slot + 1) & mask
        if slots[slot] == _FREE:
            slots[slot] = count
            firsts[count] = row
            count += 1
        numbers[row] = slots[slot]
    return count


def find_repeats(observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Group the identical rows of a batch, or return None unless that at least halves their number.

    The result is `(firsts, kinds)`. `firsts` has the first row of each group, and `kinds` has each row's group, so that
    `observation[firsts][kinds]` is `observation`.
    """
    rows = len(seat)
    slots = np.full(2 << rows.bit_length(), _FREE, np.int32)  # a power of two, and more than half of it stays free
    firsts = np.zeros(rows, np.int64)
    numbers = np.zeros(rows, np.int64)
    words = observation.astype(np.float32, copy=False).view(np.uint32)
    count = _number_rows(words, legal, seat, slots, firsts, numbers)
    return (firsts[:count], numbers) if 0 < count <= rows // 2 else None
