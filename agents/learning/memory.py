"""The refusal of a job that could not fit into this machine's memory."""

import os

from ...engine.errors import InputError
from ...engine.formatting import number_text


def memory_limit() -> int:
    """A job may plan for half of the machine's memory, in bytes."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def require_memory(needed: float, reason: str, way_out: str) -> None:
    """Raise InputError if `needed` bytes are past the limit. `reason` ends in its verb, as in "the tree needs"."""
    if needed > memory_limit():
        raise InputError(
            f"{reason} about {number_text(needed / 1e9, 2)} GB; the limit is half of this machine's memory,"
            f" {number_text(memory_limit() / 1e9, 2)} GB. {way_out}"
        )
