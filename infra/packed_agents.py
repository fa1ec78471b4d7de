"""One checkpoint with all that it needs to play elsewhere. This is what a model in MLflow holds."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from ..agents.learning.trained import TrainedAgent
from ..agents.outside.snapshot import Snapshot
from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.plain.users import class_in_text
from ..engine.games.registry import make_game
from ..engine.specs import parse_spec, split_path
from .checkpoints import Checkpoint, CheckpointStore
from .library import agent_from
from .memory_store import MemoryStore
from .workspace import Workspace

_DESCRIPTION = re.compile(r"\d{6,}\.json")


@dataclass(frozen=True)
class PackedAgent:
    """The files of one checkpoint, in memory."""

    files: dict[str, bytes]
    """These are named as in a saved agent's folder. The file of a user's game lies among them."""

    @classmethod
    def of(cls, workspace: Workspace, store: CheckpointStore, checkpoint: Checkpoint) -> Self:
        files = {path.name: path.read_bytes() for path in store.paths_of(checkpoint.step)}
        if game_file := split_path(checkpoint.game):
            files[game_file[0]] = (workspace.games / game_file[0]).read_bytes()
        return cls(files)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls({path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()})

    @classmethod
    def from_zip(cls, content: bytes) -> Self | None:
        """Unpack an archive that `to_zip` made, or return None if it is damaged."""
        snapshot = Snapshot.from_zip(content)
        return cls(snapshot.files) if snapshot else None

    def write(self, folder: Path) -> None:
        folder.mkdir()
        for name, content in self.files.items():
            (folder / name).write_bytes(content)

    def to_zip(self) -> bytes:
        return Snapshot(self.files, "").to_zip()

    @cached_property
    def digest(self) -> str:
        parts = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in self.files.items())
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    @cached_property
    def store(self) -> CheckpointStore:
        if not any(map(_DESCRIPTION.fullmatch, self.files)):
            raise InputError("it is not a model that Sparring logged")
        return MemoryStore("model", self.files)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return self.store.describe(self.store.steps)

    def _check_trust(self, workspace: Workspace, file: str | None, way_out: str) -> None:
        """Refuse a file of code, unless the workspace has the very same file with a saved agent or as a game."""
        if file is None:
            return
        own = [*(folder / Path(file).name for folder in workspace.agents.glob("*")), workspace.games / Path(file).name]
        if not any(path.is_file() and path.read_bytes() == self.files.get(file) for path in own):
            raise InputError(
                f"it carries code from elsewhere, {file}, which would run with all your rights."
                f" If you trust its author, {way_out}"
            )

    def agent(self, workspace: Workspace, game: Game, spec: str, *, trust: bool) -> TrainedAgent:
        """Make the agent, with the arguments of `spec`."""
        if not trust:
            self._check_trust(workspace, self.checkpoint.code, "add --trust")
        return agent_from(self.store, game, self.checkpoint, parse_spec(spec)[1])

    def on_own_game(self, workspace: Workspace, *, trust: bool) -> tuple[Game, TrainedAgent]:
        """Make the game that it was trained on, and the agent."""
        file, call = split_path(self.checkpoint.game) or (None, "")
        if not trust:
            for code in (file, self.checkpoint.code):
                self._check_trust(workspace, code, 'load it with model_config={"trust": True}')
        if file is None:
            game = make_game(self.checkpoint.game)
        else:
            class_name, arguments = parse_spec(call)
            game = class_in_text(self.files[file].decode(), class_name, file).from_arguments(arguments)
        return game, agent_from(self.store, game, self.checkpoint, {})
