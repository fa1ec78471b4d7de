"""The encoding of a compiled game, which is kernels too."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..betting import CALL, FOLD
from ..compiled.jit import Record, inlined
from ..compiled.rules import CompiledGame, CompiledState
from ..game import Action, Game, State
from ..masks import bits_of
from .encoding import Encoding

BETTING_KINDS = ("fold", "check", "call", "raise")
MAX_ACTIONS = 64
"""A compiled encoding has at most this many actions, since the legal ones are the bits of one word."""
_ALL_BITS = 2**MAX_ACTIONS - 1


@inlined
def move_is_action(state: Record, action: int) -> float:
    """Serve as `move_for` in a game whose moves are the numbers of its actions."""
    return float(action)


@inlined
def action_is_move(state: Record, move: float) -> int:
    """Serve as `action_for` in a game whose moves are the numbers of its actions."""
    return int(move)


@inlined
def _one_hand(state: Record) -> int:
    return 0


@inlined
def betting_kind(move: float, facing_bet: bool) -> int:
    """Give a move's place in BETTING_KINDS."""
    if move == FOLD:
        return 0
    return 1 + int(facing_bet) if move == CALL else 3


@dataclass(frozen=True)
class EncodingKernels:
    """These are an encoding's kernels. They work on the seat to move, in a game with at most 64 actions."""

    legal: Callable[[Record], int]
    """(state): return the legal actions as a bit mask."""
    encode: Callable[[Record, np.ndarray, np.ndarray], None]
    """(state, memo, observation): fill an observation that starts as zeros."""
    move_for: Callable[[Record, int], float] = move_is_action
    """(state, action): give the move that a legal action stands for."""
    action_for: Callable[[Record, float], int] = action_is_move
    """(state, move): give the action that is nearest to any legal move."""
    hand: Callable[[Record], int] = _one_hand
    """(state): where a game is many hands, return the number of this one. A history starts again with each hand."""


@dataclass(frozen=True, eq=False)
class Controls:
    """Controls let a small network play a game whose bets have any size, which a menu of actions only approaches."""

    salience: tuple[float, ...]
    """The network reads the observation's first numbers, and each of them has its salience here.

    That is how large the input's fresh weights are, so that many dull inputs do not drown the few that matter.
    """
    outputs: int
    encode: Callable[[Record, np.ndarray, np.ndarray], None]
    """(state, memo, inputs): fill those first numbers alone."""
    decode: Callable[[Record, np.ndarray], float]
    """(state, outputs): give a legal move, from outputs in [-1, 1]."""
    is_out: Callable[[Record, int], bool]
    """(state, seat): tell whether `payoff` already gives this seat's final return."""
    style: Callable[[Record, np.ndarray, float], tuple[float, int]]
    """(state, memo, move): give the mover's chance of winning, and the move's place in BETTING_KINDS."""

    @property
    def inputs(self) -> int:
        return len(self.salience)


@dataclass(frozen=True, eq=False, kw_only=True)
class CompiledEncoding(Encoding):
    """This is the encoding of a compiled game, whose kernels serve both of the environment's back ends."""

    kernels: EncodingKernels
    memo: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    """The kernels keep their tables here, and the values of pure functions. All threads share it."""
    controls: Controls | None = None

    def encode(self, state: State, observation: np.ndarray, legal: np.ndarray) -> None:
        assert isinstance(state, CompiledState)
        self.encode_record(state.record, observation, legal)

    def encode_record(self, record: Record, observation: np.ndarray, legal: np.ndarray) -> None:
        self.kernels.encode(record, self.memo, observation)
        legal[list(bits_of(self.kernels.legal(record) & _ALL_BITS))] = True

    def action_for(self, state: State, number: int) -> Action:
        assert isinstance(state, CompiledState)
        return state.move_text(self.kernels.move_for(state.record, int(number)))

    def play(self, state: State, number: int) -> None:
        assert isinstance(state, CompiledState)
        state.apply_move(self.kernels.move_for(state.record, int(number)))

    def past_actions(self, state: State) -> list[tuple[int, int]]:
        """An action's number depends on the state that it was taken in, so the hand is played again."""
        assert isinstance(state, CompiledState)
        assert state.to_move is not None
        view: Any = state.view(state.to_move)
        again = state.game.opening(view, np.random.default_rng(0))
        past = []
        for seat, action in view.history:
            move = float(again.read_action(action))
            past.append((seat, self.kernels.action_for(again.record, move)))
            again.apply_move(move)
        return past

    def state_for(self, game: Game, view: Any) -> State:
        assert isinstance(game, CompiledGame)
        return game.sample_state(view, np.random.default_rng(0))
