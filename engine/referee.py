"""The referee: plays games a move at a time, and turns a player's mistakes into counted faults."""

import hashlib
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from .agent import Agent, Player
from .compiled.policy import Policy
from .compiled.rules import CompiledState
from .compiled.streams import FIRST_SEAT_LANE, new_stream
from .errors import IllegalActionError
from .game import Game, State

MAX_FAULT_TEXT = 4000


class Fault(BaseModel):
    seat: int
    move: int
    """How many moves had been played."""
    kind: str
    """crash, illegal or slow."""
    message: str
    traceback: str = ""


class Seat(ABC):
    """A player as the referee drives it."""

    seconds = 0.0
    """The processor time that its moves took, and how many there were."""
    moves = 0

    @abstractmethod
    def begin(self, seed: int, deal: int, seat: int) -> None: ...

    @abstractmethod
    def move(self, state: State) -> Fault | None: ...

    def end(self, state: State) -> Fault | None:
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Let go of whatever the player holds."""
        return None

    def _count_move(self, since: float) -> None:
        self.seconds += time.thread_time() - since
        self.moves += 1


class PolicySeat(Seat):
    """A compiled agent, drawing from the stream that it would have in a compiled match."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def begin(self, seed: int, deal: int, seat: int) -> None:
        self._stream = new_stream(seed, deal, FIRST_SEAT_LANE + seat)

    def move(self, state: State) -> None:
        assert isinstance(state, CompiledState)
        start = time.thread_time()
        move = self._policy.choose(state.record, self._policy.memory, self._stream)
        self._count_move(start)
        state.apply_move(move)


class PlayerSeat(Seat):
    """A Python player. It gets views only, and nothing that it does stops the game."""

    def __init__(self, create: Callable[[], Player], rng: np.random.Generator, move_seconds: float | None) -> None:
        self._create = create
        self._player: Player | None = None
        self._rng = rng
        self._move_seconds = move_seconds

    def begin(self, seed: int, deal: int, seat: int) -> None:
        self._seat = seat

    def move(self, state: State) -> Fault | None:
        fault = self._try_move(state)
        if fault:
            state.apply(state.default_action())
        return fault

    def end(self, state: State) -> Fault | None:
        try:
            if observe := getattr(self._player, "observe", None):
                observe(state.view(self._seat), state.returns())
        except (Exception, SystemExit) as error:
            return self._crash(state, error)
        return None

    def _try_move(self, state: State) -> Fault | None:
        view = state.view(self._seat)
        try:
            if self._player is None:
                self._player = self._create()
            start, thread_start = time.perf_counter(), time.thread_time()
            action = self._player.act(view, self._rng)
            seconds = time.perf_counter() - start
            self._count_move(thread_start)
        except (Exception, SystemExit) as error:
            return self._crash(state, error)
        if self._move_seconds is not None and seconds > self._move_seconds:
            return self._fault(state, "slow", f"took {seconds:.3g} s, over the limit of {self._move_seconds:g} s")
        try:
            state.apply(action)
        except (IllegalActionError, OverflowError) as error:
            return self._fault(state, "illegal", str(error))
        return None

    def _crash(self, state: State, error: BaseException) -> Fault:
        frames = error.__traceback__.tb_next if error.__traceback__ else None  # without the referee's own
        text = "".join(traceback.format_exception(type(error), error, frames))
        return self._fault(state, "crash", f"{type(error).__name__}: {error}", text)

    def _fault(self, state: State, kind: str, message: str, text: str = "") -> Fault:
        return Fault(
            seat=self._seat,
            move=len(state.history),
            kind=kind,
            message=_storable(message[:MAX_FAULT_TEXT]),
            traceback=_storable(text[-MAX_FAULT_TEXT:]),
        )


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def private_rng(*key: Any) -> np.random.Generator:
    """A generator from a one-way hash, so that a player cannot work back to the seed of the cards."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def take_seat(game: Game, agent: Agent, key: Sequence[int], move_seconds: float | None = None) -> Seat:
    """A fresh player of this agent. A Python player's randomness depends on `key` alone."""
    policy = agent.new_policy(game)
    if policy is not None:
        return PolicySeat(policy)
    return PlayerSeat(lambda: agent.new_player(game), private_rng(*key), move_seconds)


def play_game(state: State, seats: Sequence[Seat], seed: int, deal: int) -> list[Fault]:
    """Play a new state to its end."""
    for number, seat in enumerate(seats):
        seat.begin(seed, deal, number)
    faults = []
    while (to_move := state.to_move) is not None:
        faults.append(seats[to_move].move(state))
    faults += [seat.end(state) for seat in seats]
    return [fault for fault in faults if fault]
