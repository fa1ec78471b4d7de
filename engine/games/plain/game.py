"""The adapter from plain rules to Sparring's game interface. docs/own-game.md says what the rules provide."""

import random
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic_core import to_json

from ...env.simulator import Outcomes, weighted_states
from ...errors import IllegalActionError, InputError
from ...game import Action, Game, Move, State, Unit, check_action, view_json
from ...trees.flat_tree import CHANCE, FlatTree, estimated_states, flatten, hides, information_set, observed_by, settled
from .view import PlainView

MAX_MOVES = 10_000
"""A longer game is a draw, so that stubborn bots cannot hold up a run."""
_MAX_CHANCE_EVENTS = 20 * MAX_MOVES
_CHANCE_TOLERANCE = 1e-6


def imprint(position: Any) -> bytes:
    """Write a position as bytes that change when it does. An array or another library's state has only its text."""
    return to_json(position, fallback=lambda part: getattr(part, "__dict__", None) or str(part))


def _loosely_spelt(action: object) -> str:
    return "".join(str(action).lower().split())


class PlainState(State):
    """This is a game of plain rules in progress. The rules' own state is called its `position`."""

    def __init__(self, game: "PlainGame", position: Any, seed: int, history: Sequence[Move] = ()) -> None:
        self.game = game
        self.history = list(history)
        self._seed = seed
        self._draws = 0
        self._arrive(position)

    def _arrive(self, position: Any) -> None:
        """Take up a position, and let chance play at once. Its n-th draw depends on the seed and n alone."""
        rules = self.game.rules
        while (mover := rules.to_move(position)) == CHANCE:
            self._draws += 1
            if self._draws > _MAX_CHANCE_EVENTS:
                raise InputError("a game must end")
            if hasattr(rules, "chances"):
                outcomes, chances = zip(*rules.chances(position), strict=True)
                outcome = random.Random(self._seed << 20 | self._draws).choices(outcomes, chances)[0]
            else:
                outcome = rules.draw(position, np.random.default_rng([self._seed, self._draws]))
            position = rules.apply(position, outcome)
        self.position = position
        self._is_cut_short = mover is not None and len(self.history) >= MAX_MOVES
        self._mover = None if self._is_cut_short else mover
        self._legal: tuple[Action, ...] | None = None
        self.legal_numbers: list[int] | None = None
        """An encoding may keep here the numbers of the legal actions, which can be slow to find."""

    @property
    def to_move(self) -> int | None:
        mover: int | None = self._mover
        return mover

    def legal_actions(self) -> tuple[Action, ...]:
        """List the legal actions only when asked, since naming OpenSpiel's actions costs more than playing one."""
        if self._legal is None:
            self._legal = () if self._mover is None else tuple(self.game.rules.legal_actions(self.position))
        return self._legal

    def observation(self, seat: int) -> Any:
        return observed_by(self.game.rules, self.position, seat)

    def known_moves(self, seat: int) -> tuple[Move, ...]:
        """Return the moves that a seat is told of, which are only its own where the game hides anything."""
        if not self.game.hides:
            return tuple(self.history)
        return tuple(move for move in self.history if move.seat == seat)

    def view(self, seat: int) -> PlainView:
        rules = self.game.rules
        is_open = not self.game.hides
        view = PlainView(
            seat=seat,
            observation=self.observation(seat),
            legal_actions=self.legal_actions() if seat == self._mover else (),
            history=self.known_moves(seat),
            describe=getattr(rules, "describe", str),
            open_state=self.position if is_open else None,
        )
        self.game.note_view(view, self.position)
        return view

    def _read(self, action: Action) -> Action:
        """Find the legal action that a player means, which may have come back as text or through JSON."""
        for legal in self.legal_actions():
            if legal is action:
                return legal
        check_action(action)
        typed = str(tuple(action) if isinstance(action, list) else action)
        for spell in (str, _loosely_spelt):
            for legal in self.legal_actions():
                if spell(legal) == spell(typed):
                    return legal
        choices = ", ".join(map(str, self.legal_actions())) or "nothing: the game is over"
        raise IllegalActionError(f"{action!r} is not legal here; choose from {choices}")

    def apply(self, action: Action) -> None:
        self.apply_legal(self._read(action))

    def apply_legal(self, action: Action) -> None:
        """Play an action that is known to be legal, as the rules take it."""
        assert self._mover is not None
        self.history.append(Move(self._mover, str(action)))
        self._arrive(self.game.rules.apply(self.position, action))

    def with_chance_from(self, seed: int) -> Self:
        """Copy the state, and draw the copy's further chance from this seed."""
        twin = self.copy()
        twin._seed = seed
        return twin

    def outcomes(self, action: Action) -> list[tuple[State, float]]:
        """List each state that chance can lead to after a legal action, with its probability."""
        assert self._mover is not None
        history = [*self.history, Move(self._mover, str(action))]
        after = self.game.rules.apply(self.position, action)
        return [
            (PlainState(self.game, position, 0, history), chance)
            for position, chance in settled(self.game.rules, after)
        ]

    def returns(self) -> tuple[float, ...]:
        if self._is_cut_short:
            return (0.0,) * self.game.seats
        return tuple(map(float, self.game.rules.returns(self.position)))


class PlainGame(Game):
    """A game whose rules are an object of plain Python."""

    view_class: ClassVar[type] = PlainView
    decision_columns: ClassVar = {"observation": str}

    @abstractmethod
    def make_rules(self) -> Any:
        """Make the object that has the game's rules."""

    @cached_property
    def rules(self) -> Any:
        return self.make_rules()

    @property
    def seats(self) -> int:
        return int(self.rules.seats)

    @property
    def unit(self) -> Unit:
        name = getattr(self.rules, "unit", "points")
        return Unit(name, f"{name} a game")

    @property
    def zero_sum(self) -> bool:
        return bool(getattr(self.rules, "zero_sum", True))

    @property
    def has_chance(self) -> bool:
        return hasattr(self.rules, "chances") or hasattr(self.rules, "draw")

    @property
    def hides(self) -> bool:
        return hides(self.rules)

    def flat_tree(self) -> FlatTree:
        return self._flat_tree

    @cached_property
    def _flat_tree(self) -> FlatTree:
        return flatten(self.rules)

    def has_at_most(self, states: int) -> bool:
        """Estimate whether the tree can be listed, and has at most so many states."""
        try:
            return estimated_states(self.rules, states) <= states
        except InputError:
            return False

    def decision_states(self) -> list[State]:
        """Give one state of each information set, in the order of the tree's decisions."""
        examples: dict[int, Any] = {}
        vars(self)["_flat_tree"] = flatten(self.rules, views=examples)  # so that the tree is walked only once
        return [PlainState(self, position, 0, [Move(*move) for move in moves]) for position, moves in examples.values()]

    def openings(self) -> Outcomes:
        starts = settled(self.rules, self.rules.start())
        return weighted_states([(PlainState(self, position, 0), chance) for position, chance in starts])

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        return np.array([self.information_set(state.view(state.to_move or 0)) for state in states], np.int64)

    @cached_property
    def _members(self) -> dict[int, list[tuple[Any, float]]]:
        """The states of each information set, with their chances."""
        members: dict[int, list[tuple[Any, float]]] = {}
        flatten(self.rules, members)
        return members

    def describe_decision(self, view: Any) -> dict[str, Any]:
        """Write what the mover saw as JSON, in which a query can pick out the game's own fields."""
        return {"observation": imprint(view.observation).decode()}

    def new_state(self, seed: int, deal: int = 0) -> PlainState:
        return PlainState(self, self.rules.start(), seed << 64 | deal)

    def information_set(self, view: Any) -> int:
        return information_set(view.seat, view.observation, [move.action for move in view.history])

    def note_view(self, view: PlainView, position: Any) -> None:
        """This is told the state behind each view, for a game whose sampler cannot work from the view alone."""

    def check_sampling(self) -> None:
        """Raise InputError if states cannot be sampled, as search needs."""
        try:
            assert not self.hides or self._uses_rules_sampler or self._members
        except InputError as error:
            raise InputError(f"to be searched, {self._what_sampling_needs()}, or a small tree: {error}") from None

    def _what_sampling_needs(self) -> str:
        return f"{self.name} needs a method sample(view, rng)"

    @property
    def _uses_rules_sampler(self) -> bool:
        return self._has_own_sampler

    @property
    def _has_own_sampler(self) -> bool:
        return getattr(self.rules, "sample", None) is not None

    def _sample_by_rules(self, view: Any, rng: np.random.Generator) -> Any:
        return self.rules.sample(view, rng)

    def sample_state(self, view: Any, rng: np.random.Generator) -> PlainState:
        if not self.hides:
            position = view.open_state
        elif self._uses_rules_sampler:
            position = self._sample_by_rules(view, rng)
        else:
            positions, chances = zip(*self._members[self.information_set(view)], strict=True)
            position = random.Random(rng.random()).choices(positions, chances)[0]
        return PlainState(self, position, int(rng.integers(2**62)), view.history)

    def check_turn(self, state: State, rng: np.random.Generator) -> str | None:
        assert isinstance(state, PlainState)
        position = state.position
        legal = state.legal_actions()
        seat = state.to_move
        if len(set(map(str, legal))) < len(legal):
            return "legal actions must differ as text"
        before = imprint(position)
        after = self.rules.apply(position, legal[int(rng.integers(len(legal)))])
        if imprint(position) != before or after is None:
            return "apply must return a new state, and leave the old one as it was"
        if self.rules.to_move(after) == CHANCE and hasattr(self.rules, "chances"):
            chances = [chance for _, chance in self.rules.chances(after)]
            if abs(sum(chances) - 1) > _CHANCE_TOLERANCE or min(chances) < 0:
                return "chances must add up to one"
        assert seat is not None
        view = state.view(seat)
        can_sample = not self.hides or self._has_own_sampler
        if can_sample and view_json(self.sample_state(view, rng).view(seat)) != view_json(view):
            return "a sampled state must look like the view"
        return None
