"""The user's files that a job reads, and the workspace's copies from which a resumed run reads them again."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import PrivateAttr

from ...agents.outside.snapshot import Snapshot
from ...engine.errors import InputError
from ...engine.files import TextFile, user_path
from ...engine.game import Game
from ...engine.games.plain.users import UsersGame
from ...engine.games.registry import make_game
from ...engine.specs import parse_spec
from ...infra.damage import DamagedFileError, damaged, warn_of
from ...infra.packed_agents import PackedAgent
from ...infra.tracking.fetching import fetch_model
from ...infra.workspace import write_atomically
from .input_record import InputRecord


class InputFiles(InputRecord):
    """A job's bots, models and files of data. Each is read once, and kept in memory until `store` copies it."""

    _packed: dict[str, PackedAgent] = PrivateAttr({})
    _texts: dict[str, TextFile] = PrivateAttr({})
    _snapshots: dict[str, Snapshot] = PrivateAttr({})
    _game: Game | None = PrivateAttr(None)

    def snapshot(self, path: Path, *, follow_links: bool = True) -> Snapshot:
        """Read the files of the bot or the learner at a path. A resumed run takes them from the workspace's copy."""
        key = self._as_pinned(path, self.bots)
        if key not in self._snapshots:
            if key in self.bots:
                self.keep_snapshot(key, self._stored_snapshot(Path(key)))
            else:
                self.check_unsealed(path)
                self.keep_snapshot(key, Snapshot.read(path, follow_links=follow_links))
        return self._snapshots[key]

    def keep_snapshot(self, path: str, snapshot: Snapshot) -> None:
        """Make this snapshot the bot at that path from now on, whatever is on disk."""
        self._snapshots[path] = snapshot
        self.bots[path] = snapshot.digest
        self.entry_files[path] = snapshot.entry

    def _as_pinned(self, path: Path, pinned: Mapping[str, str]) -> str:
        """Return the key under which a path is recorded. One that was written with `~` has the first user's home."""
        own_home = os.path.expanduser("~")  # noqa: PTH111
        if str(path) not in pinned and path.is_relative_to(own_home):
            return str(Path(self.home, path.relative_to(own_home)))
        return str(path)

    def _archive(self, digest: str) -> Path:
        return self.workspace.bots / f"{digest}.zip"

    def _archived(self, digest: str) -> Snapshot | None:
        """Read the workspace's copy of a snapshot, or return None if it is missing or damaged."""
        archive = self._archive(digest)
        snapshot = Snapshot.from_zip(archive.read_bytes()) if archive.is_file() else None
        return snapshot if snapshot and snapshot.digest == digest else None

    def _stored_snapshot(self, path: Path) -> Snapshot:
        """Read a bot's snapshot again. If the copy is damaged, its own files will do while they are unchanged."""
        digest = self.bots[str(path)]
        if snapshot := self._archived(digest):
            unpinned = path.name if path.is_file() else snapshot.entry  # a run of format 1 may not have the name
            return snapshot.with_entry(self.entry_files.get(str(path), unpinned))
        self.check_unsealed(path)
        with suppress(InputError):
            snapshot = Snapshot.read(path)
            if snapshot.digest == digest:
                warn_of(damaged(self._archive(digest), f"it is made again from {path}"))
                return snapshot
        raise damaged(self._archive(digest), f"restore it, or put {path} back as it was when the run started")

    def is_folder(self, spec: str) -> bool:
        """Tell whether a spec named a folder when the run started."""
        is_one = os.path.isdir(self.folder / spec)  # noqa: PTH112 - unlike pathlib, it takes a name of any length
        return self.folders.setdefault(spec, is_one)

    def text_file(self, spec: str) -> TextFile:
        """Read a file of data. A resumed run takes it from the workspace's copy, while that is there."""
        key = self._as_pinned(user_path(spec, self.folder), self.files)
        copy = self.workspace.files / Path(self.files.get(key, "none")).name
        if not copy.is_file():
            self.check_unsealed(spec)
        text = TextFile.read(copy if copy.is_file() else Path(key)).text
        digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        self.pin(key, digest)
        self.files[key] = digest
        self._texts[digest] = TextFile(key, text)
        return self._texts[digest]

    def _model(self, spec: str) -> PackedAgent:
        """Fetch a model from MLflow. Its alias may move, so a resumed run takes it from the workspace's copy."""
        address = parse_spec(spec)[0]
        if address not in self._packed:
            copy = self.workspace.models / f"{Path(self.models.get(address, 'none')).name}.zip"
            packed = PackedAgent.from_zip(copy.read_bytes()) if copy.is_file() else None
            if packed is None:
                self.check_unsealed(address)
            self._packed[address] = packed or fetch_model(self.workspace, address)
            self.models[address] = self._packed[address].digest
        return self._packed[address]

    def _stored_game(self, spec: str) -> Game:
        """Load a user's game again. If the copy is damaged, its own file will do while that is unchanged."""
        try:
            return self.workspace.game(self.identities[spec])
        except DamagedFileError as error:
            self.check_unsealed(spec)
            with suppress(InputError):
                game = make_game(spec, self.folder)
                if game.identity == self.identities[spec]:
                    warn_of(error)
                    return game
            raise

    def store(self, path: Path) -> None:
        """Copy every file that was read into the workspace, and write the record to this path."""
        self.workspace.keep_game(self._game)
        for snapshot in self._snapshots.values():
            if not self._archived(snapshot.digest):
                write_atomically(self._archive(snapshot.digest), snapshot.to_zip())
        for packed in self._packed.values():
            write_atomically(self.workspace.models / f"{packed.digest}.zip", packed.to_zip())
        for digest, file in self._texts.items():
            write_atomically(self.workspace.files / digest, file.text)
        write_atomically(path, self.model_dump_json())

    def users_files(self) -> dict[str, str]:
        """After `store`, give the path within the workspace of each game, bot, learner and file of data, by a name."""
        copies = [(Path(key).name, self.workspace.files / digest) for key, digest in self.files.items()]
        for key, snapshot in self._snapshots.items():
            name = snapshot.entry if len(snapshot.files) == 1 else f"{Path(key).name.removesuffix('.zip')}.zip"
            copies.append((Path(name).name, self._archive(snapshot.digest)))
        if isinstance(self._game, UsersGame) and self._game.source:
            copies.append((self._game.file, self.workspace.games / self._game.file))
        named: dict[str, str] = {}
        for name, copy in dict.fromkeys(copies):
            distinct_name = f"{copy.stem}-{name}" if name in named else name
            named[distinct_name] = str(copy.relative_to(self.workspace.root))
        return named
