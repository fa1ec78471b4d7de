"""What both seats see of a game."""

from dataclasses import dataclass

from ...game import Move
from .position import Position

SIDES = ("Up", "Down")
COLOURS = {"b": "blue", "g": "green", "r": "red"}


@dataclass(frozen=True, slots=True)
class UpsetDownsetView:
    """This is a game as one seat sees it, which is all of it."""

    seat: int
    """Seat 0 is Up, and seat 1 is Down."""
    position: Position
    """This is the position as the game began."""
    nodes: tuple[int, ...]
    """These are the nodes that are left."""
    legal_actions: tuple[int, ...]
    history: tuple[Move, ...]

    @property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """The Hasse diagram of the nodes that are left."""
        return self.position.covers(sum(1 << node for node in self.nodes))

    @property
    def levels(self) -> dict[int, int]:
        """Each node's height in the Hasse diagram, from 1."""
        edges = self.edges
        levels: dict[int, int] = {}
        for node in sorted(self.nodes, key=lambda node: -self.position.above[node].bit_count()):  # the lowest first
            levels[node] = 1 + max((levels[low] for low, high in edges if high == node), default=0)
        return levels

    def __str__(self) -> str:
        edges = self.edges
        heights = self.levels
        lines = [f"{SIDES[seat]} took {node}." for seat, node in self.history[-1:]]
        for node in sorted(self.nodes, key=lambda node: (-heights[node], node)):
            lower = " ".join(str(low) for low, high in edges if high == node)
            line = f"  level {heights[node]}: {node:>2} {COLOURS[self.position.colors[node]]:<6}"
            lines.append(f"{line}above {lower}" if lower else line.rstrip())
        if self.legal_actions:
            taken = "below" if self.seat else "above"
            choices = " ".join(map(str, self.legal_actions))
            lines.append(f"You are {SIDES[self.seat]}. Take a node, with all {taken} it: {choices}")
        return "\n".join(lines)
