"""What a game counts about its players."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..game import Unit
from .ratios import Ratio

Counts = dict[Hashable, tuple[float, int]]
"""By statistic, this has an amount and the chances that there were for it. One without a chance is left out."""


class Statistic(NamedTuple):
    """A statistic is one column of a player's figures."""

    key: str
    title: str
    meaning: str
    is_share: bool = True
    """Whether it is a share. If not, it is a mean in the game's unit."""


class Breakdown(NamedTuple):
    """A breakdown is a way to sort a player's hands, such as by position."""

    key: str
    statistics: Sequence[Statistic]
    order: Sequence[str] = ()
    """Labels are listed in this order, and any others after them by name."""
    is_dealt: bool = False
    """If the labels are dealt and not chosen, how often each comes up says nothing about a player."""


class Participation(NamedTuple):
    """A participation is one player's part in one hand or game."""

    player: str
    seat: int
    counts: Counts
    labels: Mapping[str, str]
    """The labels are by the key of their breakdown."""
    won: float | None
    """This is in the record's own money, and is None if the record does not settle it."""
    size: float
    """This is how much was at stake: the pot where there is one, in the statistics' raw unit."""
    cards: str = ""
    first_move: int = 0
    """In a game of several hands, this many moves came before the hand."""


class LeakTest(NamedTuple):
    """This tests for one way in which a player may be giving money away."""

    evidence: float
    """This is by how many standard errors the data are past what is harmless."""
    samples: int
    sentence: str


WINNINGS = Statistic("winnings", "Winnings", "The mean result", is_share=False)
AGGRESSION = Statistic("aggression", "Aggression", "The share of bets and raises among its moves other than checks")


@dataclass(frozen=True)
class StatsDefinition:
    """This defines a game's statistics, and how they are laid out."""

    tables: Mapping[str, Sequence[Statistic]]
    """The tables are by their titles."""
    breakdowns: Sequence[Breakdown]
    noun: str = "game"
    has_pots: bool = False
    unit: Unit | None = None
    """By default, means are in the game's own unit."""
    leak_tests: Callable[[Mapping[Hashable, Ratio]], Sequence[LeakTest]] | None = None
    """This is given one player's ratios, and makes a test of each leak that they could show."""

    @property
    def statistics(self) -> list[Statistic]:
        return [statistic for table in self.tables.values() for statistic in table]
