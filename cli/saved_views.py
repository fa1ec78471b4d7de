"""A view in a file, and putting it to a bot again. It takes no seed, so a student can repeat a fault at home.

The file has the view's JSON, or a line of the protocol for programs: `{"view": ..., "returns": ...}`.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from ..engine.agent import Agent
from ..engine.betting import amount_text, read_bet
from ..engine.errors import IllegalActionError, InputError, located
from ..engine.files import read_text
from ..engine.game import Action, Game, State, View, check_action, view_adapter
from ..engine.limits import check_value
from ..engine.referee import Fault, Limits, PlayerError, Seat, SitsApart, private_seed

_NO_ACTION = object()
"""The referee plays this after a fault, since there is no game to go on with."""


class SavedView(NamedTuple):
    """What a view's file holds."""

    view: View
    returns: tuple[float, ...] | None
    """These are given for a game that has ended, whose view goes to `observe` instead of `act`."""


class Answer(NamedTuple):
    """What a bot did with a view."""

    action: Action | None
    fault: Fault | None
    seconds: float
    printed: str


def view_file_text(view: str, returns: Sequence[float] | None) -> str:
    """Write a fault's view as `read_view_file` takes it. A fault in `observe` has the game's returns too."""
    if returns is None:
        return view
    return f'{{"view":{view},"returns":{json.dumps(list(returns))}}}'


def read_view_file(game: Game, path: Path) -> SavedView:
    """Read a view of this game, or raise InputError with what is wrong in the file."""
    text = read_text(path)
    with located(str(path)):
        try:
            document = from_json(text)
        except ValueError as error:
            raise InputError(f"it is not JSON ({error}); save the whole view, from its {{ to its }}") from None
        check_value(document)
        if not isinstance(document, dict):
            raise InputError("a view is one JSON object, from a { to its }")
        view = _view_from(game, document.get("view", document))
        if view.legal_actions:
            return SavedView(view, None)
        return SavedView(view, _returns_from(game, document.get("returns")))


def _view_from(game: Game, fields: Any) -> View:
    try:
        view: View = view_adapter(game.view_class).validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "view"
        raise InputError(f"it is no view of {game.name} ({place}: {first['msg']})") from None
    if not 0 <= view.seat < game.seats:
        raise InputError(f"it is a view from seat {view.seat}, but {game.spec} has only {game.seats} seats")
    try:
        str(view)
    except (ArithmeticError, LookupError, ValueError) as error:
        raise InputError(f"its fields do not fit together ({error}); save the view again") from None
    return view


def _returns_from(game: Game, returns: Any) -> tuple[float, ...]:
    try:
        numbers: tuple[float, ...] = TypeAdapter(tuple[float, ...]).validate_python(returns)
    except ValidationError:
        numbers = ()
    if len(numbers) != game.seats:
        example = json.dumps([0] * game.seats)
        raise InputError(
            "it has no legal action, so it is for observe, which also needs a return for each seat."
            f' Write it as {{"view": {{...}}, "returns": {example}}}'
        )
    return numbers


def check_answer(view: Any, action: Action) -> None:
    """Raise IllegalActionError if the view shows that this answer is illegal."""
    check_action(action)
    if hasattr(view, "min_bet"):
        _check_bet(view, action)
        return
    if _spelling(action) not in map(_spelling, view.legal_actions):
        raise IllegalActionError(f"{action!r} is not legal here; choose from {', '.join(map(str, view.legal_actions))}")


def _spelling(action: Action) -> str:
    """Write an action so that it can be compared. Case and spaces do not matter, and JSON makes a list of a tuple."""
    text = str(tuple(action) if isinstance(action, list) else action)
    return "".join(text.lower().split())


def _check_bet(view: Any, action: Action) -> None:
    amount = read_bet(action, view)
    if amount < 0:  # the code of a fold, a check or a call
        return
    sizes = [legal.partition(" ")[2] for legal in view.legal_actions if " " in legal]
    if sizes and amount_text(amount) not in sizes:
        raise IllegalActionError(f"{action!r} is not a size on offer; choose from {', '.join(view.legal_actions)}")
    if isinstance(view.min_bet, int) and amount != int(amount):
        raise IllegalActionError(f"a bet is a whole number of chips, not {amount_text(amount)}")


class _OneTurn(State):
    """A stand-in for a game of which only one view is known. It keeps the answer that it is given."""

    def __init__(self, saved: SavedView) -> None:
        self.history = []
        self.answer: Action | None = None
        self._saved = saved

    @property
    def to_move(self) -> int | None:
        return self._saved.view.seat if self._saved.returns is None else None

    def view(self, seat: int) -> View:
        return self._saved.view

    def apply(self, action: Action) -> None:
        if action is not _NO_ACTION:
            self.answer = action
            check_answer(self._saved.view, action)

    def default_action(self) -> Action:
        return _NO_ACTION

    def returns(self) -> tuple[float, ...]:
        return self._saved.returns or ()


def put_view(game: Game, agent: Agent, saved: SavedView, seed: int, limits: Limits) -> Answer:
    """Put the view to a new instance of the agent, in the seat that it would have in a match."""
    if not isinstance(agent, SitsApart):
        raise InputError("--view is for a bot of your own, in a file or a folder")
    turn = _OneTurn(saved)
    with agent.new_seat(game, private_seed(seed), limits) as seat:
        seat.begin(seed, 0, saved.view.seat)
        fault = seat.move(turn) if saved.returns is None else _observe(seat, turn)
    return Answer(turn.answer, fault, seat.seconds, seat.printed)


def _observe(seat: Seat, ending: State) -> Fault | None:
    """Show a seat how a game ended. A player that has not moved yet would not be told, so it is started first."""
    try:
        seat.start()
    except PlayerError as error:
        _, message, traceback = error.args
        raise InputError(f"the bot did not start: {message}\n{traceback}".rstrip()) from None
    return seat.end(ending)
