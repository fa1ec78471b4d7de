"""Games whose rules are kernels. docs/compiled-game.md shows how to write one."""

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
"""This is the `to_move` of a finished state."""


class Calls(NamedTuple):
    """These are a game's rules in the form that is quickest to call from Python."""

    read_to_move: Callable[[Record], tuple[int, ...]]
    deal: Callable[[Cell, int, int], None]
    """(state, seed, deal): start a game from a blank state."""
    play: Callable[[Cell, float], bool]
    """(state, move): play a move if it is legal, and tell whether it was."""
    payoff: Callable[[Cell, np.ndarray], None]


@dataclass(frozen=True)
class Rules:
    """These are a game's kernels. A state is a record with an int64 field `to_move`, and a move is a float."""

    state: np.dtype[np.void]
    """This is the layout of a state's record."""
    deal: Callable[[Record, Record], None]
    """(state, stream): start a game from a blank state. The game's chance comes from this stream."""
    is_legal: Callable[[Record, float], bool]
    """(state, move): tell whether the seat to move may make this move."""
    apply: Callable[[Record, float], None]
    """(state, move): play a legal move, and set `to_move` to the next seat or to OVER."""
    payoff: Callable[[Record, np.ndarray], None]
    """(state, returns): write each seat's return in a finished game."""
    random_move: Callable[[Record, Record], float]
    """(state, stream): pick a legal move uniformly. A betting game picks a kind of action, and then a size."""
    seats: int = 0
    """Give the number of seats if it never varies, which lets the compiler unroll the match loop."""
    most_moves: int = 2**62
    """Give the most moves that a game can have if it is very short, which lets the compiler unroll that loop too."""

    @cached_property
    def calls(self) -> Calls:
        """The same kernels, wrapped for a `CompiledState` to call."""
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
    """This is a state for Python code. It wraps a record, and runs the very kernels that compiled matches run."""

    def __init__(self, game: "CompiledGame", record: Record) -> None:
        self.game = game
        # An unpickled record lies in no array, so a cell could not share its memory.
        self.record = record.copy() if record.base is None else record
        self.history = []

    @abstractmethod
    def read_action(self, action: Action) -> float:
        """Return the kernels' move for an action, or raise an IllegalActionError that names the broken rule."""

    @abstractmethod
    def move_text(self, move: float) -> str:
        """Write a move that is about to be played as an action, which `read_action` reads back."""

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
        """Play a move as the kernels take it, or raise IllegalActionError and change nothing."""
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
        fields = {}
        for name in blank.dtype.names:
            source = blank if blank.dtype[name] == SPAN else self.record
            fields[name] = source[name]
        self.record = new_record(blank.dtype, **fields)

    def suppose(self, move: float) -> tuple[str, Self]:
        """Return a move's text and the state after it, even if only other hidden cards would allow the move."""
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
    """A game whose rules are kernels, so that compiled agents can play it without Python."""

    rules: ClassVar[Rules]
    state_class: ClassVar[type[CompiledState]]
    move_cost: ClassVar[float] = 15e-9
    """This is roughly the seconds that the rules take for a move. Only the size of chunks depends on it."""

    @abstractmethod
    def blank_record(self) -> Record:
        """Return a state's record before the deal, with the game's settings filled in."""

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
        """Return a start from which the view's moves lead to a state that looks like it. Hidden things are redrawn."""

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        """Return a state that looks like the view of the seat to move, with what is hidden drawn afresh."""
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
        if self.sample_state(view, rng).view(view.seat) != view:
            return "a view must hold no hidden information"
        return None

    def random_action(self, view: View, rng: np.random.Generator) -> Action:
        state = self.sample_state(view, rng)
        return state.move_text(self.rules.random_move(state.record, stream_from(rng)))
