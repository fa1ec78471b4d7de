"""The memories that learners sample from. Importing this imports torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...engine.env.batch_env import BatchEnv
from .memory import require_memory_for_settings
from .repeats import find_repeats

_USUAL_BYTES = 100e6
"""By default a buffer is no larger than this, since every checkpoint's state has all of it."""
_COPIES = 4
"""This many copies of a buffer exist while a checkpoint is written."""
_BYTES_AN_ACTION = 5
"""For each action a decision may keep a flag that says whether it is legal, and a float32."""
_BYTES_A_FEATURE = 4


def _decision_bytes(env: BatchEnv) -> int:
    return _BYTES_A_FEATURE * env.observation_size + _BYTES_AN_ACTION * env.action_count


def usual_capacity(env: BatchEnv, wanted: int, decisions_a_row: int = 1) -> int:
    """Return `wanted`, or a smaller round number of rows if that many would take more than 100 MB."""
    fitting = int(_USUAL_BYTES / (_decision_bytes(env) * decisions_a_row))
    to_one_digit = round(fitting, 1 - len(str(fitting)))
    return min(wanted, max(1, to_one_digit))


def require_room(env: BatchEnv, kept: int, games: int) -> None:
    """Raise InputError if memory cannot hold `kept` decisions in buffers, and those of `games` games in play."""
    decisions = kept + games * env.game.typical_moves
    needed = _COPIES * decisions * _decision_bytes(env)
    require_memory_for_settings({"Use smaller buffers or fewer games.": needed})


class Buffer(ABC):
    """A store of rows with named columns, which are defined by the first rows that are added.

    A row lies in one piece of memory, so sampling is quick.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.added = 0
        """This counts every row that it was ever offered."""
        self._rows = np.zeros(0, [])

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    @abstractmethod
    def _places(self, numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return where to store each new row, given its number among all rows that were ever offered.

        A row whose place is at or past the capacity is dropped.
        """

    def _write(self, places: np.ndarray, columns: Mapping[str, np.ndarray]) -> None:
        """Store rows at these places, and drop those whose place is past the end. The first call allocates."""
        kept = places < self.capacity
        if not kept.all():
            columns = {name: column[kept] for name, column in columns.items()}
        layout = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
        rows = np.zeros(np.count_nonzero(kept), np.dtype(layout, align=True))
        for name, column in columns.items():
            rows[name] = column
        if not len(self._rows):
            self._rows = np.zeros(self.capacity, rows.dtype)
        as_bytes = np.dtype((np.void, rows.itemsize))  # NumPy copies records field by field, which is far slower
        self._rows.view(as_bytes)[places[kept]] = rows.view(as_bytes)

    def add(self, rng: np.random.Generator, **columns: np.ndarray) -> None:
        """Offer new rows. Each keyword is a column, as an array with an entry for each row."""
        count = len(next(iter(columns.values())))
        self._write(self._places(self.added + np.arange(count), rng), columns)
        self.added += count

    def sample(self, count: int, rng: np.random.Generator, device: torch.device | str = "cpu") -> dict[str, Tensor]:
        """Draw rows with replacement, or take all if it has no more than `count`. Return each column as a tensor."""
        places = rng.integers(len(self), size=count) if len(self) > count else np.arange(len(self))
        drawn = self._rows.take(places)
        return {name: torch.from_numpy(drawn[name].copy()).to(device) for name in drawn.dtype.names or ()}

    def merged(self, rng: np.random.Generator) -> "Buffer":
        """Return a buffer with one row for each distinct `observation`, `legal` and `seat`, or this one if few repeat.

        A merged row has the sum of the rows' `weight` and the weighted mean of their `target`. A squared error or a
        cross-entropy has the same gradient as before, without the noise of drawing among those rows.
        """
        rows = self._rows[: len(self)]
        repeats = find_repeats(rows["observation"], rows["legal"], rows["seat"])
        if repeats is None:
            return self
        firsts, kinds = repeats
        weights = rows["weight"].astype(float)
        totals = np.bincount(kinds, weights)
        sums = np.stack([np.bincount(kinds, weights * column) for column in rows["target"].T], axis=1)
        merged = ReplayBuffer(len(firsts))
        merged.add(
            rng,
            **{name: rows[name][firsts] for name in ("observation", "legal", "seat")},
            target=(sums / totals[:, None]).astype(np.float32),
            weight=totals.astype(np.float32),
        )
        return merged

    def state(self) -> dict[str, Any]:
        columns = {name: self._rows[name][: len(self)] for name in self._rows.dtype.names or ()}
        return {"added": self.added, "capacity": self.capacity, "columns": columns}

    def load(self, state: Mapping[str, Any]) -> None:
        """Restore what `state` returned. If the capacity has changed, only the rows that it held count as offered."""
        held = min(state["added"], state["capacity"])
        self.added = state["added"] if state["capacity"] == self.capacity else held
        if held:
            self._write(np.arange(held), state["columns"])


class ReplayBuffer(Buffer):
    """A buffer that keeps the latest rows."""

    def _places(self, numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(numbers % self.capacity)


class Reservoir(Buffer):
    """A buffer that keeps a uniform sample of all the rows that it was ever offered (Vitter, 1985)."""

    def _places(self, numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.where(numbers < self.capacity, numbers, rng.integers(numbers + 1))
