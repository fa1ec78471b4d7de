"""A plain game as numbers: by its own `encode` and `actions` where it has them, and otherwise from a survey."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...env.encoding import ACTION_TABLE, HISTORY, Encoding
from ...errors import IllegalActionError, InputError
from ...game import Action, Game, State
from ...trees.flat_tree import observed_by
from .auto_features import AutoFeatures
from .game import PlainGame, PlainState
from .survey import Decision, survey
from .view import PlainView

MAX_ACTIONS = 10_000
_GUIDE = "see docs/own-game.md"


class _ViewedState(PlainState):
    """This stands in for a state with what one player knows of it, which is all that an encoding reads."""

    def __init__(self, game: PlainGame, view: PlainView) -> None:
        self.game = game
        self.history = list(view.history)
        self._view = view
        self._mover = view.seat
        self._legal = view.legal_actions

    def observation(self, seat: int) -> Any:
        return self._view.observation


@dataclass(frozen=True, eq=False, kw_only=True)
class PlainEncoding(Encoding):
    """This is the encoding of a game whose rules are plain Python."""

    automatic: AutoFeatures | None
    """This is None where the rules have their own `encode`."""

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.actions)}

    def _meanings(self) -> object:
        if self.automatic:
            return dict(self.features), self.automatic.bits, self.automatic.numbers
        return dict(self.features)

    def encode(self, state: State, observation: np.ndarray, legal: np.ndarray) -> None:
        assert isinstance(state, PlainState)
        assert state.to_move is not None
        observed = state.observation(state.to_move)
        if self.automatic:
            self.automatic.write(observed, state.to_move, observation)
        else:
            self._write_own(_named_arrays(state.game.rules.encode(observed)), observation)
        self._write_legal(state, legal)

    def _write_own(self, arrays: Mapping[str, np.ndarray], observation: np.ndarray) -> None:
        shapes = {name: array.shape for name, array in arrays.items()}
        expected = {name: shape for name, shape in self.features.items() if name != HISTORY}
        if shapes != expected:
            raise InputError(f"encode must always give the same shapes, but gave {expected} and then {shapes}")
        for name, array in arrays.items():
            observation[self.slices[name]] = array.ravel()

    def _write_legal(self, state: PlainState, legal: np.ndarray) -> None:
        unlisted = []
        for action in state.legal_actions():
            number = self._numbers.get(str(action))
            if number is None:
                unlisted.append(action)
            else:
                legal[number] = True
        if unlisted:
            way_out = f"list all of the game's actions in its attribute `actions`; {_GUIDE}"
            if len(unlisted) == len(state.legal_actions()):
                raise InputError(f"the action {unlisted[0]} of {state.game.name} has no number: {way_out}")
            warnings.warn(f"learners cannot take some rare actions of {state.game.name}: {way_out}", stacklevel=1)

    def action_for(self, state: State, number: int) -> Action:
        for action in state.legal_actions():
            if self._numbers.get(str(action)) == number:
                return action
        raise IllegalActionError(f"action {number} is not legal here")

    def past_actions(self, state: State) -> list[tuple[int, int]]:
        assert isinstance(state, PlainState)
        assert state.to_move is not None
        return [(seat, self._numbers.get(action, 0)) for seat, action in state.known_moves(state.to_move)]

    def state_for(self, game: Game, view: Any) -> State:
        assert isinstance(game, PlainGame)
        return _ViewedState(game, view) if game.hides else PlainState(game, view.open_state, 0, view.history)


def _named_arrays(encoded: Any) -> dict[str, np.ndarray]:
    """Check what `encode` gave, which is numbers of any shape or a dict of such features, and name its arrays."""
    parts = encoded if isinstance(encoded, Mapping) else {"observation": encoded}
    try:
        arrays = {str(name): np.asarray(part, np.float32) for name, part in parts.items()}
    except (TypeError, ValueError):
        raise InputError(f"encode must give an array of numbers, or a dict of them, not {encoded!r}") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"encode must give finite numbers, not {encoded!r}")
    return arrays


def _board_of(features: Mapping[str, tuple[int, ...]]) -> tuple[int, int, int] | None:
    """Return the planes, rows and columns of a board, if all the features end in the same rows and columns."""
    grids = {shape[-2:] for shape in features.values()}
    if len(grids) > 1:
        return None
    grid = grids.pop()
    if len(grid) < 2:
        return None
    planes = sum(math.prod(shape[:-2]) for shape in features.values())
    return planes, grid[0], grid[1]


def _naturally(name: str) -> list[Any]:
    """Return a key that sorts names so that 2 comes before 10."""
    return [(int(part), part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def _action_names(rules: Any, decisions: Sequence[Decision]) -> list[str]:
    if _lists_actions(rules):
        names = list(dict.fromkeys(map(str, rules.actions)))
    else:
        names = sorted({str(action) for state, _ in decisions for action in rules.legal_actions(state)}, key=_naturally)
    if not 1 <= len(names) <= MAX_ACTIONS:
        raise InputError(f"a game can be learnt with 1 to {MAX_ACTIONS:,} actions, but this one has {len(names):,}")
    return names


def _lists_actions(rules: Any) -> bool:
    return isinstance(getattr(rules, "actions", None), Sequence | np.ndarray)


def needs_mixing(game: PlainGame) -> bool:
    """Tell whether an agent should play its probabilities in a game, and not its favourite action.

    With dice, a half-trained policy's favourite can be far worse than the policy, as rolling for ever is in Pig.
    """
    return game.hides or game.has_chance


def plain_encoding(game: PlainGame) -> PlainEncoding:
    """Make a game's encoding from its own `encode` and `actions`, and from a survey for whichever it lacks."""
    rules = game.rules
    decisions = survey(game, thorough=not (hasattr(rules, "encode") and _lists_actions(rules)))
    actions = _action_names(rules, decisions)
    if not decisions:
        raise InputError(f"nobody ever moves in {game.name}")
    if hasattr(rules, "encode"):
        arrays = _named_arrays(rules.encode(observed_by(rules, *decisions[0])))
        if not any(array.size for array in arrays.values()) or {ACTION_TABLE, HISTORY} & set(arrays):
            raise InputError(f"encode must give some numbers, and no feature may be called {ACTION_TABLE} or {HISTORY}")
        features = {name: array.shape for name, array in arrays.items()}
        board = _board_of(features)
        return PlainEncoding(
            features=features, actions=actions, board=board, needs_mixing=needs_mixing(game), automatic=None
        )
    try:
        automatic = AutoFeatures([observed_by(rules, state, seat) for state, seat in decisions], game.seats)
    except InputError as error:
        raise InputError(
            f"to be learnt, {game.name} needs a method encode(observation), since {error}; {_GUIDE}"
        ) from None
    return PlainEncoding(
        features=automatic.features, actions=actions, needs_mixing=needs_mixing(game), automatic=automatic
    )
