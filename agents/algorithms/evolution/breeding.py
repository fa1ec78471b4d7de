"""Networks with their pedigrees, and where new ones come from."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...learning.interface import Tensors

IDS_AN_EPOCH = 1_000_000
"""A network's id is its epoch times this, plus its number within the epoch."""
MAX_PARENTS = 16


class Networks(NamedTuple):
    weights: np.ndarray
    ids: np.ndarray
    families: np.ndarray
    """The id of the newcomer that each descends from."""
    parents: np.ndarray
    """Ids, padded with zeros."""

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.ids)

    def pick(self, chosen: np.ndarray | slice | Sequence[int]) -> "Networks":
        return Networks(*(column[chosen] for column in self))

    def tensors(self, prefix: str) -> Tensors:
        return {f"{prefix}.{name}": column for name, column in zip(self._fields, self, strict=True)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray], prefix: str) -> "Networks":
        return cls(*(tensors[f"{prefix}.{name}"] for name in cls._fields))

    @classmethod
    def join(cls, *groups: "Networks") -> "Networks":
        return cls(*(np.concatenate(columns) for columns in zip(*groups, strict=True)))


class Hall:
    """The hall of fame never loses a member. Each epoch's inductees stay in its checkpoint until they are drawn."""

    def __init__(self, weights_of_epoch: Callable[[int], Tensors]) -> None:
        self._weights_of_epoch = weights_of_epoch
        self.sizes = np.zeros(1, np.int64)
        """After each epoch, from a zero before the first."""

    @property
    def size(self) -> int:
        return int(self.sizes[-1])

    def grow(self, inductees: int) -> None:
        self.sizes = np.append(self.sizes, self.size + inductees)

    def draw(self, rng: np.random.Generator, count: int) -> Networks:
        """Distinct members, uniformly; all of them if there are too few."""
        members = rng.choice(self.size, min(count, self.size), replace=False)
        epochs = np.searchsorted(self.sizes, members, side="right")
        drawn = []
        for epoch in np.unique(epochs).tolist():
            inductees = Networks.from_tensors(self._weights_of_epoch(epoch), "hall")
            drawn.append(inductees.pick(members[epochs == epoch] - self.sizes[epoch - 1]))
        return Networks.join(*drawn)


class Nursery:
    """Makes one epoch's new networks."""

    def __init__(self, epoch: int, scales: np.ndarray, rng: np.random.Generator) -> None:
        self._next_id = epoch * IDS_AN_EPOCH
        self._scales, self._rng = scales, rng

    def _ids(self, count: int) -> np.ndarray:
        self._next_id += count
        return np.arange(self._next_id - count, self._next_id)

    def _noise(self, count: int) -> np.ndarray:
        return np.asarray(self._rng.standard_normal((count, len(self._scales)), np.float32) * self._scales)

    def named(self, weights: np.ndarray, family: int | None, parent: int = 0) -> Networks:
        """Give one network its id. Without a family, it founds one."""
        ids = self._ids(1)
        parents = np.zeros((1, MAX_PARENTS), np.int64)
        parents[0, 0] = parent
        return Networks(weights[None], ids, ids if family is None else np.array([family]), parents)

    def newcomers(self, count: int) -> Networks:
        ids = self._ids(count)
        return Networks(self._noise(count), ids, ids, np.zeros((count, MAX_PARENTS), np.int64))

    def children(self, stock: Networks, parents: np.ndarray, mutation: float) -> Networks:
        """For each row of `parents` (indices into the stock), a randomly weighted mean of them, mutated."""
        count, each = parents.shape
        shares = self._rng.dirichlet(np.full(each, 4.0), count).astype(np.float32)
        weights = np.float32(mutation) * self._noise(count)
        for column in range(each):
            weights += shares[:, column, None] * stock.weights[parents[:, column]]
        ids = np.pad(stock.ids[parents], ((0, 0), (0, MAX_PARENTS - each)))
        return Networks(weights, self._ids(count), stock.families[parents[:, 0]], ids)

    def relatives(self, ranked: Networks, count: int, each: int) -> np.ndarray:
        """Parents for `count` children, better ranks more often, and each child's from one family.

        Unrelated networks order their hidden units differently, so their mean is like neither.
        """
        favour = np.log(ranked.count + 0.5) - np.log(np.arange(1, ranked.count + 1))
        first = self._rng.choice(ranked.count, count, p=favour / favour.sum())
        parents = np.tile(first[:, None], each)
        for family in np.unique(ranked.families[first]):
            members, born = np.flatnonzero(ranked.families == family), ranked.families[first] == family
            parents[born, 1:] = self._rng.choice(
                members, (born.sum(), each - 1), p=favour[members] / favour[members].sum()
            )
        return parents
