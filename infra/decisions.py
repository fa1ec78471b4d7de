"""The decisions table. Its rows follow from the stored and imported games, so no job writes them.

They are worked out when a query first needs them, and cached in each run's folder until their source changes.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset

from ..engine.errors import InputError
from ..engine.games.record_files import placed
from ..engine.transcripts import PlacedGame
from .game_rows import game_of, imported_files, transcribed
from .parts import is_readable, is_whole, rows_in, run_of, sound_parts, write_rows
from .runs import Run
from .tables import ID_COLUMNS, TABLES, ids_of
from .workspace import Workspace, writing_atomically

NAME = "decisions"

_Rows = Iterator[dict[str, Any]]


class _Source(NamedTuple):
    """A file of games, from which rows of the decisions table are worked out."""

    run: Run
    path: Path
    """The cached rows are up to date while they have this file's modification time."""
    rows: Callable[[], _Rows]

    @property
    def cached(self) -> Path:
        """This file holds the rows once they have been worked out."""
        return self.run.decisions / f"{self.path.stem}.parquet"


def _decision_rows(ids: dict[str, Any], games: Iterable[PlacedGame]) -> _Rows:
    for key, transcript in games:
        place = ids | key._asdict()
        for decision in transcript.decisions():
            yield place | decision


def _rows_of_part(workspace: Workspace, part: Path) -> _Rows:
    game = None
    for row in rows_in(part):
        game = game or game_of(workspace, row)
        yield from _decision_rows({name: row[name] for name in ID_COLUMNS}, transcribed(game, [row]))


def _rows_of_import(run: Run) -> _Rows:
    return _decision_rows(ids_of(run.stored()), placed(imported_files(run).replays()))


def _sources(workspace: Workspace, run_ids: Iterable[str] | None) -> Iterator[_Source]:
    wanted = None if run_ids is None else set(run_ids)
    for part in sound_parts(workspace, "games"):
        if wanted is None or run_of(part) in wanted:
            yield _Source(Run(workspace.runs / run_of(part)), part, partial(_rows_of_part, workspace, part))
    for run in Run.all(workspace):
        if wanted is not None and run.run_id not in wanted:
            continue
        if run.later_games.exists():
            yield _Source(run, run.later_games, partial(_rows_of_part, workspace, run.later_games))
        if run.imported_file(0).exists():
            yield _Source(run, run.imported_file(0), partial(_rows_of_import, run))


def _up_to_date(source: _Source) -> Path | pa.Table:
    """Give the file of a source's rows, or the rows themselves where the workspace cannot be written."""
    changed = source.path.stat().st_mtime_ns
    if is_whole(source.cached) and source.cached.stat().st_mtime_ns == changed:
        return source.cached
    if not os.access(source.run.folder, os.W_OK):
        return pa.Table.from_pylist(list(source.rows()), TABLES[NAME])
    with writing_atomically(source.cached) as file:
        write_rows(file, TABLES[NAME], source.rows())
    os.utime(source.cached, ns=(changed, changed))
    return source.cached


def decisions_of(workspace: Workspace, run_ids: Iterable[str] | None = None) -> pyarrow.dataset.Dataset:
    """Give the rows of these runs, or of all. A run whose games cannot be played again is left out with a warning."""
    found = []
    for source in _sources(workspace, run_ids):
        try:
            with suppress(FileNotFoundError):  # its run was deleted just now
                found.append(_up_to_date(source))
        except InputError as error:
            warnings.warn(f"the decisions of run {source.run.run_id} are left out: {error}", stacklevel=1)
    files = [str(rows) for rows in found if isinstance(rows, Path)]
    in_memory = [pyarrow.dataset.dataset(rows) for rows in found if not isinstance(rows, Path)]
    on_disk = pyarrow.dataset.dataset(files, TABLES[NAME], format="parquet")
    return pyarrow.dataset.dataset([on_disk, *in_memory]) if in_memory else on_disk


def drop_damaged_decisions(workspace: Workspace) -> bool:
    """Remove the cached rows that cannot be read, so that they are worked out again. Tell whether there were any."""
    broken = [path for run in Run.all(workspace) for path in run.decisions.glob("*.parquet") if not is_readable(path)]
    for path in broken:
        path.unlink(missing_ok=True)
    return bool(broken)
