"""The agent that plays a post-flop solution, straight from the solver's table."""

import hashlib
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from ....engine.agent import Player
from ....engine.cards.deck import DECK_SIZE
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.lanes import LANES, SHORT, load, store
from ....engine.compiled.pointers import SPAN, scratch, span_of, spanned, spanned_rows
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import uniform
from ....engine.errors import InputError
from ....engine.game import Action, Game, State
from ....engine.trees.nodes import NODE
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent, draw_action
from .layout import BOARD, STEP, Layout
from .solution import Solution
from .strategy import solvable

_DIGEST_DIGITS = 16
_MOVE_SECONDS = 60e-9
_MEMORY = record_type(
    table=SPAN,
    is_short=np.int64,
    steps=SPAN,
    boards=SPAN,
    card_steps=SPAN,
    card_maps=SPAN,
    hand_maps=SPAN,
    own_numbers=SPAN,  # by player and hand: its place among the player's own
)


def spot_digest(game: Game) -> str:
    """Return a short hash of a spot's spec."""
    return hashlib.sha256(game.spec.encode()).hexdigest()[:_DIGEST_DIGITS]


def postflop_weights(layout: Layout, table: np.ndarray, sums: np.ndarray | None) -> Tensors:
    """Return the weights of a solution. With `sums`, its values before the river need no walk over the rivers."""
    weights = {"strategy": table, "symmetries": layout.runouts.symmetries}
    return weights if sums is None else weights | {"sums": sums}


@inlined
def _weight_at(memory: Record, group: int, lane: int) -> float:
    """Read one cell of the table, whether that has 16-bit or 32-bit floats."""
    lanes = scratch(LANES, np.float32)
    if memory.is_short:
        store(lanes, 0, load(spanned(memory.table, np.uint16), group))
    else:
        store(lanes, 0, load(spanned(memory.table, np.float32), group))
    return float(lanes[lane])


@kernel
def _play_solution(state: Record, memory: Record, stream: Record) -> float:
    """Draw a move in proportion to the table's cells, or uniformly where they are all zero.

    It finds the board and the hand as `Runouts.locate` does, and the cells as `Layout.cell_numbers` does.
    """
    board = 0
    symmetry = 0
    hand = state.hands[state.to_move]
    for turned in range(spanned(state.nodes, NODE)[state.node].street):
        card = spanned_rows(memory.card_maps, np.int64, DECK_SIZE)[symmetry, state.cards[turned]]
        board, symmetry = spanned_rows(memory.card_steps, np.int64, 2)[board * DECK_SIZE + card]
        hand = spanned_rows(memory.hand_maps, np.int64, state.size)[symmetry, hand]
    step = spanned(memory.steps, STEP)[state.node]
    group, lane = divmod(spanned_rows(memory.own_numbers, np.int64, state.size)[state.to_move, hand], LANES)
    first = spanned(memory.boards, BOARD)[board].cell + step.cell + group * step.children * LANES

    total = 0.0
    for child in range(step.children):
        total += _weight_at(memory, first + child * LANES, lane)
    if total == 0:
        return float(int(uniform(stream) * step.children))
    point = uniform(stream) * total
    move = 0
    for child in range(step.children):
        weight = _weight_at(memory, first + child * LANES, lane)
        if weight > 0 and point >= 0:
            move = child
            point -= weight
    return float(move)


@dataclass(frozen=True)
class SolutionPlayer:
    """A player that looks each decision up in a solution."""

    game: Game
    agent: "PostflopStrategy"

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        solution = self.agent.solution(self.game)
        tree = solution.tree
        hand = tree.holdings.names.index(view.hand)
        chances = solution.strategy_at(tree.place(view.line))[:, hand]
        return dict(zip(view.legal_actions, chances.tolist(), strict=True))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return draw_action(self.action_probabilities(view), rng)


class PostflopStrategy(TrainedAgent):
    """A probability for each move at each decision of one post-flop spot."""

    name: ClassVar[str] = "postflop_strategy"
    fixed_keys = ("locks",)
    digest: str
    """This is a hash of the spec that was solved. That spec itself may be too long to fit inside this one."""
    locks: tuple[str, ...] = ()
    """Rivers that are solved again keep to these locks."""
    _solution: Solution | None = PrivateAttr(None)

    def __getstate__(self) -> dict[Any, Any]:
        """Leave out the solution, which another process lays out again from the weights."""
        state = super().__getstate__()
        return state | {"__pydantic_private__": state["__pydantic_private__"] | {"_solution": None}}

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        if spot_digest(game) != self.digest:
            raise InputError("a post-flop solution plays only the spot that it was solved for, with the same settings")
        if not {"strategy", "symmetries"} <= set(weights):
            raise InputError("its weights are not a post-flop solution")
        return weights

    def with_weights(self, game: Game, weights: Tensors) -> "PostflopStrategy":
        agent = super().with_weights(game, weights)
        agent._solution = None
        agent.solution(game)
        return agent

    def solution(self, game: Game) -> Solution:
        """Return the solution that the weights hold, or raise InputError if they do not fit the spot."""
        if self._solution is None:
            weights = self._weights
            layout = Layout(solvable(game).public_tree, weights["symmetries"])
            table = weights["strategy"]
            lengths = (layout.cells, layout.early_cells) if "sums" in weights else (layout.cells,)
            if len(table) not in lengths or table.dtype not in (SHORT, layout.number_type):
                raise InputError("its weights are not a solution of this spot")
            self._solution = Solution(layout, table, weights.get("sums"), self.locks)
        return self._solution

    def move_values(self, game: Game, state: State, rng: np.random.Generator) -> dict[str, list[float]]:
        assert state.to_move is not None
        return self.solution(game).move_values(state.view(state.to_move))

    def new_policy(self, game: Game) -> Policy:
        """Return the compiled policy. Any rivers that the weights leave out are solved first."""
        solution = self.solution(game).whole()
        layout = solution.layout
        own_numbers = np.zeros(layout.tree.holdings.weights.shape, np.int64)
        for player, hands in enumerate(layout.hands):
            own_numbers[player, hands] = np.arange(len(hands))
        arrays = {
            "table": solution.table,
            "steps": layout.steps,
            "boards": layout.boards,
            "card_steps": layout.runouts.steps,
            "card_maps": np.ascontiguousarray(layout.runouts.card_maps),
            "hand_maps": np.ascontiguousarray(layout.runouts.hand_maps),
            "own_numbers": own_numbers,
        }
        spans = {name: span_of(array) for name, array in arrays.items()}
        memory = new_record(_MEMORY, is_short=solution.table.dtype == SHORT, **spans)
        return Policy(_play_solution, memory, list(arrays.values()))

    def new_player(self, game: Game) -> Player:
        return SolutionPlayer(game, self)

    def move_cost(self, game: Game) -> float:
        return _MOVE_SECONDS
