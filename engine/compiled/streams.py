"""Counter-based random streams (SplitMix64).

Each deal has a key, and each use of chance within it has its own lane: the cards, the seating, and every seat.
So no draw depends on what else was drawn, or on which thread played the deal.
"""

import numpy as np

from .bits import count_bits, nth_bit
from .jit import Record, inlined, kernel, new_record, record_type

STREAM = record_type(position=np.uint64)
CARDS_LANE = 0
SEATING_LANE = 1
FIRST_SEAT_LANE = 2
MAX_SEED = 2**63 - 1

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LANE = np.uint64((int(_STEP) << 56) % 2**64)  # lanes lie 2**56 draws apart


@inlined
def _mix(value: np.uint64) -> np.uint64:
    """Scramble a word with SplitMix64's finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def open_stream(stream: Record, seed: int, deal: int, lane: int) -> None:
    """Put a stream at the start of one lane of a deal."""
    key = _mix(_mix(np.uint64(seed) + _STEP) + np.uint64(deal) * _STEP)
    stream.position = key + np.uint64(lane) * _LANE


@inlined
def random_word(stream: Record) -> np.uint64:
    """Draw 64 random bits."""
    stream.position += _STEP
    return _mix(stream.position)


@inlined
def uniform(stream: Record) -> float:
    """Draw a float in [0, 1)."""
    return float(np.int64(random_word(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def load_dice(stream: Record, point: float) -> None:
    """Make the next `uniform` this point, by undoing each step of `_mix`."""
    value = np.uint64(min(point * 2.0**53, 2.0**53 - 1)) << np.uint64(11)
    value = (value ^ (value >> np.uint64(31)) ^ (value >> np.uint64(62))) * np.uint64(0x319642B2D24D8EC3)
    value = (value ^ (value >> np.uint64(27)) ^ (value >> np.uint64(54))) * np.uint64(0x96DE1B173F119089)
    stream.position = (value ^ (value >> np.uint64(30)) ^ (value >> np.uint64(60))) - _STEP


@inlined
def below(stream: Record, limit: int) -> int:
    """Draw an integer in [0, limit). Scaling 32 bits avoids a division, and the bias is under limit / 2**32."""
    return int(np.int64(((random_word(stream) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))


@inlined
def random_bit(stream: Record, mask: int) -> int:
    """Draw the position of one of the mask's set bits."""
    return int(nth_bit(mask, below(stream, count_bits(mask))))


@kernel
def shuffle(stream: Record, items: np.ndarray) -> None:
    """Shuffle an array in place, by Fisher and Yates's method."""
    for last in range(len(items) - 1, 0, -1):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]


def new_stream(seed: int, deal: int = 0, lane: int = CARDS_LANE) -> Record:
    """Make a stream at the start of one lane of a deal, for Python code to hand to a kernel."""
    stream = new_record(STREAM)
    open_stream(stream, int(seed), int(deal), lane)
    return stream


def stream_from(rng: np.random.Generator) -> Record:
    """Make a stream that starts at a place drawn from a NumPy generator."""
    return new_record(STREAM, position=rng.integers(MAX_SEED))
