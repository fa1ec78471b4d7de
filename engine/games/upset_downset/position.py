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
    """Name a position's outcome class, from whether each side wins when it moves first."""
    if up_wins_starting == down_wins_starting:
        return "next" if up_wins_starting else "previous"
    return "up" if up_wins_starting else "down"


@dataclass(frozen=True)
class Position:
    """A position is a partial order whose nodes are blue, green or red."""

    colors: str
    """This has a letter for each node: b, g or r."""
    above: tuple[int, ...]
    """For each node, this is the mask of all that lie strictly above it."""

    def __post_init__(self) -> None:
        if len(self.colors) > MAX_NODES:
            raise InputError(f"a position has at most {MAX_NODES} nodes, not {len(self.colors)}")
        strange = set(self.colors) - set("bgr")
        if strange:
            raise InputError(f"unknown colour {min(strange)!r}; the colours are b, g and r")

    @classmethod
    def from_edges(cls, colors: str, edges: Iterable[Sequence[int]] = ()) -> "Position":
        """Make a position from edges that each go from a lower node to a higher one. Implied ones may be left out."""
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
        """Make a game of Nim, which is green chains side by side."""
        position = cls("", ())
        for size in heaps:
            position += cls.from_edges("g" * size, [(node, node + 1) for node in range(size - 1)])
        return position

    @classmethod
    def bipartite(cls, bottom: int, top: int) -> "Position":
        """Make a green position of two levels, with every top node above every bottom one."""
        return cls.from_edges("g" * bottom).beneath(cls.from_edges("g" * top))

    @property
    def below(self) -> tuple[int, ...]:
        """The mask of all that lie strictly below each node."""
        below = [0] * len(self.colors)
        for low, mask in enumerate(self.above):
            for high in bits_of(mask):
                below[high] |= 1 << low
        return tuple(below)

    def covers(self, nodes: int = -1) -> tuple[tuple[int, int], ...]:
        """List the edges of the Hasse diagram among a mask of nodes, by default all of them."""
        below = self.below
        pairs = (
            (low, high) for low, mask in enumerate(self.above) if nodes >> low & 1 for high in bits_of(mask & nodes)
        )
        return tuple((low, high) for low, high in pairs if not self.above[low] & below[high] & nodes)

    def only(self, nodes: Sequence[int]) -> "Position":
        """Return the position of only these nodes, which are numbered anew."""
        above = (sum(1 << place for place, high in enumerate(nodes) if self.above[low] >> high & 1) for low in nodes)
        return Position("".join(self.colors[node] for node in nodes), tuple(above))

    def __neg__(self) -> "Position":
        """Return the position in which Up and Down have changed places."""
        return Position(self.colors.translate(str.maketrans("br", "rb")), self.below)

    def __add__(self, other: "Position") -> "Position":
        """Return the sum, in which both positions stand side by side."""
        shifted = tuple(mask << len(self.colors) for mask in other.above)
        return Position(self.colors + other.colors, self.above + shifted)

    def __sub__(self, other: "Position") -> "Position":
        return self + -other

    def beneath(self, other: "Position") -> "Position":
        """Return the ordinal sum, in which all of `other` lies above all of this position."""
        size = len(self.colors)
        both = self + other
        upper = (1 << len(both.colors)) - (1 << size)
        lower_above = tuple(mask | upper for mask in self.above)
        return Position(both.colors, lower_above + both.above[size:])
