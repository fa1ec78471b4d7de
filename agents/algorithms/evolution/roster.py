"""The few members of the hall that are in play, with their cross-table and its Nash mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....engine.ratings.nash import nash_weights
from ...learning.interface import Tensors
from .arena import BLOCKS
from .breeding import IDS_AN_EPOCH, Networks
from .epoch import Epoch
from .matches import mean_of, returns_among

MOST_CHAMPIONS = 6
MOST_EXPLOITERS = 3
CHAMPION = "champion"
FORMER_CHAMPION = "former champion"
EXPLOITER = "exploiter"
_ARRAYS = ("is_exploiter", "threats", "sums", "deals")
_RESAMPLES = 20
_WEIGHT_THAT_STAYS = 0.15
"""A former champion with this much Nash weight keeps its place while another can leave."""


@dataclass
class Roster:
    """The champion, some former champions and some exploiters, the oldest first.

    Its size is bounded, so an epoch's cost does not grow with the hall.
    """

    members: Networks
    is_exploiter: np.ndarray
    threats: np.ndarray
    """For a member that has held the title, this is the chance that it is better than the last challenger."""
    sums: np.ndarray
    """This sums what a member gained among copies of another over all their deals, as [member, other, block]."""
    deals: np.ndarray
    """This counts those deals, as [member, other]."""

    @classmethod
    def of(cls, champion: Networks) -> "Roster":
        """Start a roster with its first champion."""
        return cls(
            members=champion,
            is_exploiter=np.zeros(1, bool),
            threats=np.zeros(1),
            sums=np.zeros((1, 1, BLOCKS)),
            deals=np.zeros((1, 1), np.int64),
        )

    @property
    def champions(self) -> np.ndarray:
        """Return the places of the members that have held the title. The last of them holds it now."""
        return np.flatnonzero(~self.is_exploiter)

    @property
    def champion(self) -> Networks:
        return self.members.pick(self.champions[-1:])

    def admit(self, member: Networks, *, is_exploiter: bool) -> None:
        """Add a member. Unless it is an exploiter, it is the new champion."""
        self.members = Networks.join(self.members, member)
        self.is_exploiter = np.append(self.is_exploiter, is_exploiter)
        self.threats = np.append(self.threats, 0.0)
        self.sums = np.pad(self.sums, ((0, 1), (0, 1), (0, 0)))
        self.deals = np.pad(self.deals, (0, 1))

    def _dismiss(self, place: int) -> None:
        kept = np.delete(np.arange(self.members.count), place)
        self.members = self.members.pick(kept)
        self.is_exploiter = self.is_exploiter[kept]
        self.threats = self.threats[kept]
        self.sums = self.sums[np.ix_(kept, kept)]
        self.deals = self.deals[np.ix_(kept, kept)]

    def play(self, epoch: Epoch, deals: int) -> None:
        """Play a round robin, which adds `deals` fresh deals to every cell of the cross-table."""
        weights = self.members.weights
        for other, opponent in enumerate(weights):
            returns = returns_among(epoch.arena, epoch.own_table, opponent, weights, deals, epoch.seed())
            self.sums[:, other] += deals * (returns - returns[other])
        self.deals = self.deals + deals

    def _gains(self) -> np.ndarray:
        """Return the mean gain a deal, as [member, other, block]."""
        return np.asarray(self.sums / np.maximum(self.deals, 1)[..., None])

    def nash(self) -> np.ndarray:
        """Return the mixture that no member beats. A pair's two cells are averaged, which makes the game zero-sum."""
        gains = self._gains()
        edges = (gains - gains.transpose(1, 0, 2)) / 2
        means = edges.mean(axis=2)
        return nash_weights(means, (edges - means[..., None]) / BLOCKS, np.zeros_like(means), _RESAMPLES)

    def trim(self) -> None:
        """Dismiss an exploiter and a former champion, where there are too many.

        The exploiter with the least Nash weight leaves. Of the former champions that carry little weight, the one
        leaves whose neighbours are closest in time, so that the rest stay spread over the run.
        """
        exploiters = np.flatnonzero(self.is_exploiter)
        if len(exploiters) > MOST_EXPLOITERS:
            self._dismiss(exploiters[self.nash()[exploiters].argmin()])
        champions = self.champions
        if len(champions) > MOST_CHAMPIONS:
            epochs = self.members.ids[champions] // IDS_AN_EPOCH
            gaps = epochs[2:] - epochs[:-2]
            carries_weight = self.nash()[champions[1:-1]] >= _WEIGHT_THAT_STAYS
            least_missed = np.lexsort((gaps, carries_weight))[0]  # the first and the reigning one always stay
            self._dismiss(champions[1 + least_missed])

    def role_of(self, place: int) -> str:
        if self.is_exploiter[place]:
            return EXPLOITER
        return CHAMPION if place == self.champions[-1] else FORMER_CHAMPION

    def rows(self) -> dict[str, list[dict[str, Any]]]:
        """Describe the roster as rows of the tables `rosters` and `cross_tables`."""
        weights = self.nash()
        ids = self.members.ids.tolist()
        members = [
            {"network": network, "family": int(family), "role": self.role_of(place), "weight": float(weight)}
            for place, (network, family, weight) in enumerate(zip(ids, self.members.families, weights, strict=True))
        ]
        gains = self._gains()
        cells = []
        for place, other in np.argwhere(~np.eye(len(ids), dtype=bool)).tolist():
            gain = mean_of(gains[place, other])
            low, high = gain.ci95
            cell = {"network": ids[place], "opponent": ids[other], "deals": int(self.deals[place, other])}
            cells.append(cell | {"gain": gain.mean, "ci95_low": low, "ci95_high": high})
        return {"rosters": members, "cross_tables": cells}

    def tensors(self) -> Tensors:
        return self.members.tensors("roster") | {f"roster.{name}": getattr(self, name) for name in _ARRAYS}

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Roster":
        arrays = {name: tensors[f"roster.{name}"].copy() for name in _ARRAYS}
        return cls(Networks.from_tensors(tensors, "roster"), **arrays)
