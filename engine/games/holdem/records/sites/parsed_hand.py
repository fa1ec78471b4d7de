"""What a site's text says about one hand, in terms that all sites share."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum, auto
from typing import NamedTuple

from .....errors import InputError

ZERO = Decimal(0)
UNKNOWN_STACK = Decimal("inf")
UNKNOWN_SEAT = -1
OTHER_GAME = "only no-limit hold'em can be replayed"
_MOST_SEATS = 20
"""A text also lists those who sit out, so it may have more seats than a hand can have players."""


class Kind(IntEnum):
    """These are the things that a text can say."""

    SEAT = auto()
    JOINED = auto()
    """The player sits down after the seats were listed, so neither the seat nor the stack is told."""
    BUTTON = auto()
    STAKES = auto()
    """The amount is the table's big blind."""
    SMALL_STAKES = auto()
    """The amount is the table's small blind."""
    NO_SMALL_BLIND = auto()
    CAP = auto()
    """The amount is the most that a player can put into one hand."""

    ANTE = auto()
    SMALL_BLIND = auto()
    BIG_BLIND = auto()
    """After the first, it is a post out of turn, and what goes beyond a big blind is dead."""
    STRADDLE = auto()
    DEAD_BLIND = auto()

    FOLD = auto()
    CALL = auto()
    """A check is a call of nothing."""
    RAISE_TO = auto()
    """The amount is the player's total on this street."""
    ADD = auto()
    """The amount comes on top of the player's bet. It may be a bet, a raise, or an all-in that only calls."""
    ALL_IN = auto()
    """The player has just put in the last chip."""
    CAPPED = auto()
    """The player has just reached the cap."""

    DEALT = auto()
    BOARD = auto()
    SHOWN = auto()
    MUCKED = auto()
    """The cards are empty if the line does not tell them."""

    RETURNED = auto()
    COLLECTED = auto()
    WON = auto()
    """The summary repeats that the player collected this amount."""
    CASHED_OUT = auto()
    UNAWARDED = auto()
    """The amount is all that the cards won for a player who had cashed out."""
    POT = auto()
    RAKE = auto()
    RESULT = auto()

    CANCELLED = auto()
    UNCLEAR = auto()
    """The line moves chips, but it is not known whose or how."""


POSTS = frozenset({Kind.ANTE, Kind.SMALL_BLIND, Kind.BIG_BLIND, Kind.STRADDLE, Kind.DEAD_BLIND})
MOVES = frozenset({Kind.FOLD, Kind.CALL, Kind.RAISE_TO, Kind.ADD})


class Event(NamedTuple):
    """An event is one thing that a line of the text says."""

    kind: Kind
    player: str = ""
    amount: Decimal = ZERO
    cards: str = ""


@dataclass
class ParsedHand:
    """This has a hand's table and its events in order, as a site's text states them."""

    name: str
    counts_uncalled: bool | None
    """This means what it does in `Payout`."""
    seats: dict[str, int] = field(default_factory=dict)
    """The seats include those of players who were not dealt in."""
    stacks: dict[str, Decimal] = field(default_factory=dict)
    button: int | None = None
    events: list[Event] = field(default_factory=list)

    def add_seat(self, player: str, seat: int, stack: Decimal) -> None:
        if len(self.seats) == _MOST_SEATS:
            raise InputError(f"a table can have at most {_MOST_SEATS} seats")
        self.seats[player] = seat
        self.stacks[player] = stack

    def of(self, kind: Kind) -> list[Event]:
        """List the events of one kind."""
        return [event for event in self.events if event.kind is kind]

    def total(self, kind: Kind) -> Decimal | None:
        """Add up the amounts of one kind, or give None if the text states none."""
        events = self.of(kind)
        return sum((event.amount for event in events), ZERO) if events else None

    def amounts(self, kind: Kind) -> dict[str, Decimal]:
        """Add up the amounts of one kind for each player who has any."""
        amounts: dict[str, Decimal] = {}
        for event in self.of(kind):
            amounts[event.player] = amounts.get(event.player, ZERO) + event.amount
        return amounts

    def cards(self, kind: Kind) -> dict[str, str]:
        """Return the cards of each player who has an event of this kind."""
        return {event.player: event.cards for event in self.of(kind)}
