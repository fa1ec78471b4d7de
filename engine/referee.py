"""The referee: plays games a move at a time, and turns a player's mistakes into counted faults."""

import hashlib
import itertools
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from pydantic import BaseModel

from .agent import Agent, Player
from .capabilities import StatesProbabilities
from .compiled.policy import Policy
from .compiled.rules import CompiledState
from .compiled.streams import FIRST_SEAT_LANE, MAX_SEED, new_stream
from .errors import CannotPlayError, IllegalActionError, InputError
from .game import Action, Game, State, View, view_json
from .user_code import stated_as_text

MAX_FAULT_TEXT = 4000
MAX_PRINTED = 20_000
"""This many characters are kept of what a bot prints."""
MAX_STATED_ACTIONS = 1000
_STATED_TOLERANCE = 1e-6
_PRIVATE_SEEDS = 2**53


class Limits(NamedTuple):
    """These are the limits on users' bots. Built-in agents have budgets of work instead."""

    move_seconds: float = 5.0
    memory_mb: int = 2048
    debug: bool = False
    """Whether bots play in this process, with no limits, and raise at their first fault."""
    time_bank: float | None = None
    """A bot has this many seconds for all of its moves in a match."""
    sandbox: bool = False
    """The kernel keeps each bot from the user's files, the network and other processes."""
    forgetful: bool = False
    """A bot's file is loaded anew for each match, so that not even memory that it shares at import outlives one."""

    def check(self) -> None:
        """Raise InputError if these limits contradict each other."""
        if self.debug and self.sandbox:
            raise InputError("--debug plays bots in Sparring's own process, so it cannot go with --sandbox")


class Fault(BaseModel):
    """A fault is a player's mistake, after which the referee moves for it."""

    seat: int
    move: int
    """This is how many moves had been played."""
    kind: str
    """The kind is crash, exit, illegal or slow."""
    message: str
    traceback: str = ""
    view: str = ""
    """This is the JSON of what the bot saw. Only its first fault in a game has it, since a long game has long views."""


class Seat(ABC):
    """A seat is a player as the referee drives it."""

    seconds = 0.0
    """This is the time that its `moves` took."""
    moves = 0
    start_seconds = 0.0
    """This is the time that it took to get ready."""
    printed = ""
    drawn: Mapping[int, Mapping[str, float]] = MappingProxyType({})
    """For each move of this game that the referee drew, by its place in the history, these are the actions' chances."""

    def start(self) -> object:
        """Make the player now, and not at its first move. This may raise PlayerError."""
        return None

    @abstractmethod
    def begin(self, seed: int, deal: int, seat: int) -> None:
        """Get ready to play a new game from this seat."""

    @abstractmethod
    def move(self, state: State) -> Fault | None:
        """Make one move in the state, and return the player's fault if it had one."""

    def end(self, state: State) -> Fault | None:
        """Tell the player how a game ended, and return its fault if it had one."""
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Let go of whatever the player holds."""
        return None


class PolicySeat(Seat):
    """This seat has a compiled agent, which draws from the stream that it would have in a compiled match."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def begin(self, seed: int, deal: int, seat: int) -> None:
        self.stream = new_stream(seed, deal, FIRST_SEAT_LANE + seat)

    def choose(self, state: CompiledState) -> float:
        return self._policy.choose(state.record, self._policy.memory, self.stream)

    def move(self, state: State) -> None:
        assert isinstance(state, CompiledState)
        start = time.thread_time()
        move = self.choose(state)
        self.seconds += time.thread_time() - start
        self.moves += 1
        state.apply_move(move)


class PlayerError(Exception):
    """This carries a player's fault to its seat. Its three arguments are the kind, the message and the traceback."""


class Stated(NamedTuple):
    """This is a bot's answer that leaves the draw of its move to the referee."""

    chances: object

    def checked(self) -> dict[str, float]:
        """Give each action's chance, or raise PlayerError if these are not probabilities."""
        chances = self.chances
        if not isinstance(chances, dict) or len(chances) > MAX_STATED_ACTIONS:
            raise PlayerError("illegal", f"probabilities must map up to {MAX_STATED_ACTIONS:,} actions to numbers", "")
        are_chances = all(
            isinstance(each, int | float) and 0 <= each <= 1 + _STATED_TOLERANCE for each in chances.values()
        )
        if not are_chances or abs(sum(chances.values()) - 1) > _STATED_TOLERANCE:
            raise PlayerError("illegal", f"{list(chances.values())} are not probabilities that add up to 1", "")
        total = float(sum(chances.values()))
        return {action: float(chance) / total for action, chance in chances.items() if chance}


class GuardedSeat(Seat):
    """This seat's player gets views only, and nothing that it does stops the game."""

    raises = False
    """If this is set, a fault is raised and not counted, as debugging needs."""
    draws = False
    """If this is set before the player starts, it may answer with probabilities, from which the referee draws."""
    _has_faulted = False

    @abstractmethod
    def act(self, view: View) -> Action:
        """Return the player's action, or raise PlayerError."""

    def answer(self, view: View) -> Action | Stated:
        """Give the player's action or, where the referee `draws`, perhaps its probabilities."""
        return self.act(view)

    @property
    @abstractmethod
    def observes(self) -> bool:
        """Whether the player wants to hear how games end. If not, no view is made for that."""

    @abstractmethod
    def observe(self, view: View, returns: tuple[float, ...]) -> None:
        """Tell a player that `observes` how a game ended, or raise PlayerError."""

    def begin(self, seed: int, deal: int, seat: int) -> None:
        self._seat = seat
        self._has_faulted = False
        self._game_key = seed, deal
        self.drawn = {}

    def move(self, state: State) -> Fault | None:
        self.moves += 1
        try:
            answer = self.answer(state.view(self._seat))
            try:
                state.apply(self._draw(state, answer) if isinstance(answer, Stated) else answer)
            except (IllegalActionError, OverflowError) as error:
                raise PlayerError("illegal", str(error), "") from None
        except PlayerError as error:
            fault = self._fault(state, error)
            state.apply(state.default_action())
            return fault
        return None

    def _draw(self, state: State, stated: Stated) -> str:
        """Draw a move with a number that the player cannot know.

        Every action is checked first, so whether the answer is a fault does not depend on the draw.
        """
        assert isinstance(state, CompiledState)
        chances: dict[str, float] = {}
        for action, chance in stated.checked().items():
            text = state.move_text(state.read_action(action))
            chances[text] = chances.get(text, 0.0) + chance
        number = len(state.history)
        self.drawn = {**self.drawn, number: chances}
        point = private_seed("draw", *self._game_key, number) / _PRIVATE_SEEDS
        passed = sum(bound <= point for bound in itertools.accumulate(chances.values()))
        return list(chances)[min(passed, len(chances) - 1)]

    def end(self, state: State) -> Fault | None:
        if not self.observes:
            return None
        try:
            self.observe(state.view(self._seat), state.returns())
        except PlayerError as error:
            return self._fault(state, error)
        return None

    def _fault(self, state: State, error: PlayerError) -> Fault:
        kind, message, text = (part.encode(errors="backslashreplace").decode() for part in error.args)
        if self.raises:
            description = f"an illegal move: {message}" if kind == "illegal" else message
            raised = error.__cause__ or RuntimeError(description)
            raised.add_note(f"The bot saw: {state.view(self._seat)!r}")
            raise raised from None
        view = "" if self._has_faulted else view_json(state.view(self._seat)).decode()
        self._has_faulted = True
        return Fault(
            seat=self._seat,
            move=len(state.history),
            kind=kind,
            message=message[:MAX_FAULT_TEXT],
            traceback=text[-MAX_FAULT_TEXT:],
            view=view,
        )


class PlayerSeat(GuardedSeat):
    """This seat has a Python player in this process."""

    def __init__(self, create: Callable[[], Player], seed: int, raises: bool = False) -> None:
        self._create = create
        self._rng = np.random.default_rng(seed)
        self.raises = raises
        self._player: Player | None = None

    def start(self) -> None:
        with _crashes_caught():
            self._player = self._create()

    def act(self, view: View) -> Action:
        with _crashes_caught():
            self._player = self._player or self._create()
            start = time.thread_time()
            action = self._player.act(view, self._rng)
            self.seconds += time.thread_time() - start
            return action

    def answer(self, view: View) -> Action | Stated:
        if not self.draws:
            return self.act(view)
        with _crashes_caught():
            self._player = self._player or self._create()
            if isinstance(self._player, StatesProbabilities):
                start = time.thread_time()
                chances = stated_as_text(self._player, view)
                self.seconds += time.thread_time() - start
                return Stated(chances)
        return self.act(view)

    @property
    def observes(self) -> bool:
        return bool(getattr(self._player, "observe", None))

    def observe(self, view: View, returns: tuple[float, ...]) -> None:
        player: Any = self._player
        with _crashes_caught():
            player.observe(view, returns)


@contextmanager
def _crashes_caught() -> Iterator[None]:
    try:
        yield
    except CannotPlayError:
        raise
    except (Exception, SystemExit) as error:
        raise PlayerError("crash", f"{type(error).__name__}: {error}", traceback.format_exc()) from error


@runtime_checkable
class SitsApart(Protocol):
    """An agent whose players can run in processes of their own."""

    def new_seat(self, game: Game, seed: int, limits: Limits) -> Seat: ...


@runtime_checkable
class BringsItsSeat(Protocol):
    """An agent that is not compiled as a whole, but has a seat that draws from the streams of compiled agents."""

    def own_seat(self, game: Game) -> Seat: ...


def private_seed(*key: Any) -> int:
    """Make a seed that any JSON reader can hold, by a one-way hash so that no player can find the cards' seed."""
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()) % _PRIVATE_SEEDS


def deal_seed(seed: int, deal: int) -> int:
    """Give a deal a seed of its own, by a one-way hash. The cards' generator could be run backwards from a view.

    It has all 63 bits, unlike `private_seed`: bits that are known to be zero would tell a right guess from a wrong one.
    """
    return int.from_bytes(hashlib.sha256(f"cards {seed} {deal}".encode()).digest()) & MAX_SEED


def take_seat(
    game: Game, agent: Agent, key: Sequence[int], limits: Limits | None = None, *, draws: bool = False
) -> Seat:
    """Make a fresh player of this agent, to use in a `with`. A Python player's randomness depends on `key` alone.

    With `draws`, the referee draws the moves of a user's bot that states its probabilities.
    """
    limits = limits or Limits()
    if policy := agent.new_policy(game):
        return PolicySeat(policy)
    if isinstance(agent, BringsItsSeat):
        return agent.own_seat(game)
    if isinstance(agent, SitsApart):
        seat = agent.new_seat(game, private_seed(*key), limits)
        if isinstance(seat, GuardedSeat):
            seat.draws = draws
        return seat
    return PlayerSeat(partial(agent.new_player, game), private_seed(*key), raises=limits.debug)


def play_game(state: State, seats: Sequence[Seat], seed: int, deal: int) -> list[Fault]:
    """Play a new state to its end, and return the players' faults."""
    for number, seat in enumerate(seats):
        seat.begin(seed, deal, number)
    faults = []
    while (to_move := state.to_move) is not None:
        faults.append(seats[to_move].move(state))
    faults += [seat.end(state) for seat in seats]
    return [fault for fault in faults if fault]
