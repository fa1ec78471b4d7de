"""Finding a run's games: those that it kept, those that were dealt again later, and imported ones."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import pyarrow.compute
import pyarrow.parquet

from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.record_files import placed
from ..engine.match import KEPT_DEALS
from ..engine.records import Replay, Unread
from ..engine.stats.players import Stats, stats_of
from ..engine.transcripts import GameKey
from .game_rows import game_of, imported_files, transcribed
from .parts import is_readable, is_whole, rows_in, write_rows
from .results import select
from .runs import IMPORT, Run, RunRecord
from .tables import TABLES, Row, ids_of
from .workspace import Workspace, writing_atomically

KINDS_TO_DEAL_AGAIN = ("tournament", "league", "sweep")


def kept_games(workspace: Workspace, run_id: str) -> list[dict[str, Any]]:
    """Give a run's rows of the games table, in order."""
    games = select(workspace, "FROM games WHERE run_id = ? ORDER BY table_id, deal, rotation", [run_id])
    return list(games.to_pylist())


def stored_games(workspace: Workspace, run_id: str) -> tuple[Game, list[dict[str, Any]]]:
    """Return a run's game and its rows of the games table, or raise InputError if it has no such rows."""
    rows = kept_games(workspace, run_id)
    if not rows:
        raise InputError(f"run {run_id} has no stored games")
    return game_of(workspace, rows[0]), rows


def can_deal_again(record: RunRecord) -> bool:
    return record.kind in KINDS_TO_DEAL_AGAIN and record.status == "completed"


def has_few_games(run: Run, record: RunRecord) -> bool:
    """Tell whether a run could give more games than the few that every run keeps, and was never asked to."""
    if not can_deal_again(record) or is_whole(run.later_games):
        return False
    return bool(record.spec.get("keep_deals", 0) <= KEPT_DEALS < record.spec.get("deals", 0))


def keep_later_games(run: Run, record: RunRecord, rows: Iterable[Row]) -> None:
    """Store the games that were dealt again, which come in the order of their deals, in place of any before.

    They stay out of the games table, from which handouts and sites draw the hands that entrants may see.
    """
    ids = ids_of(record)
    with writing_atomically(run.later_games) as file:
        write_rows(file, TABLES["games"], (ids | dict(row) for row in rows))


def later_deals(run: Run) -> int:
    """Tell up to which deal a run has been dealt again. A damaged file counts as none, so it is made afresh."""
    if not is_readable(run.later_games):
        return 0
    deals = pyarrow.parquet.read_table(run.later_games, columns=["deal"], partitioning=None)["deal"]
    return int(pyarrow.compute.max(deals).as_py()) + 1 if len(deals) else 0


def later_game(run: Run, key: GameKey) -> Row | None:
    """Find one of the games that were dealt again after a run."""
    if not is_whole(run.later_games):
        return None
    filters = [(column, "=", value) for column, value in key._asdict().items()]
    rows: list[Row] = pyarrow.parquet.read_table(run.later_games, filters=filters, partitioning=None).to_pylist()
    return rows[0] if rows else None


def imported_game(run: Run, number: int) -> Replay:
    """Read one game of an import. They are numbered from one."""
    entry = next(itertools.islice(imported_files(run).entries(), number - 1, None), None)
    if entry is None:
        raise InputError(f"run {run.run_id} has no record {number:,}")
    return entry.read()


def _all_rows(workspace: Workspace, run: Run) -> tuple[Game, Iterator[Row]]:
    """Give all the games that a run has, in the order of their deals."""
    kept = kept_games(workspace, run.run_id)
    later = rows_in(run.later_games) if is_readable(run.later_games) else iter(())
    by_deal = itemgetter("deal")
    rows = heapq.merge(sorted(kept, key=by_deal), later, key=by_deal)
    first = next(rows, None)
    if first is None:
        raise InputError(f"run {run.run_id} has no stored games. For a saved agent's play: sparring stats @NAME")
    return game_of(workspace, first), itertools.chain([first], rows)


def stats_of_run(workspace: Workspace, run: Run) -> tuple[Stats, list[Unread]]:
    """Count a run's games, and list any imported records that had to be passed over."""
    if run.read().kind == IMPORT:
        files = imported_files(run)
        replays = files.replays()
        return stats_of(files.game, placed(replays)), replays.unread
    game, rows = _all_rows(workspace, run)
    return stats_of(game, transcribed(game, rows)), []
