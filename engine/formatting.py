"""Numbers as people read them. Tables, sentences, pictures and pages all format their numbers here."""

import math
import re
from collections.abc import Sequence

MAX_DECIMALS = 12
"""Whatever is smaller is the rounding error of a sum, and reads as zero."""

_CHIPS_DIGITS = 6
_MAX_MARGIN_DECIMALS = 8
_DECIMALS_WITHOUT_MARGIN = 3

_MARKUP = re.compile(r"[\\`*\[\]<>|~#&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
"""An underscore within a word is no markup. The colon is that of a bare link."""


def _decimals_for(value: float, digits: int) -> int:
    """Count the decimals that show this many significant digits of a value other than zero."""
    return max(0, digits - 1 - math.floor(math.log10(abs(value))))


def number_text(value: float, digits: int = 4, *, signed: bool = False, grouped: bool = True) -> str:
    """Write a number with about this many significant digits, and never with an exponent: `+1,510` or `0.000032`.

    Digits before the point are all kept. An amount that a person may type back should not be `grouped`.
    """
    is_whole = type(value) is int or not value or not math.isfinite(value)
    decimals = 0 if is_whole else min(MAX_DECIMALS, _decimals_for(value, digits))
    sign = "+" if signed else ""
    separator = "," if grouped else ""
    text = f"{value:{sign}z{separator}.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def chips_text(amount: float, *, signed: bool = False, grouped: bool = True) -> str:
    """Write a bet, a pot or a result at the table, which needs more digits than a statistic does."""
    return number_text(amount, _CHIPS_DIGITS, signed=signed, grouped=grouped)


def with_margin(mean: float, interval: Sequence[float], scale: float = 1.0) -> str:
    """Write a mean as `+0.0125 ± 0.0002`, with only the digits that its interval supports."""
    margin = (interval[1] - interval[0]) / 2 * scale
    decimals = _DECIMALS_WITHOUT_MARGIN
    if margin > 10**-MAX_DECIMALS:
        decimals = min(_MAX_MARGIN_DECIMALS, _decimals_for(margin, 2))
    return f"{mean * scale:+z,.{decimals}f} ± {margin:,.{decimals}f}"


def errors_text(errors: float, interval: Sequence[float] | None) -> str:
    """Write a rate out of 100 with both ends of its interval, since that is lopsided near zero."""
    if not interval:
        return f"{errors:.1f}"
    return f"{errors:.1f} ({max(0.0, interval[0]):.1f} to {interval[1]:.1f})"


def markdown_text(text: str) -> str:
    """Write a user's text so that Markdown shows it as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
