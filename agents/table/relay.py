"""A local agent that plays at a table elsewhere, from the views that it is sent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NoReturn

import numpy as np
from pydantic import ValidationError

from ...engine.agent import Agent
from ...engine.compiled.rules import CompiledGame
from ...engine.errors import CannotPlayError, InputError
from ...engine.game import Game, State, Unit, View, view_adapter
from ...engine.games.plain.game import PlainGame
from ...engine.games.plain.view import PlainView
from ...engine.games.registry import GAMES
from ...engine.referee import GuardedSeat, Limits, PlayerError, PlayerSeat, SitsApart
from ...engine.specs import parse_spec
from .messages import Greeting, Message


class UnknownGame(Game):
    """A plain game whose rules are only at the table. A bot needs no more than the class of its views."""

    name: ClassVar[str] = "a game whose rules are not here (give them with --game)"
    view_class = PlainView

    title: str

    @property
    def spec(self) -> str:
        return self.title

    @property
    def seats(self) -> int:
        self._refuse()

    @property
    def unit(self) -> Unit:
        self._refuse()

    def new_state(self, seed: int, deal: int = 0) -> State:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise CannotPlayError(f"this agent needs the rules of {self.title}: give your own copy with --game")


def game_named(greeting: Greeting) -> Game:
    """Make the game that a table names, if it is a compiled one. Any other would load code, or might open a file."""
    kind = GAMES.get(greeting.game.partition("(")[0])
    if not kind or not issubclass(kind, CompiledGame):
        return UnknownGame(title=greeting.game)
    return same_as_at_the_table(kind.from_arguments(parse_spec(greeting.game)[1]), greeting)


def same_as_at_the_table(game: Game, greeting: Greeting) -> Game:
    """Return a game, or raise InputError if the table plays another game or another version of its rules."""
    if game.identity != greeting.identity:
        raise InputError(f"the table plays {greeting.identity}, but the game here is {game.identity}")
    return game


def warm_up(game: Game, agents: Iterable[Agent]) -> None:
    """Compile the rules and these agents before any clock runs."""
    if not isinstance(game, CompiledGame):
        return
    state = game.new_state(0)
    for agent in agents:
        if agent.new_policy(game) and state.to_move is not None:
            agent.new_player(game).act(state.view(state.to_move), np.random.default_rng(0))
    while state.to_move is not None:
        state.apply(state.default_action())
    state.returns()


class Relay:
    """Answers a table's questions for an agent. A compiled one plays on states that it samples from its view."""

    def __init__(self, game: Game, agent: Agent, seed: int, limits: Limits) -> None:
        warm_up(game, [agent])
        self._game = game
        if isinstance(agent, SitsApart):
            seat = agent.new_seat(game, seed, limits)
        else:
            seat = PlayerSeat(partial(agent.new_player, game), seed)
        assert isinstance(seat, GuardedSeat)
        self.seat = seat

    def reply_to(self, question: Message) -> dict[str, Any]:
        """Answer a view or an ending, or raise PlayerError."""
        view = self._read(question.view)
        self.seat.begin(0, 0, view.seat)
        if question.returns is None:
            return {"action": self.seat.act(view)}
        if self.seat.observes:
            self.seat.observe(view, question.returns)
        return {}

    def _read(self, fields: dict[str, Any] | None) -> View:
        """Make a view from the table's JSON. In a plain game that hides nothing, it gets the state for a search."""
        try:
            view: View = view_adapter(self._game.view_class).validate_python(fields)
        except ValidationError:
            raise PlayerError("crash", f"the table sent what is no view of {self._game.spec}", "") from None
        game = self._game
        if not isinstance(game, PlainGame) or game.hides:
            return view
        assert isinstance(view, PlainView)
        if game.has_chance:
            return replace(view, open_state=view.observation)
        state = game.new_state(0)  # search needs the rules' own state, which JSON does not carry
        for move in view.history:
            state.apply(move.action)
        return state.view(view.seat)
