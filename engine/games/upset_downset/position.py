"""Positions, and the ways to make one from others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from ...errors import InputError
from ...masks import bits_of

MAX_NODES = 64
Outcome = Literal["next", "previous", "up", "down"]


def outcome_from(up_wins_starting: bool, down_wins_starting: bool) -> Outcome:
    if up_wins_starting == down_wins_starting:
        return "next" if up_wins_starting else "previous"
    return "up" if up_wins_starting else "down"


@dataclass(frozen=True)
class Position:
    colors: str
    """b, g or r for each node."""
    above: tuple[int, ...]
    """For each node, the mask of all that lie strictly above it."""

    def __post_init__(self) -> None:
        if len(self.colors) > MAX_NODES:
            raise InputError(f"a position has at most {MAX_NODES} nodes, not {len(self.colors)}")
        if strange := set(self.colors) - set("bgr"):
            raise InputError(f"unknown colour {min(strange)!r}; the colours are b, g and r")

    @classmethod
    def from_edges(cls, colors: str, edges: Iterable[Sequence[int]] = ()) -> "Position":
        """Each edge goes from a lower node to a higher one. Implied edges may be left out."""
        cls(colors, ())  # refuses too many nodes before any work is done
        higher: dict[int, set[int]] = {node: set() for node in range(len(colors))}
        for low, high in edges:
            if low not in higher or high not in higher:
                raise InputError(f"the edge [{low}, {high}] names a missing node; the nodes are 0 to {len(colors) - 1}")
            higher[low].add(high)
        above = [0] * len(colors)
        try:
            for node in TopologicalSorter(higher).static_order():  # the highest first
                for high in higher[node]:
                    above[node] |= 1 << high | above[high]
        except CycleError as error:
            raise InputError(f"the edges form a cycle: {' < '.join(map(str, error.args[1][::-1]))}") from None
        return cls(colors, tuple(above))

    @classmethod
    def nim(cls, *heaps: int) -> "Position":
        """Green chains, side by side."""
        return sum((cls.from_edges("g" * size, [(n, n + 1) for n in range(size - 1)]) for size in heaps), cls("", ()))

    @classmethod
    def bipartite(cls, bottom: int, top: int) -> "Position":
        """Green, with every top node above every bottom one."""
        return cls.from_edges("g" * bottom).beneath(cls.from_edges("g" * top))

    @property
    def below(self) -> tuple[int, ...]:
        below = [0] * len(self.colors)
        for low, mask in enumerate(self.above):
            for high in bits_of(mask):
                below[high] |= 1 << low
        return tuple(below)

    def covers(self, nodes: int = -1) -> tuple[tuple[int, int], ...]:
        """The edges of the Hasse diagram, among a mask of nodes."""
        below = self.below
        pairs = (
            (low, high) for low, mask in enumerate(self.above) if nodes >> low & 1 for high in bits_of(mask & nodes)
        )
        return tuple((low, high) for low, high in pairs if not self.above[low] & below[high] & nodes)

    def only(self, nodes: Sequence[int]) -> "Position":
        """These nodes, numbered anew."""
        above = (sum(1 << place for place, high in enumerate(nodes) if self.above[low] >> high & 1) for low in nodes)
        return Position("".join(self.colors[node] for node in nodes), tuple(above))

    def __neg__(self) -> "Position":
        """Up and Down change places."""
        return Position(self.colors.translate(str.maketrans("br", "rb")), self.below)

    def __add__(self, other: "Position") -> "Position":
        return Position(
            self.colors + other.colors, self.above + tuple(mask << len(self.colors) for mask in other.above)
        )

    def __sub__(self, other: "Position") -> "Position":
        return self + -other

    def beneath(self, other: "Position") -> "Position":
        """The ordinal sum: all of `other` lies above all of this."""
        size, both = len(self.colors), self + other
        upper = (1 << len(both.colors)) - (1 << size)
        return Position(both.colors, tuple(mask | upper * (node < size) for node, mask in enumerate(both.above)))
