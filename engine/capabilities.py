"""Optional things that a game or an agent can do. An algorithm asks with `isinstance`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from .bet_sizes import BetSizes
from .compiled.discrete import Discrete
from .compiled.jit import Record
from .files import Lines
from .game import Action, Game, State
from .records import Entry, Replay
from .trees.flat_tree import FlatTree
from .trees.public_tree import PublicTree


@runtime_checkable
class SamplesStates(Protocol):
    """A game that is not compiled, but can be searched."""

    def check_sampling(self) -> None:
        """Raise InputError if this game's states cannot be sampled after all."""

    def sample_state(self, view: Any, rng: np.random.Generator) -> State:
        """Return a state that looks like `view` from its seat, with what is hidden drawn afresh."""


@runtime_checkable
class HasDiscreteMoves(Protocol):
    """A compiled game that can be searched."""

    discrete: ClassVar[Discrete]


@runtime_checkable
class HasPublicTree(Protocol):
    """A two-player betting game that can be solved, if need be on a grid."""

    @property
    def public_tree(self) -> PublicTree: ...


@runtime_checkable
class IsPublicTree(HasPublicTree, Protocol):
    """A game that is exactly its public tree, and no grid of it, so that a best response on the tree is exact."""

    def view_at(self, node: int, seat: int, hand: int, *, cards: Sequence[int] = ()) -> Any:
        """Give what a seat with this hand sees at this node, once these cards are turned beyond the given board."""


def spot_tree(game: Game) -> PublicTree | None:
    """Return the betting tree of a post-flop spot, or None for any other game."""
    return game.public_tree if isinstance(game, IsPublicTree) and game.public_tree.board else None


@runtime_checkable
class HasFlatTree(Protocol):
    """A game whose rules are plain Python. If it is small, its whole tree can be listed."""

    def flat_tree(self) -> FlatTree:
        """Return the whole tree, or raise InputError if it is too large to list."""

    def has_at_most(self, states: int) -> bool:
        """Estimate whether the tree can be listed, and has at most so many states."""

    def decision_states(self) -> Sequence[State]:
        """Give one state of each information set, in the order of the tree's decisions."""

    def information_set(self, view: Any) -> int:
        """Return the key of the view's information set, as the tree's `keys` have it."""


@runtime_checkable
class HasTrainingTables(Protocol):
    """A game with variants that suit evolution better than it does itself."""

    def training_tables(self) -> Sequence[tuple[Game, float]]:
        """List the variants of the game to learn on, with shares that add up to one."""

    def knockout(self) -> Game:
        """Return the variant in which one game decides a table's winner."""


def has_perfect_information(game: Game) -> bool:
    """Tell whether a game hides nothing, which it says with the attribute `hides = False`."""
    return not getattr(game, "hides", True)


class Lesson(NamedTuple):
    """A lesson is one move of a recorded game, with the state before it, for a learner to imitate."""

    before: Record
    move: float
    is_known: bool
    """Whether the record has all that the mover saw."""


@runtime_checkable
class ReadsLessons(Protocol):
    """A game whose records can teach by imitation."""

    def lessons(self, file: Lines) -> Iterator[Sequence[Lesson]]:
        """Yield the lessons of each game in a file."""


@dataclass(frozen=True)
class OutcomeTest:
    """These are positions whose outcomes under perfect play are known, against which an agent is tested."""

    starts: np.ndarray
    """The states' records have the shape [position, starting seat]."""
    truths: Sequence[str]
    """This is the name of each position's true outcome."""
    name: Callable[[bool, bool], str]
    """This names an outcome, given whether each seat wins when it starts."""


@runtime_checkable
class HasOutcomes(Protocol):
    """A game whose positions can be solved exactly, to test an agent's judgement."""

    def outcome_test(self, positions: int) -> OutcomeTest | None:
        """Return a test of so many positions, which are always the same, or None if they are too large to solve."""


@runtime_checkable
class HasSizes(Protocol):
    """A game that can deal smaller positions, whose states and encodings work as its own do."""

    @property
    def size(self) -> int:
        """The number of nodes that a position has when it is dealt."""

    def smaller(self, size: int) -> Game:
        """Give the same game with positions of this size, or of its least if that is larger."""


@runtime_checkable
class ShowsOutcomes(Protocol):
    """A game whose outcome test can be looked into, one position at a time."""

    outcome_key: ClassVar[str]
    """This sentence says what the names of the outcomes mean."""

    def test_starts(self, index: int) -> dict[str, State]:
        """Give a position of the test with each side to start, by the side's name and in the order of the seats."""

    def winner(self, state: State) -> int:
        """Find the seat that wins from here when both play perfectly."""


@runtime_checkable
class CarriesStacks(Protocol):
    """A game that can be played as a cash game, in which stacks carry over."""

    def next_cash_game(self, ended: State | None) -> tuple[Game, dict[int, int]]:
        """Make the game after `ended`, with everyone one seat lower. Give also the chips of each seat's rebuy."""


@runtime_checkable
class SizesBets(Protocol):
    """A betting game, in which a person can size a bet as a share of the pot."""

    def bet_sizes(self, view: Any) -> BetSizes | None:
        """Describe the bets or raises that the view allows, if it allows any."""


@runtime_checkable
class ExplainsEnding(Protocol):
    """A game that can say why it ended as it did."""

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        """Say in a few sentences how a finished game's returns came about. They reveal no hidden card."""


@runtime_checkable
class DoubtsSettings(Protocol):
    """A game that can warn of doubtful settings."""

    def doubts(self) -> list[str]:
        """Give a warning for each setting that is allowed, but is surely not what was meant."""


class EndedHand(NamedTuple):
    """How one hand of a longer game ended, for one seat."""

    number: int
    view: Any
    won: float
    explanation: Sequence[str]


@runtime_checkable
class PlaysHands(Protocol):
    """A game of several hands, whose state goes straight on from one to the next."""

    def earlier_hands(self, state: State, seat: int, names: Sequence[str], start: int) -> list[EndedHand]:
        """List the hands before the state's latest that the seat was dealt into, without the first `start` of them."""


@runtime_checkable
class StatesProbabilities(Protocol):
    """A player that can state its strategy, which exact exploitability and AIVAT need."""

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        """Return the chance that the player takes each legal action."""


@runtime_checkable
class ValuesMoves(Protocol):
    """An agent that knows what each move is worth."""

    def move_values(self, game: Game, state: State, rng: np.random.Generator) -> dict[str, list[float]]:
        """Give the mover's return after each move that it can judge: one exact value, or one from each search."""


@runtime_checkable
class ReadsRecords(Protocol):
    """A game whose recorded games can be read from files with these suffixes."""

    record_suffixes: ClassVar[tuple[str, ...]]

    @classmethod
    def recorded_game(cls) -> Game:
        """Give the variant that its records count as."""

    @classmethod
    def entries_in(cls, file: Lines) -> Iterator[Entry[Replay]]:
        """Find the records of a file, in order, without reading them or holding the file in memory."""


@runtime_checkable
class WritesRecords(Protocol):
    """A game that can write its finished games to a file with this suffix."""

    written_suffix: ClassVar[str]

    def write_records(self, games: Sequence[tuple[State, Sequence[str]]]) -> str:
        """Return the text of a file of finished games, each of which comes with its players' names by seat."""
