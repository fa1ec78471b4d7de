"""The files of records that a user names, read as one series of games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..capabilities import ReadsRecords
from ..errors import InputError
from ..files import StreamedFile
from ..game import Game
from ..records import Entry, Replay, Replays, faulty_entry
from ..transcripts import GameKey, PlacedGame
from .registry import READERS, reader_of

MAX_FILES = 100_000


@dataclass(frozen=True)
class RecordFiles:
    """These are files of one game's records, with the game that reads them."""

    name: str
    """This is what messages call the whole."""
    files: Sequence[StreamedFile]
    reader: ReadsRecords

    @classmethod
    def of(cls, name: str, files: Sequence[StreamedFile]) -> "RecordFiles":
        """Group these files, or raise InputError if they are not all of one game."""
        by_reader = {reader_of(file.name): file for file in files}
        if len(by_reader) > 1:
            first, second, *_ = by_reader.values()
            raise InputError(f"{first.name} and {second.name} hold different games; give one kind at a time")
        return cls(name, files, next(iter(by_reader)))

    @classmethod
    def at(cls, paths: Sequence[Path]) -> "RecordFiles":
        """Find the files at these paths. A folder stands for the records in it and below it, in the order of names."""
        found = {file.resolve(): file for path in paths for file in _files_in(path)}
        name = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
        return cls.of(name, [StreamedFile(path, str(path)) for path in found.values()])

    @property
    def game(self) -> Game:
        return self.reader.recorded_game()

    def entries(self) -> Iterator[Entry[Replay]]:
        """Find the records of all the files. Among several, a file that cannot be read counts as one faulty record."""
        if len(self.files) == 1:
            yield from self.reader.entries_in(self.files[0].checked())
            return
        for file in self.files:
            try:
                for entry in self.reader.entries_in(file.checked()):
                    yield Entry(f"{file.name}, {entry.place}", entry.read)
            except InputError as error:
                yield faulty_entry(file.name, str(error))

    def replays(self) -> Replays[Replay]:
        return Replays(self.name, self.entries())


def placed(replays: Replays[Replay]) -> Iterator[PlacedGame]:
    """Give each game of some files the key that its number there makes."""
    for number, replay in replays.numbered():
        yield PlacedGame(GameKey(table_id=0, deal=number, rotation=0), replay)


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        StreamedFile(path, str(path)).checked()  # this says why it cannot be read, before its suffix is judged
    if not path.is_dir():
        return [path]
    files = []
    for file in path.rglob("*"):
        is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if file.suffix.lower() in READERS and not is_hidden and file.is_file():
            files.append(file)
        if len(files) > MAX_FILES:
            raise InputError(f"{path} has more than the limit of {MAX_FILES:,} files of records; give a part of it")
    if not files:
        raise InputError(f"the folder {path} has no game records, which end in {', '.join(READERS)}")
    return sorted(files)
