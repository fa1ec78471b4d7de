"""The one folder that holds all state."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from ..engine.errors import InputError
from ..engine.files import user_path
from ..engine.game import Game
from ..engine.specs import plain_name, split_path
from .damage import damaged, warn_of

FORMAT_VERSION = 1


@contextmanager
def writing_atomically(path: Path, prefix: str = ".") -> Iterator[BufferedIOBase]:
    """Write a file so that readers see the old or the new one, whenever the writer dies.

    Only the owner can read the file. A writer that is killed leaves one whose name starts with `prefix` and ends in
    .tmp.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=prefix, suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with writing_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def folder_name(text: str, what: str) -> str:
    """Return the one spelling of a user's name for something, which is safe in a path, or raise InputError."""
    name = plain_name(text)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.]{0,79}", name):
        raise InputError(f"{text!r} cannot name {what}: use up to 80 letters, digits, dots and underscores")
    return name


def spec_of(identity: str) -> str:
    """Take the version off a game's identity."""
    return re.sub(r"#v\w+$", "", identity)


@dataclass(frozen=True)
class Workspace:
    """The folder with all runs, results, saved agents and servers' files."""

    root: Path

    @classmethod
    def open(cls, root: str | Path | None = None) -> "Workspace":
        """Open `root`, or else SPARRING_WORKSPACE, or else ~/.sparring. Nothing is written until `create`."""
        workspace = cls(user_path(root or os.environ.get("SPARRING_WORKSPACE") or "~/.sparring").resolve())
        try:
            version = int(json.loads(workspace._format_file.read_bytes())["format"])
        except FileNotFoundError:
            return workspace
        except OSError as error:
            raise InputError(f"cannot use {workspace.root} as the workspace: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            warn_of(damaged(workspace._format_file, f'the next job writes it again, as {{"format": {FORMAT_VERSION}}}'))
            return workspace
        if version > FORMAT_VERSION:
            raise InputError(f"the workspace {workspace.root} has format {version}, which needs a newer Sparring")
        return workspace

    def create(self) -> None:
        """Make the workspace if need be, and make sure that it can be written."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._format_file, json.dumps({"format": FORMAT_VERSION}))
            for folder in (self.runs, self.results, self.servers, self.mlflow, self.prefect):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot write to the workspace {self.root}: {error.strerror}. SPARRING_WORKSPACE sets another."
            ) from None

    @property
    def _format_file(self) -> Path:
        return self.root / "workspace.json"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def agents(self) -> Path:
        return self.root / "agents"

    def game(self, stored: str) -> Game:
        """Make the game of a stored spec or identity. A user's game is read from the workspace's copy."""
        from ..engine.games.plain.users import is_sound_copy  # servers use a workspace too, and need no compiler
        from ..engine.games.registry import make_game

        spec = spec_of(stored)
        file = split_path(spec)
        if file and not is_sound_copy(self.games / file[0]):
            raise damaged(self.games / file[0], "any recorded job on the game's own file stores it again")
        return make_game(spec, self.games)

    def keep_game(self, game: Game | None) -> None:
        """Store the copy of a user's game that `game` reads. Any other game needs none."""
        from ..engine.games.plain.users import UsersGame

        if isinstance(game, UsersGame) and game.source:
            write_atomically(self.games / game.file, game.source)

    @property
    def games(self) -> Path:
        return self.root / "games"

    @property
    def bots(self) -> Path:
        return self.root / "bots"

    @property
    def models(self) -> Path:
        """Agents that jobs fetched from MLflow are kept here, by hash."""
        return self.root / "models"

    @property
    def files(self) -> Path:
        """Other files that jobs read are kept here, by hash."""
        return self.root / "files"

    @property
    def leagues(self) -> Path:
        return self.root / "leagues"

    @property
    def schedules(self) -> Path:
        return self.root / "schedules"

    @property
    def servers(self) -> Path:
        return self.root / "servers"

    @property
    def mlflow(self) -> Path:
        return self.root / "mlflow"

    @property
    def prefect(self) -> Path:
        return self.root / "prefect"
