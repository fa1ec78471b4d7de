"""A game of Upset-Downset in progress. Both seats see all of it."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from ...compiled.bits import bits_of
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action, Move
from .position import MAX_NODES, Position
from .rules import DOWN, STATE, UP, pass_turn

SIDES = ("Up", "Down")
COLOURS = {"b": "blue", "g": "green", "r": "red"}


def _unsigned(mask: int) -> int:
    return int(mask) % (1 << MAX_NODES)


def record_of(position: Position, first: int = UP) -> Record:
    size = len(position.colors)
    record = new_record(STATE, nodes=size)
    usable = [sum(1 << node for node, colour in enumerate(position.colors) if colour != barred) for barred in "rb"]
    record["usable"] = np.array(usable, np.uint64).view(np.int64)
    record["alive"] = record["usable"][UP] | record["usable"][DOWN]
    record["beyond"][:, :size] = np.array([position.above, position.below], np.uint64).view(np.int64)
    pass_turn(record, first)
    return record


@dataclass(frozen=True, slots=True)
class UpsetDownsetView:
    seat: int
    """0 is Up and 1 is Down."""
    position: Position
    """As the game began."""
    nodes: tuple[int, ...]
    """Those that are left."""
    legal_actions: tuple[int, ...]
    history: tuple[Move, ...]

    @property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """The Hasse diagram of the nodes that are left."""
        return self.position.covers(sum(1 << node for node in self.nodes))

    @property
    def levels(self) -> dict[int, int]:
        """Each node's height in the Hasse diagram, from 1."""
        edges, levels = self.edges, dict[int, int]()
        for node in sorted(self.nodes, key=lambda node: -self.position.above[node].bit_count()):  # the lowest first
            levels[node] = 1 + max((levels[low] for low, high in edges if high == node), default=0)
        return levels

    def __str__(self) -> str:
        edges, heights = self.edges, self.levels
        lines = [f"{SIDES[seat]} took {node}." for seat, node in self.history[-1:]]
        for node in sorted(self.nodes, key=lambda node: (-heights[node], node)):
            lower = " ".join(str(low) for low, high in edges if high == node)
            line = f"  level {heights[node]}: {node:>2} {COLOURS[self.position.colors[node]]:<6}"
            lines.append(f"{line}above {lower}" if lower else line.rstrip())
        if self.legal_actions:
            taken, choices = ("above", "below")[self.seat], " ".join(map(str, self.legal_actions))
            lines.append(f"You are {SIDES[self.seat]}. Take a node, with all {taken} it: {choices}")
        return "\n".join(lines)


class UpsetDownsetState(CompiledState):
    @cached_property
    def position(self) -> Position:
        size, (up, down) = int(self.record["nodes"]), self.record["usable"].tolist()
        colors = "".join(" rbg"[2 * (up >> node & 1) + (down >> node & 1)] for node in range(size))
        return Position(colors, tuple(map(_unsigned, self.record["beyond"][UP, :size])))

    def view(self, seat: int) -> UpsetDownsetView:
        alive = _unsigned(self.record["alive"])
        legal = alive & _unsigned(self.record["usable"][seat]) if seat == self.to_move else 0
        return UpsetDownsetView(seat, self.position, tuple(bits_of(alive)), tuple(bits_of(legal)), tuple(self.history))

    def read_action(self, action: Action) -> float:
        view = self.view(int(self.record["to_move"]))
        is_number = isinstance(action, Integral | str) and str(action).strip().isdecimal()
        if not is_number or int(action) not in view.nodes:
            raise IllegalActionError(
                f"{action!r} is not a node that is left; choose from {' '.join(map(str, view.legal_actions))}"
            )
        if int(action) not in view.legal_actions:
            raise IllegalActionError(
                f"{SIDES[view.seat]} cannot take {COLOURS[view.position.colors[int(action)]]} nodes"
            )
        return float(action)

    def move_text(self, move: float) -> str:
        return str(int(move))
