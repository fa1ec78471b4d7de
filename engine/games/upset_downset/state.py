"""A game of Upset-Downset in progress. Both seats see all of it."""

from functools import cached_property
from numbers import Integral

import numpy as np

from ...compiled.jit import Record, kernel, new_record
from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action
from ...masks import bits_of
from .position import MAX_NODES, Position
from .rules import DOWN, STATE, UP, pass_turn
from .view import COLOURS, SIDES, UpsetDownsetView

_COLOURS_BY_USERS = {(1, 0): "b", (1, 1): "g", (0, 1): "r"}
"""This gives a node's colour, by whether Up and whether Down may take it."""


def _unsigned(mask: int) -> int:
    """Read a record's int64 as a mask, in which node 63 is not a sign."""
    return int(mask) % (1 << MAX_NODES)


@kernel
def _fill_below(state: Record) -> None:
    for low in range(state.nodes):
        for high in range(state.nodes):
            state.beyond[DOWN, high] |= (state.beyond[UP, low] >> high & 1) << low


def record_of(position: Position, first: int = UP) -> Record:
    """Make the record of a game that starts from a position, with this side to move."""
    size = len(position.colors)
    record = new_record(STATE, nodes=size)
    usable = [sum(1 << node for node, colour in enumerate(position.colors) if colour != barred) for barred in "rb"]
    record["usable"] = np.array(usable, np.uint64).view(np.int64)
    record["alive"] = record["usable"][UP] | record["usable"][DOWN]
    record["beyond"][UP, :size] = np.array(position.above, np.uint64).view(np.int64)
    _fill_below(record)
    pass_turn(record, first)
    return record


class UpsetDownsetState(CompiledState):
    """This is a game in progress. A move is the number of a node."""

    @cached_property
    def position(self) -> Position:
        """The position as the game began."""
        size = int(self.record["nodes"])
        up, down = self.record["usable"].tolist()
        colors = "".join(_COLOURS_BY_USERS[up >> node & 1, down >> node & 1] for node in range(size))
        return Position(colors, tuple(map(_unsigned, self.record["beyond"][UP, :size])))

    def view(self, seat: int) -> UpsetDownsetView:
        alive = _unsigned(self.record["alive"])
        legal = alive & _unsigned(self.record["usable"][seat]) if seat == self.to_move else 0
        return UpsetDownsetView(seat, self.position, tuple(bits_of(alive)), tuple(bits_of(legal)), tuple(self.history))

    def read_action(self, action: Action) -> float:
        view = self.view(int(self.record["to_move"]))
        if not isinstance(action, Integral | str) or str(action).strip() not in map(str, view.nodes):
            choices = " ".join(map(str, view.legal_actions))
            raise IllegalActionError(f"{action!r} is not a node that is left; choose from {choices}")
        if int(action) not in view.legal_actions:
            colour = COLOURS[view.position.colors[int(action)]]
            raise IllegalActionError(f"{SIDES[view.seat]} cannot take {colour} nodes")
        return float(action)

    def move_text(self, move: float) -> str:
        return str(int(move))
