"""Means that carry their own uncertainty.

One deal, across all tables and rotations, is one sample. Deals fall into buckets by number, and buckets are
independent of each other. An estimate keeps each bucket's share of its error, so any sum or difference of estimates
has the right variance even where they share deals.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

BUCKETS = 128
LEVEL = 0.05
"""This is the significance level of every test, and the chance that a 95% interval misses."""
ROUNDING_ERROR = 1e-12
"""A smaller mean or standard error is only the rounding error of a sum."""

_MANY_WEIGHTS = 50_000
"""From this many weights on (a round robin of 47), sums are matrix products, whose last bits depend on the BLAS."""


@dataclass(frozen=True)
class Estimate:
    """An estimate is a mean with each bucket's share of its error."""

    mean: float
    errors: np.ndarray
    """There is an error for each bucket. Their squares add up to the variance of the mean."""
    degrees: float
    """These are the degrees of freedom for Student's t."""
    slack: float = 0.0
    """This is added to the margin for samples that did not vary, whose errors are zero. See `Tally.slack`."""

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        """Make the estimate of a value that has no error."""
        return cls(value, np.zeros(BUCKETS), BUCKETS - 1)

    @classmethod
    def of_ratio(cls, totals: np.ndarray, counts: np.ndarray, slack: float = 0.0) -> "Estimate":
        """Estimate a mean from each bucket's total and count. At least two buckets must have samples."""
        return cls.of_ratios(totals[None], counts[None], [slack])[0]

    @classmethod
    def of_ratios(cls, totals: np.ndarray, counts: np.ndarray, slacks: Sequence[float]) -> list["Estimate"]:
        """Give `of_ratio` for each row of `totals` and `counts`, whose shapes are [mean, bucket]."""
        filled = np.count_nonzero(counts, axis=1, keepdims=True)
        samples = counts.sum(axis=1, keepdims=True)
        means = totals.sum(axis=1, keepdims=True) / samples
        errors = (totals - means * counts) / samples * np.sqrt(filled / (filled - 1))
        rows = zip(means.ravel().tolist(), errors, (filled.ravel() - 1).tolist(), slacks, strict=True)
        return [cls(*row) for row in rows]

    @classmethod
    def weighted_sum(cls, weights: Iterable[float], terms: Sequence["Estimate"]) -> "Estimate":
        """Add up estimates times their weights. Errors add bucket by bucket, so shared deals cancel as they should."""
        factors = np.fromiter(weights, float)
        errors = factors[:, None] * np.array([term.errors for term in terms])
        degrees = np.array([term.degrees for term in terms])
        pooled = _pooled_degrees((errors**2).sum(axis=1), degrees)
        slack = float(np.abs(factors) @ [term.slack for term in terms])
        return cls(float(factors @ [term.mean for term in terms]), errors.sum(axis=0), pooled, slack)

    @classmethod
    def weighted_sums(cls, weights: np.ndarray, terms: Sequence["Estimate"]) -> list["Estimate"]:
        """Give the `weighted_sum` for each row of `weights`, whose shape is [sum, term]."""
        if weights.size < _MANY_WEIGHTS:
            return [cls.weighted_sum(row, terms) for row in weights]
        term_errors = np.array([term.errors for term in terms])
        term_degrees = np.array([term.degrees for term in terms])
        means = weights @ [term.mean for term in terms]
        errors = weights @ term_errors
        slacks = np.abs(weights) @ [term.slack for term in terms]
        variances = weights**2 * (term_errors**2).sum(axis=1)
        return [
            cls(float(means[row]), errors[row], _pooled_degrees(variances[row], term_degrees), float(slacks[row]))
            for row in range(len(weights))
        ]

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate.weighted_sum((1, -1), (self, other))

    def __neg__(self) -> "Estimate":
        return Estimate(0.0 - self.mean, -self.errors, self.degrees, self.slack)

    @cached_property
    def standard_error(self) -> float:
        return float(np.sqrt((self.errors**2).sum()))

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return float(special.stdtrit(self.degrees, 0.975)) * self.standard_error + self.slack

    @property
    def ci95(self) -> tuple[float, float]:
        return self.mean - self.margin, self.mean + self.margin

    @property
    def excludes_zero(self) -> bool:
        """Whether zero lies outside the 95% interval."""
        low, high = self.ci95
        return low > 0 or high < 0

    @property
    def is_zero(self) -> bool:
        """Whether the mean is zero but for rounding, as between identical agents."""
        return abs(self.mean) < ROUNDING_ERROR

    @property
    def p_value(self) -> float:
        """The two-sided p-value against a true mean of zero."""
        excess = abs(self.mean) - self.slack
        if self.is_zero or excess <= 0:
            return 1.0
        if not self.standard_error:
            return 0.0
        return 2 * float(special.stdtr(self.degrees, -excess / self.standard_error))


def _pooled_degrees(variances: np.ndarray, degrees: np.ndarray) -> float:
    """By Welch and Satterthwaite, terms from few deals lower the degrees only as far as they add to the variance."""
    spread = (variances**2 / degrees).sum()
    if not spread:
        return float(degrees.max())
    return float(min(variances.sum() ** 2 / spread, degrees.max()))


def bucket_sizes(first: int, last: int) -> np.ndarray:
    """Count how many of the deals [first, last) fall into each bucket."""
    buckets = np.arange(BUCKETS)
    return (last - buckets + BUCKETS - 1) // BUCKETS - (first - buckets + BUCKETS - 1) // BUCKETS


def could_be_best(means: Sequence[Estimate]) -> list[bool]:
    """Tell for each mean whether no other beats it significantly. The truly best passes at least 95% of the time.

    It faces k - 1 one-sided paired tests, so each has that share of the 5%.
    """
    values = np.array([mean.mean for mean in means])
    errors = np.array([mean.errors for mean in means])
    critical = special.stdtrit(min(mean.degrees for mean in means), 1 - LEVEL / max(1, len(means) - 1))
    slacks = np.array([mean.slack for mean in means])

    def is_unbeaten(mean: Estimate) -> bool:
        margins = critical * np.linalg.norm(errors - mean.errors, axis=1) + slacks + mean.slack
        return bool((values - mean.mean <= margins + ROUNDING_ERROR).all())

    return [is_unbeaten(mean) for mean in means]


def holm(p_values: Sequence[float], level: float = LEVEL) -> list[bool]:
    """Tell which tests are significant by Holm's method, which holds the chance of any false one to `level`."""
    significant = [False] * len(p_values)
    for place, test in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[test] > level / (len(p_values) - place):
            break
        significant[test] = True
    return significant
