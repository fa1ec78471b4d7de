"""A game that has been played, here or elsewhere, as a list of decisions and as counts for its players."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

from .betting import amount_in
from .game import Game, State
from .stats.definition import AGGRESSION, WINNINGS, Breakdown, Counts, Participation, Statistic, StatsDefinition

COMMON_COLUMNS: dict[str, Any] = {
    "move": int,
    "agent": str,
    "seat": int,
    "action": str,
    "kind": str,
    "amount": float,
    "return": float,
}
"""Every game's decisions have these. A game adds its own in `Game.decision_columns`."""
AGGRESSIVE_KINDS = ("bet", "raise")
_BETTING_KINDS = ("fold", "check", "call", *AGGRESSIVE_KINDS)

DecisionRow = dict[str, Any]


class Transcript(ABC):
    """A transcript is a finished game, as the decisions table and the players' statistics read it."""

    title = ""
    """A game from a file has the name that it has there."""
    players: Sequence[str]
    """The players' names are by seat."""
    returns: Sequence[float] | None
    """This is None where a record does not say how the game ends."""

    @abstractmethod
    def decisions(self) -> Iterator[DecisionRow]:
        """Give a row for each move, in order."""

    @abstractmethod
    def participations(self) -> Iterator[Participation]:
        """Give each player's counts, for each hand where the game has several."""

    def decision_row(self, move: int, seat: int, action: str) -> DecisionRow:
        """Fill in the columns that every game has. A game's moves are numbered from zero."""
        kind = action.partition(" ")[0]
        return {
            "move": move,
            "agent": self.players[seat],
            "seat": seat,
            "action": action,
            "kind": kind if kind in _BETTING_KINDS else None,
            "amount": _amount_of(action) if kind in AGGRESSIVE_KINDS else None,
            "return": None if self.returns is None else self.returns[seat],
        }


def _amount_of(action: str) -> float | None:
    """A user's game may have a bet without a size, or with words for one."""
    try:
        return amount_in(action) or None
    except ValueError:
        return None


class GameKey(NamedTuple):
    """A key tells a run's games apart. A game from a file has its number there as its deal."""

    table_id: int
    deal: int
    rotation: int

    @property
    def text(self) -> str:
        return f"Table {self.table_id}, deal {self.deal}, rotation {self.rotation}"


class PlacedGame(NamedTuple):
    """This is a transcript with its place among the games of a run or a file."""

    key: GameKey
    transcript: Transcript


@runtime_checkable
class HasStatistics(Protocol):
    """A game that counts more about its players than the winnings, folds and aggression that every game has."""

    stats_definition: ClassVar[StatsDefinition]

    def transcript(self, start: State, moves: Sequence[str], players: Sequence[str]) -> Transcript:
        """Play the moves from the start, and return a transcript that has the game's own counts."""


PLAIN_STATS = StatsDefinition(
    tables={
        "Play": [
            WINNINGS,
            Statistic("folds", "Folds", "How often it folds when it may"),
            AGGRESSION,
        ]
    },
    breakdowns=[Breakdown("seat", [WINNINGS], is_dealt=True)],
)


class PlayedTranscript(Transcript):
    """This is the transcript of a game of any kind, which is played again from its start."""

    def __init__(self, game: Game, start: State, moves: Sequence[str], players: Sequence[str]) -> None:
        self.game = game
        self.players = players
        self.views: list[Any] = []
        """This has the mover's view before each move."""
        self.end = start.copy()
        for move in moves:
            assert self.end.to_move is not None
            self.views.append(self.end.view(self.end.to_move))
            self.end.apply(move)
        self.returns: Sequence[float] = self.end.returns()

    def decisions(self) -> Iterator[DecisionRow]:
        for number, (view, move) in enumerate(zip(self.views, self.end.history, strict=True)):
            yield self.decision_row(number, *move) | self.game.describe_decision(view)

    def participations(self) -> Iterator[Participation]:
        for seat, (player, won) in enumerate(zip(self.players, self.returns, strict=True)):
            counts: Counts = {WINNINGS.key: (won, 1), **self._betting_counts(seat)}
            yield Participation(player, seat, counts, {"seat": str(seat)}, won, size=abs(won))

    def _betting_counts(self, seat: int) -> Counts:
        kinds = []
        chances_to_fold = 0
        for view, move in zip(self.views, self.end.history, strict=True):
            if move.seat == seat:
                kinds.append(move.action.partition(" ")[0])
                chances_to_fold += "fold" in view.legal_actions
        aggressive = sum(kind in AGGRESSIVE_KINDS for kind in kinds)
        counts: Counts = {
            "folds": (kinds.count("fold"), chances_to_fold),
            "aggression": (aggressive, aggressive + kinds.count("call") + kinds.count("fold")),
        }
        return {key: count for key, count in counts.items() if count[1]}


def stats_definition_of(game: Game) -> StatsDefinition:
    """Return the definition of the statistics that are counted in a game."""
    return game.stats_definition if isinstance(game, HasStatistics) else PLAIN_STATS


def transcript_of(game: Game, start: State, moves: Sequence[str], players: Sequence[str]) -> Transcript:
    """Play a game's moves again from its start, and return its transcript."""
    if isinstance(game, HasStatistics):
        return game.transcript(start, moves, players)
    return PlayedTranscript(game, start, moves, players)
