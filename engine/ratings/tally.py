"""The sums of one table's games, and how much evidence they are where games repeat."""

from dataclasses import dataclass

import numpy as np

from ..game import Game
from .estimate import LEVEL, Estimate

MAX_COUNTED_GAMES = 1000
"""A table's distinct games are counted up to this number."""

_TAIL = LEVEL / 2
"""This is the chance that each end of a 95% interval leaves out."""


@dataclass(frozen=True)
class Tally:
    """A tally sums up all that was played at one table."""

    games: np.ndarray
    """This counts the games in each bucket."""
    totals: dict[int, np.ndarray]
    """These are each entrant's summed returns by bucket, averaged over its seats where it has several."""
    counted_games: int = 0
    """This many distinct games were counted. It is zero in a game with chance, where every deal is a fresh sample."""

    @property
    def distinct_games(self) -> int | None:
        """The number of distinct games, or None if they were not counted or were too many to count."""
        return self.counted_games if 0 < self.counted_games < MAX_COUNTED_GAMES else None

    def _means(self) -> dict[int, float]:
        return {entrant: float(totals.sum() / self.games.sum()) for entrant, totals in self.totals.items()}

    def _varies(self) -> bool:
        means = self._means()
        return any(np.abs(self.totals[entrant] - means[entrant] * self.games).max() > 1e-9 for entrant in means)

    def evidence(self, game: Game) -> int:
        """Count the games that are evidence. Without chance, repeats of one result are not."""
        if game.has_chance or self._varies():
            return int(self.games.sum())
        return max(game.seats, self.counted_games)

    def slack(self, game: Game) -> float:
        """Bound how far a mean can be off when every deal gave the same result, so that its errors are all zero.

        After n such deals, another result may still have a chance of 1 - 0.025 ** (1 / n), by Clopper and Pearson's
        bound. That result is taken to be the opposite of the one seen, and at least 2 away, as a loss is from a win.
        With chance, returns that have no such known range are given no slack.
        """
        if (game.has_chance and not game.win_lose) or self._varies():
            return 0.0
        deals = self.evidence(game) / game.seats
        span = 2 * max(1.0, *map(abs, self._means().values()))
        return float(span * (1 - _TAIL ** (1 / deals)))

    def mean_of(self, entrant: int, game: Game) -> Estimate:
        return Estimate.of_ratio(self.totals[entrant], self.games, self.slack(game))


def is_mostly_repeats(distinct_games: int | None, games: int) -> bool:
    """Tell whether so many games are repeats that a report should say so."""
    return distinct_games is not None and 2 * distinct_games <= games
