"""How saved agents are stored: for each name a folder of checkpoints, which are never overwritten.

A checkpoint is its weights in safetensors and a JSON description. The description is written last, so a checkpoint
exists whole or not at all.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..agents.learning.interface import Tensors
from ..agents.learning.method import Source, source_of
from ..agents.learning.registry import command_for
from .damage import DamagedFileError, damaged, passing_over_damage
from .locks import claim, is_held
from .stored_metrics import Measurements
from .tensor_files import checksum_of, is_whole, map_tensors, read_tensors, write_tensors
from .workspace import Workspace, folder_name, write_atomically, writing_atomically

FORMAT_VERSION = 1

_KEPT_STATES = 2
"""An agent keeps the training states of this many checkpoints, so that it survives damage to the latest."""

_UNFINISHED = ".checkpoint-"
"""A checkpoint's file has a name that starts so until it is whole."""

SHIPPED = Path(__file__).with_name("house")
"""This folder has the agents that come with Sparring."""


class Checkpoint(BaseModel):
    """The description of an agent after one step of its training."""

    format: int = FORMAT_VERSION
    name: str
    step: int
    best: int
    """This is the step that `@name` meant when this checkpoint was saved."""
    game: str
    """This is the spec of the game that it was trained on."""
    encoding_version: int
    player: str
    """This is the spec of the kind of agent that plays its weights."""
    method: str
    """This is the spec of its learner."""
    against: list[str] = []
    """These are the specs of the opponents that its training was given."""
    setting: dict[str, Any] = {}
    """This is its cell of a grid. The first release did not store it."""
    seed: int
    run_id: str | None
    mlflow_run_id: str | None
    seconds: float
    """This is the time of the learner's steps up to this one, without their tests and their recording."""
    elapsed: float | None = None
    """This time includes tests and recording, and is what a budget counts. The first release stored it as `seconds`."""
    created: datetime | None = None
    """The first release did not store this time."""
    code: str | None = None
    """This names the file in the agent's folder that has a user's learner. Playing the agent runs it."""
    finished: bool
    figures: Measurements
    rows: dict[str, list[dict[str, Any]]]
    """These are the learner's own rows for result tables, by table."""
    sha256: dict[str, str] = {}
    """This has the checksums of its files, under the keys `weights` and `state`."""
    is_large: bool = False
    """This tells whether the learner's state is too large to copy. Then only the latest state is kept."""
    is_interim: bool = False
    """This tells whether the weights are only the learner's small stand-in, such as a solution without its rivers."""

    @property
    def is_stateless(self) -> bool:
        """Tell whether it was saved without a state, so that no training can go on from it."""
        return self.is_large and "state" not in self.sha256

    @property
    def elapsed_seconds(self) -> float:
        return self.seconds if self.elapsed is None else self.elapsed

    @property
    def command(self) -> str:
        """This is the command that is made for its learner: train, evolve, solve or exploit."""
        return command_for(self.method.partition("(")[0])

    @property
    def samples(self) -> int:
        """Count the samples that it was trained on. An agent of the first release counts from where it is continued."""
        return int(self.figures["samples"].value) if "samples" in self.figures else 0


def agent_name(text: str) -> str:
    """Return the name of an agent's folder for a user's text, which may start with `@`."""
    return folder_name(text.strip().removeprefix("@"), "an agent")


class CheckpointStore:
    """The checkpoints of one saved agent. Their steps count from 1."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = agent_name(name)
        self.is_shipped = (SHIPPED / self.name).is_dir() and not (workspace.agents / self.name).exists()
        self.folder = (SHIPPED if self.is_shipped else workspace.agents) / self.name

    @property
    def steps(self) -> int:
        """This is the step of the last checkpoint, or 0 if there is none."""
        stems = (name.removesuffix(".json") for name in self._file_names())
        return max((int(stem) for stem in stems if stem.isdecimal()), default=0)

    def _file_names(self) -> Iterable[str]:
        return (path.name for path in self.folder.glob("*.json"))

    def _open(self, name: str) -> BufferedIOBase:
        return (self.folder / name).open("rb")

    def _file(self, name: str) -> bytes:
        with self._open(name) as file:
            return file.read()

    @property
    def is_in_training(self) -> bool:
        return is_held(self.folder / "lock")

    def claimed(self) -> AbstractContextManager[object]:
        """Lock the agent for training, or raise InputError if another run has done so."""
        return claim(self.folder / "lock", f"@{self.name} is being trained by another run")

    def _path(self, step: int, part: str) -> Path:
        return self.folder / f"{step:06}.{part}"

    def _damaged(self, step: int, part: str, cause: str = "") -> DamagedFileError:
        is_state = part == "state.safetensors"
        if is_state and any(checkpoint.is_large for checkpoint in self.described([step])):
            way_out = f"@{self.name} keeps only one state, so restore it, or start again under another name"
        elif is_state:
            way_out = f"restore it, or remove {self._path(step, 'json').name} to go on from the checkpoint before"
        else:
            way_out = f"@{self.name}:{step} cannot be used until it is restored, but its other checkpoints can"
        return damaged(self._path(step, part), way_out, cause)

    def _read(self, step: int, part: str) -> bytes:
        try:
            return self._file(self._path(step, part).name)
        except OSError:
            raise self._damaged(step, part) from None

    def _writing(self, step: int, part: str) -> AbstractContextManager[BufferedIOBase]:
        return writing_atomically(self._path(step, part), _UNFINISHED)

    def _drop(self, step: int, part: str) -> None:
        self._path(step, part).unlink(missing_ok=True)

    def _checkpoint_from(self, fields: dict[str, Any]) -> Checkpoint:
        """Build a description under the folder's name, since a folder may be renamed when it is copied in."""
        return Checkpoint.model_validate(fields | {"name": self.name})

    def describe(self, step: int) -> Checkpoint:
        """Read a checkpoint's description, or raise DamagedFileError."""
        content = self._read(step, "json")
        try:
            fields = json.loads(content)
            if fields["format"] <= FORMAT_VERSION:
                return self._checkpoint_from(fields)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self._damaged(step, "json") from None
        message = f"@{self.name}:{step} has format {fields['format']}, which needs a newer Sparring"
        raise DamagedFileError(message, self._path(step, "json"))

    def described(self, steps: Iterable[int]) -> Iterator[Checkpoint]:
        """Describe each of these steps, and warn of those that cannot be."""
        for step in steps:
            with passing_over_damage():
                yield self.describe(step)

    def latest(self) -> Checkpoint | None:
        """Find the last checkpoint whose description can be read."""
        return next(self.described(range(self.steps, 0, -1)), None)

    def best(self) -> Checkpoint:
        """Find the checkpoint that `@name` means. If its description is damaged, the latest stands in for it."""
        latest = self.latest() or self.describe(self.steps)
        return next(self.described([latest.best]), latest)

    @contextmanager
    def _opened_if_sound(self, step: int, part: str) -> Iterator[BufferedIOBase]:
        """Open a file of tensors. If its checksum is lost with the description, it must at least be whole."""
        ending = f"{part}.safetensors"
        with ExitStack() as stack:
            try:
                file = stack.enter_context(self._open(self._path(step, ending).name))
                checksum = checksum_of(file)
            except OSError:
                raise self._damaged(step, ending) from None
            checkpoint = next(self.described([step]), None)
            if checkpoint and checksum != checkpoint.sha256.get(part):
                raise self._damaged(step, ending, "it does not match its checksum")
            if not is_whole(file):
                raise self._damaged(step, ending)
            file.seek(0)
            yield file

    def verify(self, step: int, part: str) -> None:
        """Raise DamagedFileError unless a file of tensors is sound."""
        with self._opened_if_sound(step, part):
            pass

    def content(self, step: int, part: str = "weights") -> bytes:
        """Read the bytes of a checkpoint's `weights` or `state`, after checking them."""
        with self._opened_if_sound(step, part) as file:
            return file.read()

    def tensors(self, step: int, part: str = "weights") -> Tensors:
        """Load a checkpoint's `weights` or `state`.

        Large weights are mapped. A state is always read, since a learner changes it and its file is soon dropped.
        """
        with self._opened_if_sound(step, part) as file:
            return map_tensors(file) if part == "weights" else read_tensors(file)

    def is_sound(self, step: int) -> bool:
        """Tell whether all the files that a checkpoint was saved with are sound, and warn if they are not."""
        with passing_over_damage():
            checkpoint = self.describe(step)
            self.verify(step, "weights")
            if not checkpoint.is_stateless:
                self.verify(step, "state")
            return True
        return False

    def source(self, file: str) -> Source:
        """Read the copy of a user's learner, whose name has its hash."""
        path = self.folder / Path(file).name
        with suppress(OSError):
            source = source_of(self._file(path.name), path)
            if source.file == file:
                return source
        raise damaged(path, f"@{self.name} cannot be used until it is restored from the learner's own file")

    def paths_of(self, step: int) -> list[Path]:
        """List the files that a checkpoint needs in order to play."""
        paths = [self._path(step, "json"), self._path(step, "weights.safetensors")]
        if code := self.describe(step).code:
            paths.append(self.folder / Path(code).name)
        return paths

    def state_path(self, step: int) -> Path:
        return self._path(step, "state.safetensors")

    def size_of(self, step: int) -> int:
        """Count the bytes of a checkpoint's weights."""
        return self._path(step, "weights.safetensors").stat().st_size

    def time_of(self, checkpoint: Checkpoint) -> datetime:
        """Tell when a checkpoint was made. For one of the first release, the time of its file stands in."""
        return checkpoint.created or datetime.fromtimestamp(self._path(checkpoint.step, "json").stat().st_mtime, UTC)

    def bests_by_run(self) -> Iterator[int]:
        """Give the best step after each run that trained the agent, the latest run first."""
        seen = set[str | None]()
        for checkpoint in self.described(range(self.steps, 0, -1)):
            if checkpoint.run_id not in seen:
                seen.add(checkpoint.run_id)
                yield checkpoint.best

    def keep_source(self, source: Source) -> None:
        """Store a copy of a user's learner, which the agent needs in order to play."""
        write_atomically(self.folder / source.file, source.content)

    def save(self, checkpoint: Checkpoint, weights: Tensors, state: Tensors | None) -> None:
        """Write a checkpoint, and then drop the earlier states that it replaces. Only a large one may lack a state."""
        step = checkpoint.step
        checkpoint.sha256["weights"] = write_tensors(self._writing(step, "weights.safetensors"), weights)
        if state is not None:
            checkpoint.sha256["state"] = write_tensors(self._writing(step, "state.safetensors"), state)
        self._save_description(checkpoint)
        if not checkpoint.is_large:
            self._drop(step - _KEPT_STATES, "state.safetensors")
        elif state is not None:
            self.remove_leftovers(checkpoint)

    def _save_description(self, checkpoint: Checkpoint) -> None:
        with self._writing(checkpoint.step, "json") as file:
            file.write(checkpoint.model_dump_json().encode())

    def remove_leftovers(self, last: Checkpoint | None) -> None:
        """Remove files that a kill left unfinished, and every state but that of a large last checkpoint.

        Only the run that has claimed the name may call this.
        """
        for path in self.folder.glob(f"{_UNFINISHED}*.tmp"):
            path.unlink()
        if last is None or last.is_large:
            for path in self.folder.glob("*.state.safetensors"):
                if last is None or path != self.state_path(last.step):
                    path.unlink()

    def discard_after(self, step: int) -> None:
        """Remove the later checkpoints, the latest first, so that their steps can be taken again."""
        for later in range(self.steps, step, -1):
            for part in ("json", "weights.safetensors", "state.safetensors"):
                self._drop(later, part)

    def release(self) -> None:
        """Let go of large weights that nothing will play. A store on disk holds none in memory."""


def list_stores(workspace: Workspace) -> list[CheckpointStore]:
    """List the workspace's saved agents by name, without the shipped ones."""
    folders = sorted(path.parent for path in workspace.agents.glob("*/000001.json"))
    return [CheckpointStore(workspace, folder.name) for folder in folders]


def latest_checkpoints(workspace: Workspace) -> list[Checkpoint]:
    """List the last readable checkpoint of each saved agent."""
    return [latest for store in list_stores(workspace) if (latest := store.latest())]
