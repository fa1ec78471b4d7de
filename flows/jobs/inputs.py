"""What a job's names meant when it started, so that a resumed run plays the very same agents."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr

from ...agents.learning.method import Method, method_in_source, source_of
from ...agents.learning.registry import method_class
from ...agents.outside.snapshot import Snapshot
from ...agents.registry import resolve_agent
from ...engine.agent import Agent
from ...engine.conformance import check_game
from ...engine.errors import InputError
from ...engine.files import user_path
from ...engine.game import Game
from ...engine.games.plain.users import UsersGame
from ...engine.games.registry import make_game
from ...engine.referee import Limits
from ...engine.specs import parse_spec, split_path
from ...engine.user_code import defined_methods
from ...infra.damage import DamagedFileError, damaged, warn_of
from ...infra.library import Checkpoint, champions, code_notice, find_checkpoint, is_saved, open_checkpoint
from ...infra.workspace import Workspace, write_atomically


class ResolvedInputs(BaseModel):
    folder: Path = Field(default_factory=Path.cwd)
    """Bot files are relative to it."""
    bots: dict[str, str] = {}
    """For each bot's path, the hash of its snapshot in the workspace."""
    entry_files: dict[str, str] = {}
    """For each bot's path, the name of the file that is run. Bots that differ only in that share a snapshot."""
    identities: dict[str, str] = {}
    checkpoints: dict[str, str] = {}
    """For each saved agent's spec, its `@name:N`."""
    steps_before: dict[str, int] = {}
    """For each name that the job trains, how many checkpoints it had."""
    lists: dict[str, list[str]] = {}
    """For each `@name:*` or folder of entrants, what it stood for."""
    left_out: dict[str, str] = {}
    """Why each of a league's bots did not load."""
    defaults: dict[str, dict[str, Any]] = {}
    """For each trial, the settings that suited its game. A run of the first release has none."""
    round_number: int | None = None
    notes: list[str] = Field([], exclude=True)
    root: Path | None = Field(None, exclude=True)
    """Of the workspace, which may move."""
    _snapshots: dict[str, Snapshot] = PrivateAttr({})
    _game: Game | None = PrivateAttr(None)

    @property
    def workspace(self) -> Workspace:
        return Workspace.open(self.root)

    def game(self, spec: str) -> Game:
        """A user's game is tried first, and a resumed run takes it from the workspace's copy."""
        is_stored = split_path(spec) and spec in self.identities
        self._game = game = self._stored_game(spec) if is_stored else make_game(spec, self.folder)
        if isinstance(game, UsersGame):
            check_game(game, deals=10)
        self.pin(spec, game.identity)
        return game

    def _stored_game(self, spec: str) -> Game:
        """If the workspace's copy is damaged, the game's own file will do as long as it has not changed."""
        try:
            return self.workspace.game(self.identities[spec])
        except DamagedFileError as error:
            with suppress(InputError):
                if (game := make_game(spec, self.folder)).identity == self.identities[spec]:
                    warn_of(error)
                    return game
            raise

    def agent(self, game: Game, spec: str, limits: Limits | None = None) -> Agent:
        if is_saved(spec):
            agent = self._saved(game, spec)
        else:
            agent = resolve_agent(game, spec, self.folder, self.snapshot, limits or Limits())
        self.pin(spec, agent.identity)
        return agent

    def spelt_out(self, texts: Sequence[str]) -> list[str]:
        """With each `@name:*` replaced by its champions."""
        for text in texts:
            if is_saved(text) and text.rstrip().endswith(":*") and text not in self.lists:
                self.lists[text] = champions(self.workspace, text.rpartition(":")[0])
        return [spec for text in texts for spec in self.lists.get(text, [text])]

    def snapshot(self, path: Path) -> Snapshot:
        key = str(path)
        if key not in self._snapshots:
            snapshot = self._stored_snapshot(path) if key in self.bots else Snapshot.read(path)
            self._snapshots[key] = snapshot
            self.bots[key] = snapshot.digest
            self.entry_files[key] = snapshot.entry
        return self._snapshots[key]

    def _archive(self, digest: str) -> Path:
        return self.workspace.bots / f"{digest}.zip"

    def _archived(self, digest: str) -> Snapshot | None:
        archive = self._archive(digest)
        snapshot = Snapshot.from_zip(archive.read_bytes()) if archive.is_file() else None
        return snapshot if snapshot and snapshot.digest == digest else None

    def _stored_snapshot(self, path: Path) -> Snapshot:
        """If the workspace's archive is damaged, the bot's own files will do as long as they have not changed."""
        digest = self.bots[str(path)]
        if snapshot := self._archived(digest):
            unpinned = path.name if path.is_file() else snapshot.entry  # a run of format 1 may not have the name
            return snapshot.with_entry(self.entry_files.get(str(path), unpinned))
        with suppress(InputError):
            if (snapshot := Snapshot.read(path)).digest == digest:
                warn_of(damaged(self._archive(digest), f"it is made again from {path}"))
                return snapshot
        raise damaged(self._archive(digest), f"restore it, or put {path} back as it was when the run started")

    def store(self, path: Path) -> None:
        if isinstance(self._game, UsersGame) and self._game.source:
            write_atomically(self.workspace.games / self._game.file, self._game.source)
        for snapshot in self._snapshots.values():
            if not self._archived(snapshot.digest):
                write_atomically(self._archive(snapshot.digest), snapshot.to_zip())
        write_atomically(path, self.model_dump_json())

    def checkpoint(self, spec: str) -> Checkpoint:
        checkpoint = find_checkpoint(self.workspace, self.checkpoints.get(spec, spec))
        self.checkpoints[spec] = f"@{checkpoint.name}:{checkpoint.step}"
        return checkpoint

    def _saved(self, game: Game, spec: str) -> Agent:
        checkpoint = self.checkpoint(spec)
        agent = open_checkpoint(self.workspace, game, checkpoint, parse_spec(spec)[1])
        if checkpoint.game != game.spec:
            self.note(f"@{checkpoint.name} was trained on {checkpoint.game}.")
        if notice := code_notice(checkpoint):
            self.note(notice)
        return agent

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def learner(self, game: Game, spec: str) -> tuple[type[Method], dict[str, Any]]:
        """Find the learner that a spec names, and give its arguments too. A user's file is read as a bot's is."""
        file = split_path(spec)
        name, arguments = parse_spec(file[1] if file else spec)
        if not file:
            return method_class(name, game), arguments
        path = user_path(file[0], self.folder)
        snapshot = self.snapshot(path)
        if len(snapshot.files) > 1 or not snapshot.is_python:
            raise InputError(
                f"a learner is one .py file, which {path} is not; or put it in a package, with an entry point"
            )
        source = source_of(snapshot.files[snapshot.entry], path / snapshot.entry if path.is_dir() else path)
        return method_in_source(source, name or None), arguments

    def methods_in(self, spec: str) -> set[str]:
        """Name the methods of the class that a path stands for, without running its file. A program can `act`."""
        path, call = split_path(spec) or (spec, "")
        snapshot = self.snapshot(user_path(path, self.folder))
        if not snapshot.is_python:
            return {"act"}
        return defined_methods(snapshot.files[snapshot.entry], parse_spec(call)[0] or None)

    def pin(self, spec: str, identity: str) -> None:
        if (before := self.identities.setdefault(spec, identity)) != identity:
            raise InputError(f"{spec} was {before} when this run started and is {identity} now; start a new run")
