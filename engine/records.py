"""Recorded games, and reading a file of them one at a time."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from .errors import InputError
from .transcripts import Transcript

_MOST_REASONS = 50
_MOST_PLACES = 10
_OTHER_REASONS = "other reasons"
_PARTICULARS = re.compile(r"'[^']*'|\S*\d\S*")
"""Two reasons count as one if they differ only in their quotations, numbers and cards."""


class Replay(Transcript):
    """A replay is one game from a file, played again by our rules."""

    details: dict[str, Any]
    """These are the game's own keys in the JSON of `sparring replay`."""

    @property
    @abstractmethod
    def lines(self) -> Sequence[str]:
        """The story of the game, with a line for each thing that happened."""

    @abstractmethod
    def scenes(self) -> Sequence[tuple[str, str]]:
        """List what happened at each step, with a picture of the table after it."""


_Game = TypeVar("_Game", bound=Replay, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[_Game]):
    """One record of a file, which has been found but not read."""

    place: str
    """This says where the record is, as in `hand 12`."""
    read: Callable[[], _Game]
    """This reads the record, or raises InputError if it is faulty or of another game."""


def faulty_entry(place: str, reason: str) -> Entry[Any]:
    """Make the entry for something that is already known to be unreadable."""

    def refuse() -> NoReturn:
        raise InputError(reason)

    return Entry(place, refuse)


@dataclass
class Unread:
    """The records of a file that were passed over for one kind of reason."""

    reason: str
    """This is the reason for the first of them."""
    count: int
    places: list[str]
    """This has the places of the first few of them."""

    def sentence(self) -> str:
        first, *others = self.places
        sentence = f"Passed over {self.count:,} of the records: {first}: {self.reason}."
        if not others:
            return sentence
        unnamed = self.count - len(self.places)
        more = f" and {unnamed:,} more" if unnamed else ""
        return f"{sentence} Also {', '.join(others)}{more}."


class Replays(Generic[_Game]):
    """The games of a file, to be gone through once. A record that cannot be read is counted, and the rest go on."""

    def __init__(self, name: str, entries: Iterable[Entry[_Game]]) -> None:
        self.name = name
        self._entries = entries
        self._unread: dict[str, Unread] = {}

    @property
    def unread(self) -> list[Unread]:
        """List what has been passed over so far."""
        return list(self._unread.values())

    @property
    def skipped(self) -> int:
        return sum(unread.count for unread in self.unread)

    def __iter__(self) -> Iterator[_Game]:
        return (game for _, game in self.numbered())

    def numbered(self) -> Iterator[tuple[int, _Game]]:
        """Give each game with its number among all the records, from one. A file without any game is an error."""
        number = 0
        for number, entry in enumerate(self._entries, start=1):
            try:
                game = entry.read()
            except InputError as error:
                self._pass_over(entry.place, str(error))
            else:
                yield number, game
        if not number:
            raise InputError(f"{self.name} has no game")
        if self.skipped == number:
            first = self.unread[0]
            others = f". Nor can any other of its {number:,} records be read" if number > 1 else ""
            raise InputError(f"{self.name}, {first.places[0]}: {first.reason}{others}")

    def _pass_over(self, place: str, reason: str) -> None:
        kind = _PARTICULARS.sub("", reason)
        if kind not in self._unread and len(self._unread) >= _MOST_REASONS:
            kind = _OTHER_REASONS
            reason += " (the others have reasons of their own)"
        unread = self._unread.setdefault(kind, Unread(reason, count=0, places=[]))
        unread.count += 1
        if len(unread.places) < _MOST_PLACES:
            unread.places.append(place)
