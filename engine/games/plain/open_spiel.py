"""OpenSpiel's turn-based games."""

from typing import Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from ...errors import InputError, needs_extra, unknown
from ...specs import format_spec
from .flat_tree import CHANCE
from .game import PlainGame


def import_pyspiel() -> Any:
    with needs_extra("openspiel", "OpenSpiel"):
        import pyspiel
    return pyspiel


class NamedAction(str):
    """An action as OpenSpiel names it, which knows its number."""

    number: int


class OpenSpielRules:
    def __init__(self, text: str) -> None:
        self._pyspiel = pyspiel = import_pyspiel()
        if (name := text.partition("(")[0].strip()) not in pyspiel.registered_names():
            raise unknown("OpenSpiel game", name, pyspiel.registered_names())
        try:
            self.game = pyspiel.load_game(text)
        except pyspiel.SpielError as error:
            raise InputError(str(error)) from None
        kind, self.seats = self.game.get_type(), self.game.num_players()
        if (
            kind.dynamics != kind.Dynamics.SEQUENTIAL
            or kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC
            or self.seats < 2
        ):
            raise InputError(f"{name} is not a game of turns for two or more players with listed chances")
        self.hides, self._recalls = (
            kind.information != kind.Information.PERFECT_INFORMATION,
            kind.provides_information_state_string,
        )
        if self.hides and not (self._recalls or kind.provides_observation_string):
            raise InputError(f"{name} does not say what a player sees")
        self.zero_sum = kind.utility == kind.Utility.ZERO_SUM

    def start(self) -> Any:
        return self.game.new_initial_state()

    def to_move(self, state: Any) -> int | str | None:
        return None if state.is_terminal() else CHANCE if state.is_chance_node() else state.current_player()

    def chances(self, state: Any) -> Any:
        return state.chance_outcomes()

    def legal_actions(self, state: Any) -> list[NamedAction]:
        numbers = state.legal_actions()
        names = [state.action_to_string(number) for number in numbers]
        actions = [NamedAction(name) for name in (names if len(set(names)) == len(names) else numbers)]
        for action, number in zip(actions, numbers, strict=True):
            action.number = number
        return actions

    def apply(self, state: Any, action: NamedAction | int) -> Any:
        return state.child(getattr(action, "number", action))

    def returns(self, state: Any) -> Any:
        return state.returns()

    def observe(self, state: Any, seat: int) -> str:
        if self.hides:
            return str(state.information_state_string(seat) if self._recalls else state.observation_string(seat))
        return f"{state}\nMoves: {state.history_str()}"

    @property
    def sample(self) -> Any:
        """None where OpenSpiel cannot."""
        return self._sample if self.game.get_type().short_name in _RESAMPLED else None

    def _sample(self, view: Any, rng: np.random.Generator) -> Any:
        return view.hidden.resample_from_infostate(view.seat, rng.random)


_RESAMPLED = ("bargaining", "hearts", "kuhn_poker", "leduc_poker", "universal_poker")


class OpenSpiel(PlainGame):
    """Any of OpenSpiel's turn-based games. It needs the openspiel extra."""

    name: ClassVar[str] = "openspiel"
    model_config = ConfigDict(serialize_by_alias=True)

    title: str = Field("tic_tac_toe", alias="name", description="As OpenSpiel writes it, such as 'hex(board_size=5)'")

    @model_validator(mode="after")
    def _loads(self) -> "OpenSpiel":
        assert self.rules
        return self

    def make_rules(self) -> OpenSpielRules:
        return OpenSpielRules(self.title)

    @property
    def has_chance(self) -> bool:
        kind = self.rules.game.get_type()
        return bool(kind.chance_mode != kind.ChanceMode.DETERMINISTIC)

    @property
    def spec(self) -> str:
        return format_spec(self.name, {"name": self.title})
