"""Features for a game that has no `encode`, made from the structure of its observations.

An observation is taken apart into its single values. Each has a bit for every value that it was seen to take, and a
number is also given as itself, scaled to about 1.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from ...env.encoding import ACTION_TABLE, HISTORY
from ...errors import InputError

MAX_FEATURES = 4096
_MOST_WORDS = 64
"""Text that takes more values than this is read a character at a time."""
_MOST_NUMBERS = 256
"""A number that takes more values than this has no bits."""

Path = tuple[Hashable, ...]
"""These keys and indices lead from an observation to one of its values."""
_SINGLE_VALUES = (int, float, str, bool, type(None))


def _add_values(part: Any, path: Path, spelt: frozenset[Path], found: list[tuple[Path, Any]]) -> None:
    """Add each single value of a part of an observation to `found`. Text at the paths `spelt` is taken apart too."""
    if isinstance(part, str) and path in spelt:
        found += [((*path, place), character) for place, character in enumerate(part)]
    elif isinstance(part, _SINGLE_VALUES):
        found.append((path, part))
    elif isinstance(part, dict):
        for key, item in part.items():
            _add_values(item, (*path, str(key)), spelt, found)
    elif isinstance(part, list | tuple):
        for place, item in enumerate(part):
            _add_values(item, (*path, place), spelt, found)
    elif isinstance(part, set | frozenset):
        found += [((*path, str(item)), True) for item in part]
    elif hasattr(part, "tolist"):
        _add_values(part.tolist(), path, spelt, found)
    elif attributes := _public_attributes(part):
        _add_values(attributes, path, spelt, found)
    else:
        _add_values(re.sub(r" at 0x\w+", "", str(part)), path, spelt, found)


def _public_attributes(part: Any) -> dict[str, Any]:
    names = [*getattr(part, "__dict__", ()), *getattr(part, "__slots__", ())]
    return {name: getattr(part, name, None) for name in names if not name.startswith("_")}


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))


def _in_order(value: Any) -> tuple[bool, float, str]:
    """Return a key that sorts numbers by size, and then other values by their text."""
    return (False, value, "") if _is_number(value) else (True, 0, repr(value))


def _values_by_path(observations: Iterable[Any], spelt: frozenset[Path]) -> dict[Path, set[Any]]:
    """Collect the values that the observations have at each path."""
    values = defaultdict(set)
    for observation in observations:
        found: list[tuple[Path, Any]] = []
        _add_values(observation, (), spelt, found)
        for path, value in found:
            if value == value:  # NaN equals nothing, so it could never be looked up
                values[path].add(value)
    return values


class AutoFeatures:
    """These features are laid out from examples of observations. A value that no example had sets no bit."""

    def __init__(self, examples: list[Any], seats: int) -> None:
        values = _values_by_path(examples, frozenset())
        word_counts = {path: sum(isinstance(value, str) for value in seen) for path, seen in values.items()}
        self._spelt = frozenset(path for path, count in word_counts.items() if count > _MOST_WORDS)
        if self._spelt:
            values = _values_by_path(examples, self._spelt)
        self.features: dict[str, tuple[int, ...]] = {"seat to move": (seats,)}
        self.bits: dict[tuple[Path, Any], int] = {}
        self.numbers: dict[Path, tuple[int, float]] = {}
        """For each number, these are its place and its scale."""
        size = seats
        for path in sorted(values, key=lambda path: list(map(_in_order, path))):
            count = self._add_feature(path, sorted(values[path], key=_in_order), size)
            name = ".".join(map(str, path)) or "observation"
            is_taken = name in self.features or name in (ACTION_TABLE, HISTORY)
            self.features[repr(path) if is_taken else name] = (count,)
            size += count
        if size > MAX_FEATURES:
            raise InputError(f"its observations would take {size:,} features, more than the limit of {MAX_FEATURES:,}")

    def _add_feature(self, path: Path, values: list[Any], start: int) -> int:
        """Lay out one path's bits and its number from `start` on, and return how many places they take."""
        numbers = [value for value in values if _is_number(value)]
        with_bits = values if len(numbers) <= _MOST_NUMBERS else values[len(numbers) :]
        self.bits |= {(path, value): start + place for place, value in enumerate(with_bits)}
        if numbers:
            largest = max(map(abs, numbers)) or 1
            self.numbers[path] = start + len(with_bits), 1 / largest
        return len(with_bits) + bool(numbers)

    def write(self, observed: Any, seat: int, observation: np.ndarray) -> None:
        """Fill an observation of zeros from what a seat has observed."""
        observation[seat] = 1
        found: list[tuple[Path, Any]] = []
        _add_values(observed, (), self._spelt, found)
        for path, value in found:
            if bit := self.bits.get((path, value)):
                observation[bit] = 1
            if path in self.numbers and isinstance(value, int | float) and abs(value) < np.inf:
                place, scale = self.numbers[path]
                observation[place] = value * scale
