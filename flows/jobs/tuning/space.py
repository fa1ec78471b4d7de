"""The space that a study searches: for each setting, a range or a list of choices."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo

from ....engine.errors import InputError, located, unknown
from ....engine.specs import check_spec, plain_name
from ..grid import read_values

MAX_KEYS = 50
MAX_CHOICES = 100
MAX_END = 10**15
"""Past this, a float no longer holds every whole number."""

_FORMS = "LOW..HIGH, LOW..HIGH:log or V,V"
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(?P<low>{_NUMBER})\s*\.\.(?!\.)\s*(?P<high>{_NUMBER})(?P<log>\s*[:\s]\s*log)?", re.IGNORECASE)
_DIGITS = 3
"""A real value is rounded to about this many digits, so that the spec to paste is short and is what was tried."""


@dataclass(frozen=True)
class Range:
    """A range of numbers that includes both of its ends."""

    low: float
    high: float
    is_log: bool
    is_whole: bool

    @property
    def samples(self) -> list[Any]:
        """These are its two ends. A setting that accepts both accepts the whole range."""
        return [self.rounded(self.low), self.rounded(self.high)]

    def rounded(self, value: float) -> float:
        """Round a value that was drawn from the range, without leaving the range."""
        if self.is_whole:
            return int(value)
        if value in (self.low, self.high):
            return value
        width = self.high - self.low
        size = min(value, width) if self.is_log else width
        decimals = _DIGITS - 1 - math.floor(math.log10(size))
        return min(self.high, max(self.low, round(value, decimals)))


@dataclass(frozen=True)
class Choices:
    """A list of the values that a setting may take."""

    samples: list[Any]


Space = dict[str, Range | Choices]


def read_space_flags(flags: Sequence[str]) -> dict[str, str]:
    """Turn `KEY=VALUES` texts into the table that a spec file has."""
    space = {}
    for flag in flags:
        key, equals, values = flag.partition("=")
        with located(f"--space {flag}"):
            if not equals or not key.strip():
                raise InputError(f"write it as KEY= and then {_FORMS}")
            if key.strip() in space:
                raise InputError("this key is given twice")
        space[key.strip()] = values
    return space


def read_space(given: Mapping[str, Any], fields: Mapping[str, FieldInfo] | None) -> Space:
    """Read a space for settings with these fields. Those of a user's bot are not known, and are given as None."""
    if not given:
        raise InputError(f"say what to tune: give --space KEY= and then {_FORMS}")
    if len(given) > MAX_KEYS:
        raise InputError(f"the space has {len(given):,} keys, more than the limit of {MAX_KEYS}")
    if len(set(map(plain_name, given))) < len(given):
        raise InputError("the space has a key twice")
    space: Space = {}
    for typed, values in given.items():
        key = re.sub(r"[\s-]+", "_", typed.strip()) if fields is None else plain_name(typed)
        if fields is not None and key not in fields:
            raise unknown("setting", typed, fields)
        with located(f"the space's {key}"):
            space[key] = _dimension(values, fields[key] if fields else None)
    return space


def probes(space: Space) -> Iterator[dict[str, Any]]:
    """List settings that between them have each choice, and each end of each range."""
    first = {key: dimension.samples[0] for key, dimension in space.items()}
    yield first
    for key, dimension in space.items():
        for value in dimension.samples[1:]:
            yield first | {key: value}


def _dimension(values: Any, field: FieldInfo | None) -> Range | Choices:
    if isinstance(values, list):
        return _choices(values)
    if not isinstance(values, str):
        raise InputError(f'give a range in quotes, such as "1..10", or a list of choices; not {values!r}')
    check_spec(values)
    if found := _RANGE.fullmatch(values.strip()):
        return _range(found, field)
    is_broken_range = ".." in values and not re.search("['\"]", values)
    if is_broken_range or "," not in values or not all(value.strip() for value in values.split(",")):
        raise InputError(f"cannot read {values!r}: write it as {_FORMS}")
    return _choices(read_values(values))


def _choices(values: list[Any]) -> Choices:
    if len(values) > MAX_CHOICES:
        raise InputError(f"it has {len(values):,} choices, more than the limit of {MAX_CHOICES}")
    if len(values) < 2 or any(value in values[:place] for place, value in enumerate(values)):
        raise InputError("it needs two or more choices, each once. A setting that stays goes in the agent's own spec")
    return Choices(values)


def _range(found: re.Match[str], field: FieldInfo | None) -> Range:
    """Read a range. It is of whole numbers if the setting is, or else if its ends are written so and it may be."""
    low = float(found["low"])
    high = float(found["high"])
    is_log = bool(found["log"])
    if max(abs(low), abs(high)) > MAX_END:
        raise InputError(f"a range must lie between -{MAX_END:,} and {MAX_END:,}")
    if low >= high:
        raise InputError(f"the low end of {found[0]} must come first, and be below the high end")
    if is_log and low <= 0:
        raise InputError(f"a log scale cannot reach 0 or less, as {found[0]} does")
    types = _types_in(field.annotation) if field else {Any}
    if not types & {int, float, Any}:
        raise InputError("this setting is no number, so give its choices as V,V")
    if int in types and float not in types:
        if not (low.is_integer() and high.is_integer()):
            raise InputError(f"this setting is a whole number, so the ends of {found[0]} must be whole too")
        return Range(low, high, is_log, is_whole=True)
    is_real = (float in types and int not in types) or (field is not None and isinstance(field.default, float))
    is_written_whole = all(re.fullmatch(r"[-+]?\d+", found[end]) for end in ("low", "high"))
    return Range(low, high, is_log, is_whole=is_written_whole and not is_real)


def _types_in(annotation: Any) -> set[Any]:
    """List the types that an annotation allows, as the members of a union."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _types_in(get_args(annotation)[0])
    if origin is None or origin in (list, tuple):
        return {annotation}
    return set[Any]().union(*map(_types_in, get_args(annotation)))
