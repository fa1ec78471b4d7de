"""Networks with their pedigrees, and where new ones come from."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...learning.interface import Tensors

IDS_AN_EPOCH = 1_000_000
"""A network's id is its epoch times this, plus its number within the epoch."""
MAX_PARENTS = 16
_EVENNESS_OF_SHARES = 4.0
"""The parents' shares in a child are drawn from a Dirichlet distribution with this concentration."""


class Networks(NamedTuple):
    """Some networks with their pedigrees. Every array has a row for each network."""

    weights: np.ndarray
    ids: np.ndarray
    families: np.ndarray
    """A network's family is the id of the newcomer that it descends from."""
    parents: np.ndarray
    """These are the ids of a network's parents, padded with zeros to MAX_PARENTS."""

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
    """The hall of fame, which never loses a member.

    It holds no weights itself. Each epoch's inductees stay in that epoch's checkpoint, and are read when drawn.
    """

    def __init__(self, weights_of_epoch: Callable[[int], Tensors]) -> None:
        self._weights_of_epoch = weights_of_epoch
        self.sizes = np.zeros(1, np.int64)
        """Entry e is the number of members after epoch e, so the first entry is zero."""

    @property
    def size(self) -> int:
        return int(self.sizes[-1])

    def grow(self, inductees: int) -> None:
        self.sizes = np.append(self.sizes, self.size + inductees)

    def draw(self, rng: np.random.Generator, count: int) -> Networks:
        """Draw `count` distinct members uniformly, or take all if there are no more than that."""
        members = rng.choice(self.size, min(count, self.size), replace=False)
        epochs = np.searchsorted(self.sizes, members, side="right")
        drawn = []
        for epoch in np.unique(epochs).tolist():
            inductees = Networks.from_tensors(self._weights_of_epoch(epoch), "hall")
            drawn.append(inductees.pick(members[epochs == epoch] - self.sizes[epoch - 1]))
        return Networks.join(*drawn)


class Nursery:
    """The maker of one epoch's new networks, which gives each its id."""

    def __init__(self, epoch: int, scales: np.ndarray, rng: np.random.Generator) -> None:
        self._next_id = epoch * IDS_AN_EPOCH
        self._scales = scales
        self._rng = rng

    def _ids(self, count: int) -> np.ndarray:
        self._next_id += count
        return np.arange(self._next_id - count, self._next_id)

    def _noise(self, count: int) -> np.ndarray:
        """Draw the weights of `count` new networks, which also serve as mutations."""
        return np.asarray(self._rng.standard_normal((count, len(self._scales)), np.float32) * self._scales)

    def named(self, weights: np.ndarray, family: int | None, parent: int = 0) -> Networks:
        """Give an id to a network that was bred elsewhere. Without a family, it founds one."""
        ids = self._ids(1)
        parents = np.zeros((1, MAX_PARENTS), np.int64)
        parents[0, 0] = parent
        return Networks(weights[None], ids, ids if family is None else np.array([family]), parents)

    def newcomers(self, count: int) -> Networks:
        """Make random networks, each of which founds a family."""
        ids = self._ids(count)
        return Networks(self._noise(count), ids, ids, np.zeros((count, MAX_PARENTS), np.int64))

    def children(self, stock: Networks, parents: np.ndarray, mutation: float) -> Networks:
        """Make a child for each row of `parents`, which has places in `stock`.

        A child is a randomly weighted mean of its parents, plus noise. It belongs to its first parent's family.
        """
        count, each = parents.shape
        shares = self._rng.dirichlet(np.full(each, _EVENNESS_OF_SHARES), count).astype(np.float32)
        weights = np.float32(mutation) * self._noise(count)
        for column in range(each):
            weights += shares[:, column, None] * stock.weights[parents[:, column]]
        ids = np.pad(stock.ids[parents], ((0, 0), (0, MAX_PARENTS - each)))
        return Networks(weights, self._ids(count), stock.families[parents[:, 0]], ids)

    def relatives(self, ranked: Networks, count: int, each: int) -> np.ndarray:
        """Draw `each` parents for each of `count` children, as places in `ranked`. Better ranks are drawn more often.

        A child's parents are all from one family. Unrelated networks order their hidden units differently, so their
        mean would be like none of them.
        """
        favour = np.log(ranked.count + 0.5) - np.log(np.arange(1, ranked.count + 1))
        first = self._rng.choice(ranked.count, count, p=favour / favour.sum())
        parents = np.tile(first[:, None], each)
        for family in np.unique(ranked.families[first]):
            members = np.flatnonzero(ranked.families == family)
            chances = favour[members] / favour[members].sum()
            is_in_family = ranked.families[first] == family
            parents[is_in_family, 1:] = self._rng.choice(members, (is_in_family.sum(), each - 1), p=chances)
        return parents
