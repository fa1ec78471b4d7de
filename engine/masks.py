"""Bit masks in Python code. Views use this, and must not import the compiler: every bot's process loads them."""

from collections.abc import Iterator


def bits_of(mask: int) -> Iterator[int]:
    """Yield the positions of the set bits, lowest first."""
    mask = int(mask)
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
