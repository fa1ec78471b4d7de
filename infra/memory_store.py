"""Checkpoints that are kept in memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any

from ..agents.learning.interface import Tensors
from ..agents.learning.method import Source
from .checkpoints import Checkpoint, CheckpointStore


class MemoryStore(CheckpointStore):
    """A checkpoint store for a run that records nothing, or for an agent whose files came from elsewhere."""

    def __init__(self, name: str, files: Mapping[str, bytes] | None = None) -> None:
        self.name = name
        self.folder = Path(name)
        self._files = dict(files or {})
        self._lent_weights: dict[int, Tensors] = {}

    def claimed(self) -> AbstractContextManager[object]:
        return nullcontext()

    def keep_source(self, source: Source) -> None:
        """Do nothing, since the running job has the learner's source."""

    def save(self, checkpoint: Checkpoint, weights: Tensors, state: Tensors | None) -> None:
        """Keep a checkpoint. Of large ones only the latest weights are kept, as the learner's own arrays."""
        if checkpoint.is_large:
            self._lent_weights = {checkpoint.step: weights}
            self._save_description(checkpoint)
        else:
            super().save(checkpoint, weights, state)

    def tensors(self, step: int, part: str = "weights") -> Tensors:
        if part == "weights" and step in self._lent_weights:
            return self._lent_weights[step]
        return super().tensors(step, part)

    def release(self) -> None:
        self._lent_weights = {}

    def remove_leftovers(self, last: Checkpoint | None) -> None:
        """Do nothing, since nothing in memory outlasts a kill."""

    def _file_names(self) -> Iterable[str]:
        return list(self._files)

    def _checkpoint_from(self, fields: dict[str, Any]) -> Checkpoint:
        return Checkpoint.model_validate(fields)

    def _open(self, name: str) -> BufferedIOBase:
        if name not in self._files:
            raise FileNotFoundError(name)
        return BytesIO(self._files[name])

    @contextmanager
    def _writing(self, step: int, part: str) -> Iterator[BufferedIOBase]:
        file = BytesIO()
        yield file
        self._files[self._path(step, part).name] = file.getvalue()

    def _drop(self, step: int, part: str) -> None:
        self._files.pop(self._path(step, part).name, None)
