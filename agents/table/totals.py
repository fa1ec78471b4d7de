"""What each player won at a table, and how much that says."""

import math
from collections.abc import Sequence

import numpy as np

from ...engine.formatting import number_text, with_margin
from ...engine.game import Game
from ...engine.ratings.estimate import BUCKETS, Estimate
from ...engine.ratings.tally import Tally
from ...engine.sitting import total_text
from .messages import Total, Totals

LEAST_ROUNDS = 10
"""With fewer rounds than this, the spread of the results is too uncertain to make an interval from."""
_SIGNIFICANCE_LEVEL = 0.05
_LEAST_MARGIN = 1e-9


class Score:
    """The winnings so far, by slot.

    A *round* is as many deals as there are seats, so that everyone has sat everywhere. It counts as one sample.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._games = np.zeros(BUCKETS, int)
        self._won = np.zeros((game.seats, BUCKETS))
        self.faults = [0] * game.seats

    @property
    def deals(self) -> int:
        return int(self._games.sum())

    @property
    def won(self) -> list[float]:
        """This is by slot, as the faults are."""
        return [float(total) for total in self._won.sum(axis=1)]

    def add(self, deal: int, slots: Sequence[int], returns: Sequence[float]) -> None:
        """Count one game. `slots` and `returns` are by seat."""
        bucket = deal // self._game.seats % BUCKETS
        self._games[bucket] += 1
        self._won[list(slots), bucket] += returns

    def totals(self, names: Sequence[str]) -> Totals:
        """Rank the players, and test whether the leader is ahead of each of the others."""
        won = self.won
        order = sorted(range(len(names)), key=lambda slot: -won[slot])
        means = self._means()
        standings = [
            Total(
                agent=names[slot],
                total=won[slot],
                mean=won[slot] / max(1, self.deals),
                ci95=means[slot].ci95 if slot in means else None,
                faults=self.faults[slot],
            )
            for slot in order
        ]
        level = _SIGNIFICANCE_LEVEL / math.comb(len(names), 2)  # any pair might have come out on top
        is_decided = len(means) == len(names) and all(
            (means[order[0]] - means[slot]).p_value < level for slot in order[1:]
        )
        unit = self._game.unit
        return Totals(
            deals=self.deals,
            standings=standings,
            is_decided=is_decided,
            unit=unit.raw,
            shown_unit=unit.shown,
            shown_scale=unit.scale,
        )

    def _means(self) -> dict[int, Estimate]:
        """Estimate the mean of each slot that can have an interval. That needs enough rounds, and results that vary."""
        if self.deals < LEAST_ROUNDS * self._game.seats:
            return {}
        tally = Tally(self._games, dict(enumerate(self._won)))
        means = {slot: tally.mean_of(slot, self._game) for slot in tally.totals}
        return {slot: mean for slot, mean in means.items() if mean.margin > _LEAST_MARGIN}


def totals_table(totals: Totals) -> list[dict[str, str]]:
    """Write the standings as rows of text, by their columns' titles."""

    def mean_text(row: Total) -> str:
        if row.ci95:
            return with_margin(row.mean, row.ci95, totals.shown_scale)
        return number_text(row.mean * totals.shown_scale, 3, signed=True)

    return [
        {
            "Player": row.agent,
            "Total": total_text(row.total, totals.unit),
            f"Mean, {totals.shown_unit}": mean_text(row),
            "Faults": f"{row.faults:,}",
        }
        for row in totals.standings
    ]


def totals_sentence(totals: Totals) -> str:
    """Say who leads, and whether that may be luck."""
    if not totals.deals or not totals.standings:
        return "No game was finished."
    best = totals.standings[0].total
    leaders = [row.agent for row in totals.standings if row.total == best]
    after = f"After {totals.deals:,} {'deal' if totals.deals == 1 else 'deals'}"
    if len(leaders) > 1:
        return f"{after}, {' and '.join(leaders)} are level at {total_text(best, totals.unit)}."
    lead = f"{after}, {leaders[0]} leads with {total_text(best, totals.unit)}"
    if totals.is_decided:
        return f"{lead}, significantly ahead of the rest."
    return f"{lead}, which may be luck."
