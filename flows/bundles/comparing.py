"""Comparing a repeated report with the original."""

import math
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

_UNREPEATABLE = {"run_id", "seconds", "seconds_per_move", "notes", "trained", "measured", "replayed"}
"""These keys hold ids and times, or say which work had been done before."""

_WORDING = {"message", "traceback", "reason"}
"""These keys hold messages, which may name paths of the machine."""

_RELATIVE_TOLERANCE = 1e-9
_ABSOLUTE_TOLERANCE = 1e-12


class Difference(BaseModel):
    """A figure that came out otherwise when a job was repeated. `figure` is its path within the report."""

    job: int
    figure: str
    original: Any
    repeated: Any


def differences(job: int, original: Any, repeated: Any, place: str = "") -> Iterator[Difference]:
    """List where two reports differ. A key that the original lacks is skipped, since a later release added it."""
    if isinstance(original, dict) and isinstance(repeated, dict):
        ignored = set() if place == "weights" else _UNREPEATABLE | _WORDING  # the keys of weights are agents' names
        for key in [key for key in original if key not in ignored]:
            yield from differences(job, original[key], repeated.get(key), f"{place}.{key}".removeprefix("."))
    elif isinstance(original, list) and isinstance(repeated, list) and len(original) == len(repeated):
        for number, pair in enumerate(zip(original, repeated, strict=True)):
            yield from differences(job, *pair, f"{place}[{number}]")
    elif not _is_same(original, repeated):
        yield Difference(job=job, figure=place, original=original, repeated=repeated)


def _is_same(original: Any, repeated: Any) -> bool:
    if isinstance(original, float) and isinstance(repeated, float):
        return math.isclose(original, repeated, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    return bool(original == repeated)
