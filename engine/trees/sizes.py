"""Bet sizes for a tree, as players write them: `33%`, `2.5x`, a number of chips, `pot` or `allin`."""

import re
from decimal import ROUND_HALF_UP, Decimal
from enum import IntEnum
from typing import NamedTuple

from ..errors import InputError
from .nodes import MAX_SIZES

NO_SIZES = "none"
ALL_IN = "allin"
ALL_IN_PATTERN = r"all[- _]?in"

_NUMBER = r"\d{1,12}(?:\.\d{0,9})?|\.\d{1,9}"
_SIZE = re.compile(rf"(?P<number>{_NUMBER})(?P<suffix>[%x]?)", re.ASCII)
_EXAMPLES = 'write sizes such as "33%, 75%, allin", a number of chips, "3x" for a raise, or "none"'


class Measure(IntEnum):
    """A measure is what a size is counted in. A list of sizes is written in this order."""

    PERCENT_OF_POT = 0
    TIMES_THE_BET = 1
    CHIPS = 2
    STACK = 3


_SUFFIXES = {Measure.PERCENT_OF_POT: "%", Measure.TIMES_THE_BET: "x", Measure.CHIPS: ""}
_MEASURES = {suffix: measure for measure, suffix in _SUFFIXES.items()}


def whole_chips(amount: Decimal) -> Decimal:
    """Round to a whole number, a half upwards."""
    return amount.to_integral_value(ROUND_HALF_UP)


def decimal_text(number: Decimal) -> str:
    """Write a number with no exponent and no zeros after its last decimal."""
    return f"{number.normalize():f}"


class Size(NamedTuple):
    """This is one bet size. Its number is a decimal, so that 35% of 10 is exactly 3.5 and rounds up."""

    measure: Measure
    number: Decimal = Decimal(1)

    def __str__(self) -> str:
        if self.measure == Measure.STACK:
            return ALL_IN
        return decimal_text(self.number) + _SUFFIXES[self.measure]

    def total(self, *, standing: Decimal, pot_after_call: Decimal, all_in: Decimal) -> Decimal:
        """Work out the total for the street that this size asks for, whether or not the rules allow it."""
        if self.measure == Measure.PERCENT_OF_POT:
            return whole_chips(standing + pot_after_call * self.number / 100)
        if self.measure == Measure.TIMES_THE_BET:
            return whole_chips(standing * self.number)
        if self.measure == Measure.CHIPS:
            return self.number
        return all_in


Sizes = tuple[Size, ...]


def read_sizes(written: object, *, are_raises: bool) -> Sizes:
    """Read text, a number or a list of either. The sizes come back in their standard order, each only once."""
    words = _words(written)
    if words == [NO_SIZES]:
        return ()
    sizes = {_read_size(word, are_raises) for word in words}
    if len(sizes) > MAX_SIZES:
        raise InputError(f"there are {len(sizes)} sizes, more than the limit of {MAX_SIZES}; leave some out")
    return tuple(sorted(sizes))


def sizes_text(sizes: Sizes) -> str:
    """Write sizes so that `read_sizes` reads them back."""
    return ", ".join(map(str, sizes)) or NO_SIZES


def _words(written: object) -> list[str]:
    if written is None or written is False:
        return []
    items = written if isinstance(written, list | tuple) else [written]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | int | float):
            raise InputError(f"{item!r} is not a size; {_EXAMPLES}")
    text = ",".join(map(str, items)).lower()
    text = re.sub(ALL_IN_PATTERN, ALL_IN, " ".join(text.split()))
    text = re.sub(r" (?=[%x])", "", text)
    text = re.sub(r"% ?(?:of (?:the )?)?pot\b", "%", text)  # "50% pot" is one size, and "50%, pot" is two
    return re.findall(r"[^ ,;]+", text)


def _read_size(word: str, is_raise: bool) -> Size:
    if word == ALL_IN:
        return Size(Measure.STACK)
    if word == "pot":
        return Size(Measure.PERCENT_OF_POT, Decimal(100))
    if word == NO_SIZES:
        raise InputError(f'"{NO_SIZES}" stands for no size at all; leave it out, or the sizes beside it')
    found = _SIZE.fullmatch(word)
    if not found:
        raise InputError(f"{word!r} is not a size; {_EXAMPLES}")
    number = Decimal(found["number"])
    measure = _MEASURES[found["suffix"]]
    as_share = f'write "{decimal_text(100 * number)}%" for that share of the pot'
    if number == 0:
        raise InputError(f'a size must be above zero, which {word} is not; write "{NO_SIZES}" for no bet')
    if measure == Measure.TIMES_THE_BET and not is_raise:
        raise InputError(f"{word} multiplies the standing bet, and a first bet has none; {as_share}")
    if measure == Measure.TIMES_THE_BET and number <= 1:
        raise InputError(f"{word} the standing bet is no raise; use a multiple above 1, or {as_share}")
    if measure == Measure.CHIPS and number < 1:
        raise InputError(f"a bare number is chips, and {word} is less than one chip; {as_share}")
    return Size(measure, whole_chips(number) if measure == Measure.CHIPS else number)
