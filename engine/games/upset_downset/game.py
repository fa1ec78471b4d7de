"""Upset-Downset's parameters and capabilities."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...capabilities import OutcomeTest
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame, CompiledState
from ...env.encoding import Encoding
from ...game import State, Unit
from .encoding import graph_encoding
from .picture import draw
from .position import MAX_NODES, Position, outcome_from
from .rules import CHAIN_STEPS, DISCRETE, DOWN, RULES, STATE, UP
from .solver import outcome
from .state import UpsetDownsetState, record_of
from .view import SIDES, UpsetDownsetView

TEST_SEED = 2**62 + 1
MIN_NODES = 2
MAX_TESTED_NODES = 26


class UpsetDownset(CompiledGame):
    """Up takes a node with all above it, and Down one with all below it. Whoever cannot move loses."""

    name: ClassVar[str] = "upset_downset"
    win_lose = True
    rules = RULES
    discrete: ClassVar = DISCRETE
    hides: ClassVar[bool] = False
    state_class = UpsetDownsetState
    view_class = UpsetDownsetView
    decision_columns: ClassVar = {"nodes": list[int]}
    tutorial = """
        1. A line joins a node to one just above it. The matrix shows the same order in full.
        2. **Up** takes a blue (square) or green (round) node, *with everything above it*.
        3. **Down** takes a red (diamond) or green node, *with everything below it*.
        4. Whoever cannot move loses, so try to make the last move. Point at a node to see what goes with it.

        If you leave an even number of lone green nodes and nothing else, you win.
    """

    outcome_key: ClassVar[str] = (
        'With perfect play, whoever starts wins a "next" position and loses a "previous" one. Up wins "up" and Down'
        ' wins "down", whoever starts.'
    )

    nodes: int = Field(10, ge=MIN_NODES, le=MAX_NODES, description="The number of nodes in a random position")
    green: float = Field(0.75, ge=0, le=1, description="The share of random positions in which every node is green")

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

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        return (graph_encoding(self.nodes),)

    @property
    def size(self) -> int:
        return self.nodes

    def smaller(self, size: int) -> "UpsetDownset":
        return UpsetDownset(nodes=max(MIN_NODES, size), green=self.green)

    def outcome_test(self, positions: int) -> OutcomeTest | None:
        return _outcome_test(self, positions) if self.nodes <= MAX_TESTED_NODES else None

    def test_starts(self, index: int) -> dict[str, State]:
        position = self.new_state(TEST_SEED, index).position
        return {SIDES[first]: self.state_at(position, first) for first in (UP, DOWN)}

    def winner(self, state: State) -> int:
        mover = state.to_move
        if mover is None:
            return UP if state.returns()[UP] > 0 else DOWN
        view: Any = state.view(mover)
        winners = {"next": mover, "previous": 1 - mover, "up": UP, "down": DOWN}
        return winners[outcome(view.position.only(view.nodes))]

    def blank_record(self) -> Record:
        return new_record(STATE, nodes=self.nodes, green=self.green)

    def new_state(self, seed: int, deal: int = 0) -> UpsetDownsetState:
        return UpsetDownsetState(self, super().new_state(seed, deal).record)

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names)

    def state_at(self, position: Position, first: int = UP) -> UpsetDownsetState:
        """Start a game from a position, with this side to move."""
        return UpsetDownsetState(self, record_of(position, first))

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        first = view.history[0].seat if view.history else view.seat
        return self.state_at(view.position, first)


@lru_cache(maxsize=16)
def _outcome_test(game: UpsetDownset, count: int) -> OutcomeTest:
    positions = [game.new_state(TEST_SEED, deal).position for deal in range(count)]
    starts = np.array([[record_of(position, first) for first in (UP, DOWN)] for position in positions])
    return OutcomeTest(starts, [outcome(position) for position in positions], outcome_from)
