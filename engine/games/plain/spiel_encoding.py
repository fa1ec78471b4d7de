"""OpenSpiel's games as numbers: its own tensors, and its own numbers for actions."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...env.encoding import ACTION_TABLE, HISTORY, Encoding
from ...errors import IllegalActionError, InputError
from ...game import Action, Game, State
from .encoding import needs_mixing, plain_encoding
from .game import PlainGame, PlainState


def _new_observer(game: PlainGame) -> Any:
    """Make OpenSpiel's observer, or None without a tensor. It gives the information state where anything is hidden."""
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

    spiel_game = game.rules.game
    kind = spiel_game.get_type()
    if kind.provides_information_state_tensor and (game.hides or not kind.provides_observation_tensor):
        return make_observation(spiel_game, INFO_STATE_OBS_TYPE)
    return make_observation(spiel_game) if kind.provides_observation_tensor else None


def _legal_numbers(state: PlainState) -> list[int]:
    if state.legal_numbers is None:
        state.legal_numbers = list(state.position.legal_actions())
    return state.legal_numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class SpielEncoding(Encoding):
    """This encoding has OpenSpiel's own tensors, and its own numbers for the actions."""

    _by_thread: threading.local = field(default_factory=threading.local)
    """An observer writes into a buffer of its own, so each thread needs one."""

    def encode(self, state: State, observation: np.ndarray, legal: np.ndarray) -> None:
        assert isinstance(state, PlainState)
        observer = getattr(self._by_thread, "observer", None)
        if observer is None:
            observer = _new_observer(state.game)
            self._by_thread.observer = observer
        observer.set_from(state.position, state.to_move)
        observation[: self.situation_size] = observer.tensor
        legal.put(_legal_numbers(state), True)

    def action_for(self, state: State, number: int) -> Action:
        for action in state.legal_actions():
            if action.number == number:
                return action
        raise IllegalActionError(f"action {number} is not legal here")

    def play(self, state: State, number: int) -> None:
        """The history gets the action's number, which is far quicker to find than its name."""
        assert isinstance(state, PlainState)
        if state.to_move is None or number not in _legal_numbers(state):
            raise IllegalActionError(f"action {number} is not legal here")
        state.apply_legal(number)

    def past_actions(self, state: State) -> list[tuple[int, int]]:
        assert isinstance(state, PlainState)
        moves = [(step.player, step.action) for step in state.position.full_history() if step.player >= 0]
        return [(seat, action) for seat, action in moves if seat == state.to_move or not state.game.hides]

    def state_for(self, game: Game, view: Any) -> State:
        """The tensor shows only what the seat knows, though OpenSpiel makes it from the true state."""
        spiel_game: Any = game
        return PlainState(spiel_game, spiel_game.state_behind(view), 0, view.history)


def spiel_encoding(game: PlainGame) -> Encoding:
    """Make the encoding of an OpenSpiel game. One without a tensor is encoded from its text, as a user's game is."""
    observer = _new_observer(game)
    if observer is None or observer.tensor is None:
        try:
            return plain_encoding(game)
        except InputError:
            raise InputError(
                f"OpenSpiel has no tensor for {game.spec}, and its text is too varied to stand in"
            ) from None
    features = {
        f"own_{name}" if name in (ACTION_TABLE, HISTORY) else name: part.shape for name, part in observer.dict.items()
    }
    first, *others = features.values()
    return SpielEncoding(
        features=features,
        actions=[str(number) for number in range(game.rules.game.num_distinct_actions())],
        board=first if len(first) == 3 and not others else None,
        needs_mixing=needs_mixing(game),
    )
