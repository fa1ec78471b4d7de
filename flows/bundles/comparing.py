"""Holding a repeated report to the original."""

import math
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

_UNREPEATABLE = {"run_id", "seconds", "seconds_per_move", "notes", "trained", "measured", "replayed"}
"""These keys hold ids and times, or say which work had been done before."""

_WORDING = {"message", "traceback", "reason"}
"""These may name paths of the machine."""

_ROUNDING = 1e-9
_ZERO = 1e-12


class Difference(BaseModel):
    job: int
    figure: str
    original: Any
    repeated: Any


def differences(job: int, original: Any, repeated: Any, place: str = "") -> Iterator[Difference]:
    """A key that the original lacks is one that a later release added."""
    if isinstance(original, dict) and isinstance(repeated, dict):
        for key in (key for key in original if key not in _UNREPEATABLE | _WORDING or place == "weights"):
            yield from differences(job, original[key], repeated.get(key), f"{place}.{key}".removeprefix("."))
    elif isinstance(original, list) and isinstance(repeated, list) and len(original) == len(repeated):
        for number, pair in enumerate(zip(original, repeated, strict=True)):
            yield from differences(job, *pair, f"{place}[{number}]")
    elif not _is_same(original, repeated):
        yield Difference(job=job, figure=place, original=original, repeated=repeated)


def _is_same(original: Any, repeated: Any) -> bool:
    if isinstance(original, float) and isinstance(repeated, float):
        return math.isclose(original, repeated, rel_tol=_ROUNDING, abs_tol=_ZERO)
    return bool(original == repeated)
