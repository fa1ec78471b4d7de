"""Upset-Downset's parameters and capabilities."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame, CompiledState
from ...game import Unit
from .position import MAX_NODES, Position
from .rules import CHAIN_STEPS, DISCRETE, RULES, STATE, UP
from .state import UpsetDownsetState, record_of


class UpsetDownset(CompiledGame):
    """Up takes a node with all above it, and Down one with all below it. Whoever cannot move loses."""

    name: ClassVar[str] = "upset_downset"
    win_lose = True
    rules = RULES
    discrete: ClassVar = DISCRETE
    state_class = UpsetDownsetState

    nodes: int = Field(10, ge=2, le=MAX_NODES, description="In a random position")
    green: float = Field(0.75, ge=0, le=1, description="The share of positions that are all green")

    @property
    def seats(self) -> int:
        return 2

    @property
    def unit(self) -> Unit:
        return Unit("points", "points a game")

    @property
    def typical_moves(self) -> float:
        return 2 + self.nodes / 3

    @property
    def deal_cost(self) -> float:
        return 8e-9 * CHAIN_STEPS * self.nodes**3

    def blank_record(self) -> Record:
        return new_record(STATE, nodes=self.nodes, green=self.green)

    def state_at(self, position: Position, first: int = UP) -> UpsetDownsetState:
        return UpsetDownsetState(self, record_of(position, first))

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        state = self.state_at(view.position, view.history[0].seat if view.history else view.seat)
        for move in view.history:
            state.apply_move(float(move.action))
        return state
