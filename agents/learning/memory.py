"""The refusal of a job that could not fit into this machine's memory."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from ...engine.errors import InputError
from ...engine.formatting import number_text


class Footprint(NamedTuple):
    """The bytes that a learner with very large tables needs: in memory, and for each file of a checkpoint."""

    memory: int
    state: int
    weights: int
    interim_weights: int


def bytes_text(count: float) -> str:
    """Write a number of bytes in MB or GB."""
    if count < 1e9:
        return f"{number_text(count / 1e6, 2)} MB"
    return f"{number_text(count / 1e9, 3)} GB"


def memory_limit() -> int:
    """Return the bytes that a job may plan for, which is half of the machine's memory."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def require_memory(needed: float, reason: str, way_out: str) -> None:
    """Raise InputError if `needed` bytes are past the limit. `reason` ends in its verb, as in "the tree needs"."""
    if needed > memory_limit():
        raise InputError(
            f"{reason} about {number_text(needed / 1e9, 2)} GB; the limit is half of this machine's memory,"
            f" {number_text(memory_limit() / 1e9, 2)} GB. {way_out}"
        )


def require_memory_for_settings(needs: Mapping[str, float]) -> None:
    """Raise InputError if a learner's settings need more memory than the limit.

    `needs` has the bytes of each part, under the advice that would shrink it. The error gives that of the largest.
    """
    way_out = max(needs, key=lambda advice: needs[advice])
    require_memory(sum(needs.values()), "these settings need", way_out)
