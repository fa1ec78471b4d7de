"""What a job's names meant when it started, so that a resumed run plays the very same agents."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr

from ...agents.learning.method import Method, method_in_source, source_of
from ...agents.learning.registry import method_class
from ...agents.outside.snapshot import Snapshot
from ...agents.registry import resolve_agent
from ...engine.agent import Agent
from ...engine.capabilities import DoubtsSettings
from ...engine.conformance import check_game
from ...engine.errors import InputError, located
from ...engine.files import TextFile, user_path
from ...engine.game import Game
from ...engine.games.plain.users import UsersGame
from ...engine.games.registry import make_game
from ...engine.referee import Limits
from ...engine.specs import parse_spec, split_path
from ...engine.user_code import defined_methods
from ...infra.checkpoints import Checkpoint, CheckpointStore
from ...infra.damage import DamagedFileError, damaged, warn_of
from ...infra.library import champions, code_notice, find_checkpoint, is_model, is_saved, open_checkpoint, saved_method
from ...infra.packed_agents import PackedAgent
from ...infra.tracking.fetching import fetch_model
from ...infra.workspace import Workspace, write_atomically
from .submissions.intake import Intake


class ResolvedInputs(BaseModel):
    folder: Path = Field(default_factory=Path.cwd)
    """Bot files are relative to it."""
    home: str = Field(default_factory=lambda: os.path.expanduser("~"))  # noqa: PTH111 - pathlib raises if there is none
    """This is what `~` stood for."""
    bots: dict[str, str] = {}
    """For each bot's path, the hash of its snapshot in the workspace."""
    entry_files: dict[str, str] = {}
    """For each bot's path, the name of the file that is run. Bots that differ only in that share a snapshot."""
    identities: dict[str, str] = {}
    checkpoints: dict[str, str] = {}
    """For each saved agent's spec, its `@name:N`."""
    models: dict[str, str] = {}
    """For each address in MLflow, this has the hash of the agent's copy in the workspace."""
    files: dict[str, str] = {}
    """For the path of each other file that the job reads, this has the name of its copy in the workspace."""
    folders: dict[str, bool] = {}
    """For each of a league's entrants, this tells whether it was a folder."""
    steps_before: dict[str, int] = {}
    """For each name that the job trains, how many checkpoints it had."""
    lists: dict[str, list[str]] = {}
    """For each `@name:*`, what it stood for. A run of the first release has its folder of entrants here too."""
    intakes: dict[str, Intake] = {}
    """For each folder or zip of entrants, this has who was found in it."""
    left_out: dict[str, str] = {}
    """Why each of a league's bots did not load."""
    defaults: dict[str, dict[str, Any]] = {}
    """For each trial, the settings that suited its game. A run of the first release has none."""
    round_number: int | None = None
    deal_secret: str | None = Field(None, repr=False)
    """Fresh deals are drawn from this. It never leaves the workspace."""
    table_seeds: dict[str, int] = {}
    """A bundle has these in place of that secret."""
    notes: list[str] = Field([], exclude=True)
    root: Path | None = Field(None, exclude=True)
    """Of the workspace, which may move."""
    trust: bool = Field(False, exclude=True)
    """This tells whether a model's code from elsewhere may run."""
    is_sealed: bool = Field(False, exclude=True)
    """A job that is repeated from a bundle reads the workspace's copies, and no other file or server."""
    steps_taken: dict[str, int] = Field({}, exclude=True)
    """Such a job gives each agent as many steps as it had, whatever the clock says."""
    _packed: dict[str, PackedAgent] = PrivateAttr({})
    _texts: dict[str, TextFile] = PrivateAttr({})
    _snapshots: dict[str, Snapshot] = PrivateAttr({})
    _game: Game | None = PrivateAttr(None)

    @property
    def workspace(self) -> Workspace:
        return Workspace.open(self.root)

    def game(self, spec: str) -> Game:
        """A user's game is tried first, and a resumed run takes it from the workspace's copy."""
        is_stored = split_path(spec) and spec in self.identities
        if split_path(spec) and not is_stored:
            self.check_unsealed(spec)
        self._game = game = self._stored_game(spec) if is_stored else make_game(spec, self.folder)
        if isinstance(game, UsersGame):
            check_game(game, deals=10)
        self.note_doubts(game)
        self.pin(spec, game.identity)
        return game

    def note_doubts(self, game: Game) -> None:
        """Note the settings of a game that were probably meant otherwise."""
        if isinstance(game, DoubtsSettings):
            for doubt in game.doubts():
                self.note(doubt)

    def game_of(self, checkpoint: Checkpoint) -> Game:
        """Give the game that a checkpoint was trained on."""
        self._game = game = self.workspace.game(checkpoint.game)
        self.pin(checkpoint.game, game.identity)
        return game

    def check_unsealed(self, what: object) -> None:
        if self.is_sealed:
            raise InputError(f"the bundle has no sound copy of {what}; ask its author to export it again")

    def _stored_game(self, spec: str) -> Game:
        """If the workspace's copy is damaged, the game's own file will do as long as it has not changed."""
        try:
            return self.workspace.game(self.identities[spec])
        except DamagedFileError as error:
            self.check_unsealed(spec)
            with suppress(InputError):
                if (game := make_game(spec, self.folder)).identity == self.identities[spec]:
                    warn_of(error)
                    return game
            raise

    def agent(self, game: Game, spec: str, limits: Limits | None = None) -> Agent:
        if is_saved(spec):
            agent = self._saved(game, spec)
        elif is_model(spec):
            packed = self._model(spec)
            with located(parse_spec(spec)[0]):
                agent = packed.agent(self.workspace, game, spec, trust=self.trust)
            self._note_origin(game, packed.checkpoint)
        else:
            limits = limits or Limits()
            read = partial(self.snapshot, follow_links=not limits.sandbox)
            agent = resolve_agent(game, spec, self.folder, read, limits)
        self.pin(spec, agent.identity)
        return agent

    def spelt_out(self, texts: Sequence[str]) -> list[str]:
        """With each `@name:*` replaced by its champions."""
        for text in texts:
            if is_saved(text) and text.rstrip().endswith(":*") and text not in self.lists:
                self.lists[text] = champions(self.workspace, text.rpartition(":")[0])
        return [spec for text in texts for spec in self.lists.get(text, [text])]

    def snapshot(self, path: Path, *, follow_links: bool = True) -> Snapshot:
        key = self._as_pinned(path, self.bots)
        if key not in self._snapshots:
            if key in self.bots:
                self.keep_snapshot(key, self._stored_snapshot(Path(key)))
            else:
                self.check_unsealed(path)
                self.keep_snapshot(key, Snapshot.read(path, follow_links=follow_links))
        return self._snapshots[key]

    def keep_snapshot(self, path: str, snapshot: Snapshot) -> None:
        """From now on this is the bot at that path, whatever is on disk."""
        self._snapshots[path] = snapshot
        self.bots[path] = snapshot.digest
        self.entry_files[path] = snapshot.entry

    def _as_pinned(self, path: Path, pinned: Mapping[str, str]) -> str:
        """A path that was written with `~` has another home folder for another user."""
        own_home = os.path.expanduser("~")  # noqa: PTH111
        if str(path) not in pinned and path.is_relative_to(own_home):
            return str(Path(self.home, path.relative_to(own_home)))
        return str(path)

    def is_folder(self, spec: str) -> bool:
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
        """An alias may move, so a resumed run takes the model from the workspace's copy."""
        address = parse_spec(spec)[0]
        if address not in self._packed:
            copy = self.workspace.models / f"{Path(self.models.get(address, 'none')).name}.zip"
            packed = PackedAgent.from_zip(copy.read_bytes()) if copy.is_file() else None
            if packed is None:
                self.check_unsealed(address)
            self._packed[address] = packed or fetch_model(self.workspace, address)
            self.models[address] = self._packed[address].digest
        return self._packed[address]

    def method_of(self, game: Game, spec: str) -> Method:
        """Give the learner that made a saved agent or a model."""
        if is_model(spec):
            self.agent(game, spec)  # this refuses code that is not trusted
            return saved_method(self._model(spec).store, game, self._model(spec).checkpoint)
        checkpoint = self.checkpoint(spec)
        return saved_method(CheckpointStore(self.workspace, checkpoint.name), game, checkpoint)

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
        self.check_unsealed(path)
        with suppress(InputError):
            if (snapshot := Snapshot.read(path)).digest == digest:
                warn_of(damaged(self._archive(digest), f"it is made again from {path}"))
                return snapshot
        raise damaged(self._archive(digest), f"restore it, or put {path} back as it was when the run started")

    def store(self, path: Path) -> None:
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
            named[f"{copy.stem}-{name}" if name in named else name] = str(copy.relative_to(self.workspace.root))
        return named

    def checkpoint(self, spec: str) -> Checkpoint:
        checkpoint = find_checkpoint(self.workspace, self.checkpoints.get(spec, spec))
        self.checkpoints[spec] = f"@{checkpoint.name}:{checkpoint.step}"
        return checkpoint

    def _saved(self, game: Game, spec: str) -> Agent:
        checkpoint = self.checkpoint(spec)
        agent = open_checkpoint(self.workspace, game, checkpoint, parse_spec(spec)[1])
        self._note_origin(game, checkpoint)
        return agent

    def _note_origin(self, game: Game, checkpoint: Checkpoint) -> None:
        if checkpoint.game != game.spec:
            self.note(f"@{checkpoint.name} was trained on {checkpoint.game}.")
        if checkpoint.is_interim and not checkpoint.is_stateless:
            self.note(f"@{checkpoint.name}:{checkpoint.step} did not end its run, so only a weaker stand-in was kept.")
        if notice := code_notice(checkpoint):
            self.note(notice)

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
