"""Playing on from copies of states, for algorithms that branch.

States come in NumPy arrays, which can be indexed, repeated and joined. What an element holds is private to the game.
Chance never waits to move: each state is a decision or an ending.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..compiled.jit import Record, kernel
from ..compiled.pointers import copy_record, scratch
from ..compiled.rules import OVER, CompiledGame, CompiledState, Rules
from ..compiled.streams import CARDS_LANE, MAX_SEED, STREAM, open_stream
from ..errors import IllegalActionError, InputError
from ..game import Action, Game, State
from .compiled_backend import write_legal
from .compiled_encoding import MAX_ACTIONS, CompiledEncoding, EncodingKernels
from .encoding import Batch, Encoding, encoding_of

Outcomes = tuple[np.ndarray, np.ndarray]
"""These are states, and the probability of each."""


@runtime_checkable
class ListsOpenings(Protocol):
    """A game that can list its chance outcomes and name its information sets, for states as a simulator has them."""

    def openings(self) -> Outcomes:
        """List every way in which a game can reach its first decision."""

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        """Give a number for each state, which is the same where the seat to move cannot tell them apart."""


class Branching(Protocol):
    """This is what a simulator needs of the states of a game that is not compiled."""

    def with_chance_from(self, seed: int) -> State:
        """Copy the state, and draw the copy's further chance from this seed."""

    def outcomes(self, action: Action) -> list[tuple[State, float]]:
        """List each state that chance can lead to after a legal action, with its probability."""


def state_array(states: Sequence[State]) -> np.ndarray:
    """Put states into a NumPy array of objects."""
    return np.fromiter(states, object, len(states))


def weighted_states(outcomes: Sequence[tuple[State, float]]) -> Outcomes:
    """Split pairs of a state and its probability into two arrays."""
    return state_array([state for state, _ in outcomes]), np.array([chance for _, chance in outcomes], float)


def require_legal(legal: np.ndarray, actions: np.ndarray, is_over: np.ndarray) -> None:
    """Raise IllegalActionError for the first action that its row of `legal` forbids, in a game that is not over."""
    rows = np.arange(len(actions))
    within = actions.clip(0, legal.shape[1] - 1)
    is_fine = (legal[rows, within] & (within == actions)) | is_over
    if not is_fine.all():
        row = int(is_fine.argmin())
        choices = np.flatnonzero(legal[row]).tolist() or "nothing: it is over"
        raise IllegalActionError(f"action {actions[row]} is not legal in game {row}; choose from {choices}")


def action_array(actions: Any, games: int) -> np.ndarray:
    """Take a caller's actions as one whole number for each game."""
    array = np.asarray(actions)
    if array.shape != (games,) or (games and array.dtype.kind not in "iu"):
        given = f"{array.dtype} of shape {array.shape}"
        raise IllegalActionError(f"give one whole number for each of the {games:,} games, not {given}")
    return np.array(array, np.int64)


class Simulator(ABC):
    """A simulator plays on from arrays of states. None of its methods changes a state that it is given."""

    def __init__(self, game: Game, encoding: Encoding) -> None:
        self.game = game
        self.encoding = encoding

    @abstractmethod
    def deal(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Start so many games."""

    @abstractmethod
    def from_states(self, states: Sequence[State]) -> np.ndarray:
        """Copy states of the game's own kind."""

    @abstractmethod
    def observe(self, states: np.ndarray) -> Batch:
        """Show each state as an environment would."""

    @abstractmethod
    def apply(self, states: np.ndarray, actions: Any, rng: np.random.Generator) -> np.ndarray:
        """Give the state after each action. Any chance that follows is drawn from `rng`."""

    @abstractmethod
    def outcomes(self, states: np.ndarray, row: int, action: int) -> Outcomes:
        """List all that chance can make of one state after an action."""

    @property
    @abstractmethod
    def is_deterministic(self) -> bool:
        """Whether an action always leads from a state to the same one."""

    def openings(self) -> Outcomes:
        """List every way in which a game can reach its first decision."""
        return self._lister.openings()

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        """Give an int64 key for each state, which is the same where the seat to move cannot tell them apart."""
        return self._lister.information_sets(states)

    @property
    def _lister(self) -> ListsOpenings:
        if not isinstance(self.game, ListsOpenings):
            raise InputError(f"{self.game.name} has too many deals to list them or its information sets; use `deal`")
        return self.game


class PlainSimulator(Simulator):
    """This simulates a game whose states are Python objects."""

    def deal(self, count: int, rng: np.random.Generator) -> np.ndarray:
        seed = int(rng.integers(MAX_SEED))
        return state_array([self.game.new_state(seed, deal) for deal in range(count)])

    def from_states(self, states: Sequence[State]) -> np.ndarray:
        return state_array([state.copy() for state in states])

    def observe(self, states: np.ndarray) -> Batch:
        return self.encoding.batch_of(states.tolist(), self.game.seats)

    def apply(self, states: np.ndarray, actions: Any, rng: np.random.Generator) -> np.ndarray:
        seeds = rng.integers(MAX_SEED, size=len(states)).tolist()
        children = []
        for state, action, seed in zip(states, action_array(actions, len(states)).tolist(), seeds, strict=True):
            child = state.with_chance_from(seed)
            self.encoding.play(child, action)
            children.append(child)
        return state_array(children)

    def outcomes(self, states: np.ndarray, row: int, action: int) -> Outcomes:
        state: Branching = states[row]
        return weighted_states(state.outcomes(self.encoding.action_for(states[row], action)))

    @property
    def is_deterministic(self) -> bool:
        return not self.game.has_chance


class _SimulatorKernels(NamedTuple):
    deal_all: Callable[[np.ndarray, Record, int], None]
    apply_all: Callable[[np.ndarray, np.ndarray, np.ndarray], int]
    observe_all: Callable[[np.ndarray, np.ndarray, Batch], None]


@cache
def _simulator_kernels(rules: Rules, kernels: EncodingKernels) -> _SimulatorKernels:
    deal_cards = rules.deal
    apply = rules.apply
    payoff = rules.payoff
    legal_actions = kernels.legal
    encode = kernels.encode
    move_for = kernels.move_for

    @kernel
    def deal_all(states: np.ndarray, blank: Record, seed: int) -> None:
        stream = scratch(1, STREAM)[0]
        for row in range(len(states)):
            copy_record(states[row], blank)
            open_stream(stream, seed, row, CARDS_LANE)
            deal_cards(states[row], stream)

    @kernel
    def apply_all(states: np.ndarray, actions: np.ndarray, children: np.ndarray) -> int:
        """Stop at the first action that is not legal, and say how many were played."""
        for row in range(len(states)):
            action = actions[row]
            if states[row].to_move == OVER or not 0 <= action < MAX_ACTIONS:
                return row
            if not legal_actions(states[row]) >> action & 1:
                return row
            copy_record(children[row], states[row])
            apply(children[row], move_for(states[row], action))
        return len(states)

    @kernel
    def observe_all(states: np.ndarray, memo: np.ndarray, batch: Batch) -> None:
        for row in range(len(states)):
            state = states[row]
            batch.seat[row] = state.to_move
            if state.to_move == OVER:
                batch.done[row] = True
                payoff(state, batch.returns[row])
            else:
                write_legal(legal_actions(state), batch.legal[row])
                encode(state, memo, batch.observation[row])

    return _SimulatorKernels(deal_all, apply_all, observe_all)


class CompiledSimulator(Simulator):
    """A compiled game settles all of its chance in the deal, so a state holds the cards that are yet to come."""

    game: CompiledGame
    encoding: CompiledEncoding

    @cached_property
    def _kernels(self) -> _SimulatorKernels:
        return _simulator_kernels(self.game.rules, self.encoding.kernels)

    def deal(self, count: int, rng: np.random.Generator) -> np.ndarray:
        states = np.empty(count, self.game.rules.state)
        self._kernels.deal_all(states, self.game.blank_record(), int(rng.integers(MAX_SEED)))
        return states

    def from_states(self, states: Sequence[State]) -> np.ndarray:
        return np.array([state.record for state in states if isinstance(state, CompiledState)], self.game.rules.state)

    def observe(self, states: np.ndarray) -> Batch:
        batch = self.encoding.empty_batch(len(states), self.game.seats)
        self._kernels.observe_all(np.ascontiguousarray(states), self.encoding.memo, batch)
        return batch

    def apply(self, states: np.ndarray, actions: Any, rng: np.random.Generator | None = None) -> np.ndarray:
        actions = action_array(actions, len(states))
        children = np.empty(len(states), states.dtype)
        played = self._kernels.apply_all(np.ascontiguousarray(states), actions, children)
        if played < len(states):
            require_legal(self.observe(states).legal, actions, is_over=np.zeros(len(states), bool))
        return children

    def outcomes(self, states: np.ndarray, row: int, action: int) -> Outcomes:
        return self.apply(states[[row]], [action]), np.ones(1)

    @property
    def is_deterministic(self) -> bool:
        return True


def simulator_for(game: Game, version: int | None = None) -> Simulator:
    """Make the simulator that fits a game, with this version of its encoding."""
    kind = CompiledSimulator if isinstance(game, CompiledGame) else PlainSimulator
    return kind(game, encoding_of(game, version))
