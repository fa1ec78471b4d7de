"""Games whose rules are kernels. The Python API here wraps the very kernels that compiled matches run."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..errors import IllegalActionError
from ..game import Action, Game, Move, State, View, check_action
from .jit import Cell, Record, field_reader, kernel, new_record, record_from
from .pointers import SPAN, scratch
from .streams import CARDS_LANE, STREAM, open_stream, stream_from

MAX_SEATS = 9
OVER = -1
"""A finished state's `to_move`."""


class Calls(NamedTuple):
    """A game's rules in the form that is quickest to call from Python."""

    read_to_move: Callable[[Record], tuple[int, ...]]
    deal: Callable[[Cell, int, int], None]
    """(state, seed, deal): start a game from a blank state."""
    play: Callable[[Cell, float], bool]
    """Play a move if it is legal, and tell whether it was."""
    payoff: Callable[[Cell, np.ndarray], None]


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

    @cached_property
    def calls(self) -> Calls:
        deal = self.deal
        is_legal = self.is_legal
        apply = self.apply
        payoff = self.payoff

        @kernel
        def deal_cell(cell: Cell, seed: int, number: int) -> None:
            stream = scratch(1, STREAM)[0]
            open_stream(stream, seed, number, CARDS_LANE)
            deal(cell[()], stream)

        @kernel
        def play_cell(cell: Cell, move: float) -> bool:
            if not is_legal(cell[()], move):
                return False
            apply(cell[()], move)
            return True

        @kernel
        def pay_cell(cell: Cell, returns: np.ndarray) -> None:
            payoff(cell[()], returns)

        return Calls(field_reader(self.state, "to_move"), deal_cell, play_cell, pay_cell)


class CompiledState(State):
    def __init__(self, game: "CompiledGame", record: Record) -> None:
        self.game = game
        # An unpickled record lies in no array, so a cell could not share its memory.
        self.record = record.copy() if record.base is None else record
        self.history = []

    @abstractmethod
    def read_action(self, action: Action) -> float:
        """The move for an action, or an IllegalActionError that names the broken rule."""

    @abstractmethod
    def move_text(self, move: float) -> str:
        """A move that is about to be played, as an action."""

    @property
    def to_move(self) -> int | None:
        (seat,) = self.game.rules.calls.read_to_move(self.record)
        return None if seat == OVER else seat

    def apply(self, action: Action) -> None:
        if self.to_move is None:
            raise IllegalActionError("the game is over")
        check_action(action)
        self.apply_move(self.read_action(action))

    def apply_move(self, move: float) -> None:
        calls = self.game.rules.calls
        (seat,) = calls.read_to_move(self.record)
        text = self.move_text(move)
        if seat == OVER or not calls.play(np.asarray(self.record), float(move)):
            raise IllegalActionError(f"{text} is not legal here")
        self.history.append(Move(seat, text))

    def copy(self) -> Self:
        twin = super().copy()
        twin.record = record_from(self.record.dtype, self.record.tobytes())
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
        self.game.rules.calls.payoff(np.asarray(self.record), returns)
        return tuple(returns.tolist())


class CompiledGame(Game):
    rules: ClassVar[Rules]
    state_class: ClassVar[type[CompiledState]]
    move_cost: ClassVar[float] = 15e-9
    """Rough seconds that the rules take for a move. Only the size of chunks depends on it."""

    @abstractmethod
    def blank_record(self) -> Record:
        """A state before the deal, with the game's parameters filled in."""

    @cached_property
    def _blank_bytes(self) -> bytes:
        return bytes(self.blank_record().tobytes())

    def __copy__(self) -> Self:
        """Forget the blank record, since `model_copy` goes on to change the copy's parameters."""
        twin = super().__copy__()
        vars(twin).pop("_blank_bytes", None)
        return twin

    def _copy_of_blank(self) -> Record:
        return record_from(self.rules.state, self._blank_bytes)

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
        record = self._copy_of_blank()
        self.rules.calls.deal(np.asarray(record), int(seed), int(deal))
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
