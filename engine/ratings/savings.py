"""Which estimator gave a result, and how many hands that saved."""

from typing import Literal

from pydantic import BaseModel

from .estimate import ROUNDING_ERROR, Estimate

EstimatorName = Literal["plain", "aivat"]
Knowledge = Literal["known", "drawn", "unknown"]
"""An agent's probabilities are known for all of its hands, or the referee drew its moves from them, or neither."""


class Saving(BaseModel):
    """A saving is one table's result for `a` by an estimator, beside the plain one on the same games."""

    a: str
    b: str
    games: int
    mean: float
    ci95: tuple[float, float]
    plain_mean: float
    plain_ci95: tuple[float, float]
    variance_ratio: float | None
    """The plain estimator needs this many times the hands. It is None where only it has any variance left."""
    hands_saved: int | None
    """The plain estimator needs this many more hands for as narrow an interval."""

    @classmethod
    def of(cls, a: str, b: str, games: int, estimate: Estimate, plain: Estimate) -> "Saving":
        ratio: float | None = 1.0
        if estimate.standard_error > ROUNDING_ERROR:
            ratio = (plain.standard_error / estimate.standard_error) ** 2
        elif plain.standard_error > ROUNDING_ERROR:
            ratio = None
        return cls(
            a=a,
            b=b,
            games=games,
            mean=estimate.mean,
            ci95=estimate.ci95,
            plain_mean=plain.mean,
            plain_ci95=plain.ci95,
            variance_ratio=ratio,
            hands_saved=None if ratio is None else round(games * (ratio - 1)),
        )


class Estimation(BaseModel):
    """This is the part of a report that says how its games were scored."""

    estimator: Literal[EstimatorName, "mixed"] = "plain"
    """Only a leaderboard is ever mixed."""
    hands_saved: int | None = None
    """This is the sum over the tables that have a figure, and None if none has."""
    savings: list[Saving] = []
    probabilities: dict[str, Knowledge] = {}
    """This says, for each entrant, what the estimator had of its probabilities."""
