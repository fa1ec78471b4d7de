"""Runs that only hold games: imported records, an agent's sample, and a person's play. They need no server."""

import hashlib
import shutil
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..engine.errors import InputError
from ..engine.game import Game, State
from ..engine.games.record_files import RecordFiles
from ..engine.sitting import YOU
from .results import write_table
from .runs import IMPORT, PLAY, RUN_ID_DIGITS, ReportSummary, Run, RunRecord, new_run_id
from .workspace import Workspace, write_atomically, writing_atomically

GAMES_IN_A_PART = 100
"""A person's latest games are written again after each one, so a part stays small."""


class _GamesSummary(ReportSummary):
    """The report of a run that only holds games. It has the fields that all reports have, and a title."""

    run_id: str
    unit: str
    shown_unit: str
    shown_scale: float
    title: str


def new_record(kind: str, game: Game, title: str, seed: int = 0, spec: dict[str, Any] | None = None) -> RunRecord:
    """Make the record of a run that only holds games. Such a run is complete from the start."""
    return RunRecord(
        run_id=new_run_id(),
        kind=kind,
        game=game.identity,
        title=title,
        seed=seed,
        spec=spec or {},
        status="completed",
        progress=1.0,
    )


def keep_record(workspace: Workspace, game: Game, record: RunRecord) -> None:
    """Store such a run's record and report, and a copy of its game if that is a user's."""
    workspace.create()
    workspace.keep_game(game)
    run = Run(workspace.runs / record.run_id)
    summary = _GamesSummary(
        **record.model_dump(include={"run_id", "kind", "seed", "seconds", "title"}),
        game=game.spec,
        unit=game.unit.raw,
        shown_unit=game.unit.shown,
        shown_scale=game.unit.scale,
    )
    write_atomically(run.report, summary.model_dump_json())
    record.ended = datetime.now(UTC)
    run.write(record)


def import_records(workspace: Workspace, records: RecordFiles) -> RunRecord:
    """Keep a copy of these files as a run. Its id follows from their content, so they are never imported twice."""
    next(iter(records.replays()))  # this refuses files without a game before anything is stored
    digest = hashlib.sha256()
    for file in records.files:
        with file.path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    names = [Path(file.name).name for file in records.files]
    title = names[0] if len(names) == 1 else f"{len(names):,} files, from {names[0]} on"
    record = new_record(IMPORT, records.game, title, spec={"files": names})
    record.run_id = digest.hexdigest()[:RUN_ID_DIGITS]
    run = Run(workspace.runs / record.run_id)
    workspace.create()
    for number, file in enumerate(records.files):
        with file.path.open("rb") as source, writing_atomically(run.imported_file(number)) as copy:
            shutil.copyfileobj(source, copy)
    keep_record(workspace, records.game, record)
    return record


class PlayRecorder:
    """A callback that stores each game of a person's sitting as soon as it ends. The first game creates the run."""

    def __init__(self, workspace: Workspace, game: Game, opponents: Sequence[str], seed: int) -> None:
        self._workspace = workspace
        self._game = game
        title = f"you against {', '.join(opponents)}"
        spec = {"game": game.spec, "agents": list(opponents), "player": YOU}
        self._record = new_record(PLAY, game, title, seed, spec)
        self._run = Run(workspace.runs / self._record.run_id)
        self._rows: list[dict[str, Any]] = []
        self.run_id: str | None = None
        """This is None until a game has been stored."""

    def __call__(self, variant: Game, deal: int, names: Sequence[str], ended: State) -> None:
        """Store a game. Its variant has the stacks that were carried over. A full disk does not end the play."""
        if len(self._rows) == GAMES_IN_A_PART:
            self._rows.clear()
        self._rows.append(
            {
                "game": variant.identity,
                "table_id": 0,
                "seed": self._record.seed,
                "deal": deal,
                "rotation": 0,
                "agents": list(names),
                "moves": [move.action for move in ended.history],
                "returns": list(ended.returns()),
            }
        )
        try:
            if self.run_id is None or not self._run.folder.exists():
                keep_record(self._workspace, self._game, self._record)
            write_table(self._workspace, self._record, "games", self._rows, f"from-{self._rows[0]['deal']:06}")
            self._record.ended = datetime.now(UTC)
            self._run.write(self._record)
        except (InputError, OSError) as error:
            warnings.warn(f"your games cannot be saved: {error}", stacklevel=1)
        else:
            self.run_id = self._record.run_id
