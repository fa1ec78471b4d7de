"""OpenSpiel's turn-based games."""

import weakref
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from ...env.encoding import Encoding
from ...errors import CannotPlayError, InputError, needs_extra, unknown
from ...specs import format_spec
from ...trees.flat_tree import CHANCE, information_set
from .game import PlainGame
from .spiel_encoding import spiel_encoding
from .spiel_trials import looks_alike, run_trial, seen_by
from .view import PlainView

_SMALL_STATES = 200_000
"""A tree of this size is listed within seconds, and is then sampled exactly."""
_SAMPLE_TRIES = 20

_states_behind: dict[int, Any] = {}
"""OpenSpiel samples from a state, not from a view. That state is kept here by its view's id, out of players' hands."""


def import_pyspiel() -> Any:
    with needs_extra("openspiel", "OpenSpiel"):
        import pyspiel
    return pyspiel


class NamedAction(str):
    """This is an action as OpenSpiel names it, which also knows its number."""

    number: int


class OpenSpielRules:
    """This gives one of OpenSpiel's games the methods of plain rules."""

    def __init__(self, text: str) -> None:
        pyspiel = import_pyspiel()
        name = text.partition("(")[0].strip()
        if name not in pyspiel.registered_names():
            raise unknown("OpenSpiel game", name, pyspiel.registered_names())
        if problem := run_trial(text, "load"):
            raise InputError(f"OpenSpiel cannot play {text}: {problem}")
        self.game = pyspiel.load_game(text)
        kind = self.game.get_type()
        self.seats = self.game.num_players()
        has_turns = kind.dynamics == kind.Dynamics.SEQUENTIAL
        lists_chances = kind.chance_mode != kind.ChanceMode.SAMPLED_STOCHASTIC
        if not has_turns or not lists_chances or self.seats < 2:
            raise InputError(f"{name} is not a game of turns for two or more players with listed chances")
        self.hides = kind.information != kind.Information.PERFECT_INFORMATION
        if self.hides and not (kind.provides_information_state_string or kind.provides_observation_string):
            raise InputError(f"{name} does not say what a player sees")
        self.zero_sum = kind.utility == kind.Utility.ZERO_SUM

    def start(self) -> Any:
        return self.game.new_initial_state()

    def to_move(self, state: Any) -> int | str | None:
        if state.is_terminal():
            return None
        return CHANCE if state.is_chance_node() else int(state.current_player())

    def chances(self, state: Any) -> Any:
        return state.chance_outcomes()

    def legal_actions(self, state: Any) -> list[NamedAction]:
        numbers = state.legal_actions()
        names = [state.action_to_string(number) for number in numbers]
        are_names_distinct = len(set(names)) == len(names)
        actions = [NamedAction(name) for name in (names if are_names_distinct else numbers)]
        for action, number in zip(actions, numbers, strict=True):
            action.number = number
        return actions

    def apply(self, state: Any, action: NamedAction | int) -> Any:
        return state.child(getattr(action, "number", action))

    def returns(self, state: Any) -> Any:
        return state.returns()

    def observe(self, state: Any, seat: int) -> str:
        if self.hides:
            return seen_by(state, seat)
        return f"{state}\nMoves: {state.history_str()}"


class OpenSpiel(PlainGame):
    """Any of OpenSpiel's turn-based games. It needs the openspiel extra."""

    name: ClassVar[str] = "openspiel"
    model_config = ConfigDict(serialize_by_alias=True)

    title: str = Field(
        "tic_tac_toe", alias="name", description="The game as OpenSpiel writes it, such as 'hex(board_size=5)'"
    )

    @model_validator(mode="after")
    def _loads(self) -> "OpenSpiel":
        assert self.rules
        return self

    def make_rules(self) -> OpenSpielRules:
        return OpenSpielRules(self.title)

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        return (spiel_encoding(self),)

    @property
    def has_chance(self) -> bool:
        kind = self.rules.game.get_type()
        return bool(kind.chance_mode != kind.ChanceMode.DETERMINISTIC)

    @property
    def spec(self) -> str:
        return format_spec(self.name, {"name": self.title})

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        """A simulator's states have numbers for their moves, so these keys are made of numbers too."""
        keys = []
        for state in states:
            seat = state.to_move or 0
            own_moves = [str(step.action) for step in state.position.full_history() if step.player == seat]
            keys.append(information_set(seat, state.observation(seat), own_moves))
        return np.array(keys, np.int64)

    def note_view(self, view: PlainView, position: Any) -> None:
        if self.hides:
            _states_behind[id(view)] = position
            weakref.finalize(view, _states_behind.pop, id(view))

    def state_behind(self, view: PlainView) -> Any:
        """Find the true state, for OpenSpiel's own code that takes nothing else."""
        state = _states_behind.get(id(view)) if self.hides else view.open_state
        if state is None:
            raise InputError(f"in {self.title} this agent needs a state's own view, not a copy of one")
        return state

    @property
    def sampler_problem(self) -> str | None:
        """What a trial finds wrong with OpenSpiel's sampler for this game, or None if it passes."""
        return run_trial(self.title, "sampler")

    def _what_sampling_needs(self) -> str:
        return f"{self.title} needs a sampler that works (OpenSpiel's does not: {self.sampler_problem})"

    @cached_property
    def _uses_rules_sampler(self) -> bool:
        """Whether OpenSpiel's sampler is used. Sparring's own is exact, so a small game uses that."""
        if self.has_at_most(_SMALL_STATES):
            with suppress(InputError):  # its players forget, so its information sets cannot be listed
                return not self._members
        return self.sampler_problem is None

    def _sample_by_rules(self, view: Any, rng: np.random.Generator) -> Any:
        """A sampler that passed its trial may still fail in a rare position, so each sample is checked too."""
        state = self.state_behind(view)
        for _ in range(_SAMPLE_TRIES):
            with suppress(import_pyspiel().SpielError):
                sample = state.resample_from_infostate(view.seat, rng.random)
                if looks_alike(sample, state, view.seat):
                    return sample
        raise CannotPlayError(
            f"OpenSpiel's sampler failed in a position of {self.title}; enter agents that do not search"
        )
