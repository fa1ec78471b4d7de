"""A game's one description of its observations and actions as numbers."""

import hashlib
import itertools
import math
from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..game import Action, Game, State

ACTION_TABLE = "legal_actions"
"""A feature of this name has a row for each legal action, in the order of their numbers. The other rows are zero."""

HISTORY = "history"
"""A feature of this name lists the latest moves, oldest first, and then zeros.

A row has 1 + the mover's place, counted from the seat to move, and the number of the action.
"""
HISTORY_MOVES = 32

Features = Mapping[str, tuple[int, ...]]
"""Features give the shape of each named part of an observation, in order. A single number has the shape `()`."""


def starts_of(features: Features) -> Any:
    """Give the place at which each feature starts, as a named tuple that kernels can use as a constant."""
    starts = itertools.accumulate(map(math.prod, features.values()), initial=0)
    kind: Any = namedtuple("Starts", features)  # type: ignore[misc]
    return kind(*itertools.islice(starts, len(features)))


class Batch(NamedTuple):
    """A batch has the decisions that wait in many games. Every array has a row for each game."""

    observation: np.ndarray
    """What the seat to move sees, as float32 [games, observation_size]."""
    legal: np.ndarray
    """Whether it may take each action, as bool [games, action_count]."""
    seat: np.ndarray
    """The seat to move, or -1 in a game that is over and was not started again."""
    done: np.ndarray
    """Whether a game has ended."""
    returns: np.ndarray
    """What each seat won in the game that ended, as [games, seats]. Other rows are zero."""

    def pick(self, rows: np.ndarray | slice) -> "Batch":
        """Return a batch of only these games."""
        return Batch(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoding(ABC):
    """An encoding is one version of a game's description. A released one never changes: saved agents depend on it."""

    version: int = 1
    features: Features
    actions: Sequence[str]
    """The name of each action, by its number."""
    board: tuple[int, int, int] | None = None
    """Where the observation is a board, this is its number of planes, rows and columns."""
    node_kinds: int = 0
    """Where the observation is a graph, this is how many kinds of node it has.

    Its features are then `kinds`, which count from 1, and `relation`. Each node is an action.
    """
    needs_mixing: bool = True
    """Whether an agent should play its probabilities, as bluffing needs, rather than its favourite."""
    summary_version: int | None = None
    """If this version has a bit for each of very many cases, that one sums them up, so a policy learns sooner."""

    @cached_property
    def size(self) -> int:
        """The number of floats in an observation."""
        return sum(map(math.prod, self.features.values()))

    @cached_property
    def slices(self) -> dict[str, slice]:
        """The part of an observation that each feature takes."""
        edges = itertools.accumulate(map(math.prod, self.features.values()), initial=0)
        return {name: slice(*ends) for name, ends in zip(self.features, itertools.pairwise(edges), strict=True)}

    @cached_property
    def situation_size(self) -> int:
        """The count of the numbers that come before the table of legal actions and the history."""
        return min(
            (self.slices[name].start for name in (ACTION_TABLE, HISTORY) if name in self.slices), default=self.size
        )

    @property
    def digest(self) -> str:
        """A hash that tells whether weights for one game's encoding mean the same in another's."""
        return hashlib.sha256(repr((self._meanings(), tuple(self.actions))).encode()).hexdigest()[:12]

    def _meanings(self) -> object:
        """Return what `digest` hashes of the observations, which a subclass may have more of."""
        return dict(self.features)

    def split(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """Cut one observation, or a batch of them, into its named features."""
        games = observation.shape[:-1]
        return {
            name: observation[..., self.slices[name]].reshape((*games, *shape)) for name, shape in self.features.items()
        }

    def empty_batch(self, games: int, seats: int) -> Batch:
        """Make a batch of zeros for so many games."""
        return Batch(
            observation=np.zeros((games, self.size), np.float32),
            legal=np.zeros((games, len(self.actions)), bool),
            seat=np.zeros(games, np.int64),
            done=np.zeros(games, bool),
            returns=np.zeros((games, seats)),
        )

    def write(self, state: State, batch: Batch, row: int) -> None:
        """Fill an empty row of a batch from a state."""
        seat = state.to_move
        if seat is None:
            batch.seat[row] = -1
            batch.done[row] = True
            batch.returns[row] = state.returns()
            return
        batch.seat[row] = seat
        self.encode(state, batch.observation[row], batch.legal[row])
        if HISTORY in self.features:
            self.write_history(self.past_actions(state), seat, batch.returns.shape[1], batch.observation[row])

    def write_history(self, past: Sequence[tuple[int, int]], seat: int, seats: int, observation: np.ndarray) -> None:
        """Write the latest of the past moves into the feature `history`, as this seat sees them."""
        history = observation[self.slices[HISTORY]].reshape(HISTORY_MOVES, 2)
        for place, (mover, action) in enumerate(past[-HISTORY_MOVES:]):
            history[place] = 1 + (mover - seat) % seats, action

    def batch_of(self, states: Sequence[State], seats: int) -> Batch:
        """Encode each state as one row of a batch."""
        batch = self.empty_batch(len(states), seats)
        for row, state in enumerate(states):
            self.write(state, batch, row)
        return batch

    @abstractmethod
    def encode(self, state: State, observation: np.ndarray, legal: np.ndarray) -> None:
        """Fill in what the seat to move sees and may do. Both arrays start as zeros."""

    @abstractmethod
    def action_for(self, state: State, number: int) -> Action:
        """Give the legal action that a number stands for, as `State.apply` takes it."""

    @abstractmethod
    def past_actions(self, state: State) -> list[tuple[int, int]]:
        """List the moves that the seat to move has seen, each as a seat and the number of an action."""

    @abstractmethod
    def state_for(self, game: Game, view: Any) -> State:
        """Make a state that is encoded as the one behind a view is."""

    def play(self, state: State, number: int) -> None:
        """Play a legal action in a game that no Python player watches, so that its history need not be exact."""
        state.apply(self.action_for(state, number))


def newest_version(game: Game) -> int:
    """Give the highest version of a game's encoding, which need not be its default."""
    return int(max(encoding.version for encoding in getattr(game, "encodings", ())))


def encoding_of(game: Game, version: int | None = None, history: bool = False) -> Encoding:
    """Find a version of a game's encoding. With `history`, the latest moves are added to it.

    A game lists every version in its attribute `encodings`, and the last one there is its default.
    """
    encodings = {encoding.version: encoding for encoding in getattr(game, "encodings", ())}
    if not encodings:
        raise InputError(f"{game.name} does not describe its observations as numbers")
    if version is not None and version not in encodings:
        raise InputError(
            f"{game.name} has no encoding_version {version!r}; choose from {', '.join(map(str, sorted(encodings)))}"
        )
    encoding: Encoding = encodings[version or list(encodings)[-1]]
    if not history:
        return encoding
    return replace(encoding, features={**encoding.features, HISTORY: (HISTORY_MOVES, 2)})
