"""Games whose rules are kernels. The Python API here wraps the very kernels that compiled matches run."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..errors import IllegalActionError
from ..game import Action, Game, Move, State, View, check_action
from .jit import Record, new_record
from .pointers import SPAN
from .streams import new_stream, stream_from

MAX_SEATS = 9
OVER = -1
"""A finished state's `to_move`."""


@dataclass(frozen=True)
class Rules:
    """A game's kernels. A state is a record with a `to_move` field, and a move is a float."""

    state: np.dtype[np.void]
    deal: Callable[[Record, Record], None]
    """(state, stream): start a game from a blank state. The game's chance comes from this stream."""
    is_legal: Callable[[Record, float], bool]
    apply: Callable[[Record, float], None]
    """Play a legal move."""
    payoff: Callable[[Record, np.ndarray], None]
    """Write each seat's return."""
    random_move: Callable[[Record, Record], float]
    """(state, stream): a uniform kind of action, then a uniform size."""
    seats: int = 0
    """Where it never varies, which lets the compiler unroll the match loop."""
    most_moves: int = 2**62
    """Likewise, for very short games."""


class CompiledState(State):
    def __init__(self, game: "CompiledGame", record: Record) -> None:
        self.game = game
        self.record = record
        self.history = []

    @abstractmethod
    def read_action(self, action: Action) -> float:
        """The move for an action, or an IllegalActionError that names the broken rule."""

    @abstractmethod
    def move_text(self, move: float) -> str:
        """A move that is about to be played, as an action."""

    @property
    def to_move(self) -> int | None:
        seat = int(self.record["to_move"])
        return None if seat == OVER else seat

    def apply(self, action: Action) -> None:
        if self.to_move is None:
            raise IllegalActionError("the game is over")
        check_action(action)
        self.apply_move(self.read_action(action))

    def apply_move(self, move: float) -> None:
        seat = self.to_move
        if seat is None or not self.game.rules.is_legal(self.record, float(move)):
            raise IllegalActionError(f"{self.move_text(move)} is not legal here")
        self.history.append(Move(seat, self.move_text(move)))
        self.game.rules.apply(self.record, float(move))

    def copy(self) -> Self:
        twin = super().copy()
        twin.record = self.record.copy()
        return twin

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A record's spans are addresses within its game, so a copy takes them from the game that it now has."""
        vars(self).update(attributes)
        blank = self.game.blank_record()
        fields = {name: (blank if blank.dtype[name] == SPAN else self.record)[name] for name in blank.dtype.names}
        self.record = new_record(blank.dtype, **fields)

    def suppose(self, move: float) -> tuple[str, Self]:
        """A move's text and the state after it, even if only another deal of the hidden cards allows the move."""
        after = self.copy()
        self.game.rules.apply(after.record, move)
        return self.move_text(move), after

    def returns(self) -> tuple[float, ...]:
        if self.to_move is not None:
            raise ValueError("the game is not over")
        returns = np.zeros(self.game.seats)
        self.game.rules.payoff(self.record, returns)
        return tuple(returns.tolist())


class CompiledGame(Game):
    rules: ClassVar[Rules]
    state_class: ClassVar[type[CompiledState]]
    move_cost: ClassVar[float] = 15e-9
    """Rough seconds that the rules take for a move. Only the size of chunks depends on it."""

    @abstractmethod
    def blank_record(self) -> Record:
        """A state before the deal, with the game's parameters filled in."""

    @abstractmethod
    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        """A start from which the moves of `view` lead to a state that looks like it. What is hidden is drawn afresh."""

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        """For the view of the seat to move."""
        state = self.opening(view, rng)
        for move in view.history:
            state.apply(move.action)
        return state

    def new_state(self, seed: int, deal: int = 0) -> CompiledState:
        record = self.blank_record()
        self.rules.deal(record, new_stream(seed, deal))
        return self.state_class(self, record)

    def check_turn(self, state: State, rng: np.random.Generator) -> str | None:
        assert state.to_move is not None
        view = state.view(state.to_move)
        return (
            None if self.sample_state(view, rng).view(view.seat) == view else "a view must hold no hidden information"
        )

    def random_action(self, view: View, rng: np.random.Generator) -> Action:
        state = self.sample_state(view, rng)
        return state.move_text(self.rules.random_move(state.record, stream_from(rng)))
