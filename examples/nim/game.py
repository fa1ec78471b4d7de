"""Nim's rules as kernels, and the classes that show them to Python."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from sparring.engine.compiled.discrete import Discrete
from sparring.engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from sparring.engine.compiled.rules import OVER, CompiledGame, CompiledState, Rules
from sparring.engine.compiled.streams import below, random_bit
from sparring.engine.env.compiled_encoding import CompiledEncoding, EncodingKernels
from sparring.engine.errors import IllegalActionError
from sparring.engine.game import Action, Unit
from sparring.engine.masks import bits_of

from .view import NimView

MOST_TAKEN = 3
MAX_STONES = 32

STATE = record_type(
    to_move=np.int64,  # a seat, or OVER
    largest=np.int64,  # the game's setting
    stones=np.int64,
    winner=np.int64,
)


@inlined
def deal(state: Record, stream: Record) -> None:
    state.stones = 1 + below(stream, state.largest)
    state.to_move = 0


@inlined
def legal_moves(state: Record) -> int:
    """Return a mask in which bit m is set if move m is legal. Move m takes m + 1 stones."""
    return int((1 << min(state.stones, MOST_TAKEN)) - 1)


@inlined
def is_legal(state: Record, move: float) -> bool:
    return bool(0 <= move < MOST_TAKEN and legal_moves(state) >> int(move) & 1)


@inlined
def apply(state: Record, move: float) -> None:
    state.stones -= int(move) + 1
    if state.stones == 0:
        state.winner = state.to_move
        state.to_move = OVER
    else:
        state.to_move = 1 - state.to_move


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    returns[state.winner] = 1.0
    returns[1 - state.winner] = -1.0


@inlined
def random_move(state: Record, stream: Record) -> float:
    return float(random_bit(stream, legal_moves(state)))


RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=2)


class NimState(CompiledState):
    def view(self, seat: int) -> NimView:
        mask = legal_moves(self.record) if seat == self.to_move else 0
        return NimView(
            seat=seat,
            stones=int(self.record["stones"]),
            legal_actions=tuple(move + 1 for move in bits_of(mask)),
            history=tuple(self.history),
        )

    def read_action(self, action: Action) -> float:
        moves = {self.move_text(move): move for move in bits_of(legal_moves(self.record))}
        if str(action) not in moves:
            raise IllegalActionError(f"cannot take {action!r} stones; choose from {', '.join(moves)}")
        return float(moves[str(action)])

    def move_text(self, move: float) -> str:
        return str(int(move) + 1)


@kernel
def encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    observation[state.stones - 1] = 1


ENCODING = CompiledEncoding(
    features={"stones": (MAX_STONES,)},
    actions=["take 1", "take 2", "take 3"],
    kernels=EncodingKernels(legal_moves, encode),
    needs_mixing=False,
)


class Nim(CompiledGame):
    """Two players take one, two or three stones from a heap in turn. Whoever takes the last one wins."""

    name: ClassVar[str] = "nim"
    rules = RULES
    state_class = NimState
    view_class = NimView

    # These four are optional.
    win_lose = True
    hides: ClassVar[bool] = False
    discrete: ClassVar = Discrete(legal_moves, moves=MOST_TAKEN, longest=MAX_STONES)
    encodings: ClassVar = (ENCODING,)

    largest: int = Field(21, ge=1, le=MAX_STONES, description="The most stones that the heap may start with")

    @property
    def seats(self) -> int:
        return 2

    @property
    def unit(self) -> Unit:
        return Unit("points", "points a game")

    def blank_record(self) -> Record:
        return new_record(STATE, largest=self.largest)

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        record = self.blank_record()
        record["stones"] = view.stones + sum(int(move.action) for move in view.history)
        return NimState(self, record)
