"""The game interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from pydantic import TypeAdapter

from .drawing import text_picture
from .errors import IllegalActionError, InputError
from .limits import check_value
from .specs import Settings

Action = Any
"""What an agent answers with: an item of `view.legal_actions` or, in a betting game, an amount."""


class Move(NamedTuple):
    """A move is an action that was played, as text that `State.apply` reads back."""

    seat: int
    action: str


class View(Protocol):
    """A view holds all that one seat knows. `str(view)` describes it to a person."""

    @property
    def seat(self) -> int: ...

    @property
    def legal_actions(self) -> Sequence[Action]:
        """The actions that this seat may take, which are none unless it is to move."""


@cache
def view_adapter(kind: type) -> TypeAdapter[Any]:
    """Return what turns views of this class into JSON and back."""
    return TypeAdapter(kind)


def as_plain(value: Any) -> Any:
    """Turn NumPy's arrays and numbers, or a user's own object, into values that JSON can hold."""
    return value.tolist() if hasattr(value, "tolist") else vars(value)


def view_json(view: View) -> bytes:
    """Write a view as the JSON that a bot in another process gets."""
    kind: type = type(view)
    return view_adapter(kind).serializer.to_json(view, fallback=as_plain)


def draft_class(view_class: type) -> Callable[[], Any]:
    """Make a class with the slots of a frozen view, in which they can be assigned.

    Fill in every field of a draft, and then set its `__class__` to the view's. For a view of twenty fields, this takes
    a seventh of the time of the frozen constructor, which calls `object.__setattr__` for each.
    """
    return type(f"{view_class.__name__}Draft", (), {"__slots__": vars(view_class)["__slots__"]})


def check_action(action: Action) -> None:
    """Refuse what no game could read, or even quote in a message."""
    if isinstance(action, str):
        return
    try:
        check_value(action)
    except InputError as error:
        raise IllegalActionError(f"that is no action: {error}") from None


class Unit(NamedTuple):
    """Returns are counted in the `raw` unit. Tables show them times `scale`, in the customary `shown` unit."""

    raw: str
    shown: str
    scale: float = 1.0


class State(ABC):
    """A state is one game in progress."""

    history: list[Move]
    score_name: ClassVar[str] = "score"
    """This is what the returns are called where they differ from the payouts."""

    @property
    @abstractmethod
    def to_move(self) -> int | None:
        """The seat whose turn it is, or None when the game is over."""

    @abstractmethod
    def view(self, seat: int) -> View:
        """Return all that a seat knows now."""

    @abstractmethod
    def apply(self, action: Action) -> None:
        """Play an action, or raise IllegalActionError and change nothing."""

    @abstractmethod
    def returns(self) -> tuple[float, ...]:
        """Return what each seat won, once the game is over."""

    def payouts(self) -> tuple[float, ...]:
        """Tell what really changed hands. A game's returns differ from this only if it scores with less luck."""
        return self.returns()

    def legal_actions(self) -> Sequence[Action]:
        """List the actions that the seat to move may take."""
        assert self.to_move is not None
        return self.view(self.to_move).legal_actions

    def copy(self) -> Self:
        """Make a state that plays on by itself. A subclass also copies whatever else a move changes in place."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), history=list(self.history))
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def default_action(self) -> Action:
        """Return the action that the referee plays for a seat after a fault."""
        legal = self.legal_actions()
        return next((action for action in ("check", "fold") if action in legal), legal[0])


class Game(Settings, ABC):
    """A game is a set of rules. Its fields are the settings that a user writes in a spec."""

    view_class: ClassVar[type]
    """This is the dataclass of its views. Its module must be quick to import, since every bot's process loads it."""
    tutorial: ClassVar[str] = ""
    """This says how to play, in a few lines of Markdown."""
    rules_version: ClassVar[int] = 1
    """Raise this whenever the same seed and moves would give another result."""
    win_lose: ClassVar[bool] = False
    """Whether it has two seats with returns of +1, 0 or -1, so that Elo means something."""
    decision_columns: ClassVar[Mapping[str, Any]] = {}
    """These are the game's own columns of the decisions table, with their Python types."""

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """A game never changes, so it is its own copy."""
        return self

    def __getstate__(self) -> dict[Any, Any]:
        """Leave out what is cached, which another process makes for itself."""
        return super().__getstate__() | {"__dict__": {key: vars(self)[key] for key in type(self).model_fields}}

    @property
    @abstractmethod
    def seats(self) -> int:
        """The number of players."""

    @property
    @abstractmethod
    def unit(self) -> Unit:
        """The unit of the returns."""

    @property
    def zero_sum(self) -> bool:
        """Whether the returns of every game add up to zero."""
        return True

    @property
    def has_chance(self) -> bool:
        """Whether deals differ. Without chance, agents that draw nothing at random repeat their games."""
        return True

    @property
    def identity(self) -> str:
        """The canonical spec and the version of the rules. Results of different identities are never pooled."""
        return f"{self.spec}#v{self.rules_version}"

    @property
    def typical_moves(self) -> float:
        """A rough count of the moves in a game. Only the size of chunks depends on it."""
        return 10.0 * self.seats

    @property
    def deal_cost(self) -> float:
        """A rough count of the seconds that a deal takes, for a game in which dealing is slow."""
        return 0.0

    @abstractmethod
    def new_state(self, seed: int, deal: int = 0) -> State:
        """Return the start of a game. All of its chance depends on the seed and the deal's number alone."""

    def draw(self, view: Any, names: Sequence[str]) -> str:
        """Draw a view as SVG, with the players' names by seat. By default the picture is the view's text."""
        return text_picture(str(view))

    def describe_decision(self, view: Any) -> dict[str, Any]:
        """Fill in `decision_columns` from the mover's view. By default each is the view's attribute of that name."""
        return {name: getattr(view, name) for name in self.decision_columns}

    def random_action(self, view: View, rng: np.random.Generator) -> Action:
        """Pick an action as the agent `random` does."""
        return view.legal_actions[int(rng.integers(len(view.legal_actions)))]

    def random_probabilities(self, view: View) -> dict[Action, float]:
        """State the chance that `random_action` picks each legal action. A bare bet stands for all of its sizes."""
        return dict.fromkeys(view.legal_actions, 1 / len(view.legal_actions))

    def pair_details(self, mean: float, games: int) -> dict[str, float]:
        """Return the game's own figures for one side of a head-to-head, if it has any."""
        return {}

    def check_turn(self, state: State, rng: np.random.Generator) -> str | None:
        """Name a rule of the contract that is broken at this turn, among those that only this kind of game has."""
        return None
