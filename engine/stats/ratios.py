"""A total over the chances that there were for it, with an interval, in constant memory."""

import math
from typing import NamedTuple

_NORMAL_95 = 1.959964
_RULE_OF_THREE = 3
"""What has not happened in n samples has, with 95% confidence, a chance below three in n."""
_ROUNDING = 1e-12

Interval = tuple[float, float]


class Figure(NamedTuple):
    """A figure is a share or a mean, with its interval and the number of chances behind it."""

    value: float | None
    """The value is None where there was no chance."""
    ci95: Interval | None
    chances: int


NO_FIGURE = Figure(None, None, 0)


def wilson_interval(share: float, samples: float) -> Interval:
    """Give Wilson's interval for a share, which stays honest near zero and one."""
    weight = _NORMAL_95**2 / samples
    middle = (share + weight / 2) / (1 + weight)
    margin = _NORMAL_95 * math.sqrt(share * (1 - share) / samples + weight / (4 * samples)) / (1 + weight)
    return max(0.0, min(share, middle - margin)), min(1.0, max(share, middle + margin))


class Ratio:
    """A ratio adds up amounts and the chances that there were for them.

    Chances within one sample, such as the rotations of a deal, may depend on each other, while samples do not.
    Whatever belongs to one sample must be added before anything of the next.
    """

    __slots__ = (
        "_chance_squares",
        "_products",
        "_sample",
        "_sample_chances",
        "_sample_total",
        "_total_squares",
        "chances",
        "largest",
        "samples",
        "total",
    )

    def __init__(self) -> None:
        self.total = 0.0
        self.chances = 0
        self.samples = 0
        self.largest = 0.0
        """This is the largest size of any one amount."""
        self._sample: int | None = None
        self._sample_total = 0.0
        self._sample_chances = 0
        self._total_squares = 0.0
        self._chance_squares = 0
        self._products = 0.0

    def add(self, sample: int, amount: float, chances: int = 1) -> None:
        if sample != self._sample:
            self._close_sample()
            self._sample = sample
            self.samples += 1
        self._sample_total += amount
        self._sample_chances += chances
        self.total += amount
        self.chances += chances
        self.largest = max(self.largest, abs(amount))

    def _close_sample(self) -> None:
        total = self._sample_total
        chances = self._sample_chances
        self._total_squares += total * total
        self._chance_squares += chances * chances
        self._products += total * chances
        self._sample_total = 0.0
        self._sample_chances = 0

    @property
    def value(self) -> float:
        return self.total / self.chances

    def standard_error(self) -> float:
        """Estimate it from how the samples differ, once all are added. It is zero if they do not."""
        self._close_sample()
        squares = self._total_squares - 2 * self.value * self._products + self.value**2 * self._chance_squares
        if self.samples < 2 or squares <= _ROUNDING * self._total_squares:
            return 0.0
        return math.sqrt(squares * self.samples / (self.samples - 1)) / self.chances

    def share(self) -> Figure:
        """Read it as a share. Chances that depend on each other count as fewer, and never as more."""
        share = self.value
        error = self.standard_error()
        independent = min(self.chances, share * (1 - share) / error**2) if error else self.samples
        return Figure(share, wilson_interval(share, independent), self.chances)

    def mean(self, scale: float, largest: float) -> Figure:
        """Read it as a mean. Where no sample differs, the interval allows for a rare one of the `largest` size."""
        from scipy import special  # replaying a file needs none of it

        if self.samples < 2:
            return Figure(self.value * scale, None, self.chances)
        margin = float(special.stdtrit(self.samples - 1, 0.975)) * self.standard_error()
        margin = margin or _RULE_OF_THREE * largest / self.samples
        return Figure(self.value * scale, ((self.value - margin) * scale, (self.value + margin) * scale), self.chances)
