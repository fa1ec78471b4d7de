"""`sparring decisions`: putting a file's games, or more of a run's, into the decisions table."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..engine.errors import InputError
from ..flows.jobs.games_to_study import deal_again
from ..infra.decisions import decisions_of
from ..infra.game_runs import import_records
from ..infra.runs import Run
from ..infra.stored_games import can_deal_again
from ..infra.workspace import Workspace
from .compiling import compiling_notice
from .replaying import report_unread
from .running import watched
from .subjects import are_records, is_run, record_files
from .terminal import print_json, say


class _Filled(NamedTuple):
    """The run whose games are now at hand, and how many they are."""

    run_id: str
    counts: dict[str, int]
    """These are keys of the JSON."""
    sentence: str


def fill_decisions(subjects: Sequence[str], deals: int | None, as_json: bool) -> None:
    """Import files of records, or deal a run again, and say how many decisions that gave."""
    workspace = Workspace.open()
    with compiling_notice():
        if is_run(subjects) and not are_records(subjects):
            filled = _deal_again(workspace, subjects[0], deals)
        elif deals:
            raise InputError("--deals is for a run; all the records of a file are imported")
        else:
            filled = _import(workspace, subjects)
        rows = decisions_of(workspace, [filled.run_id]).count_rows()
    if as_json:
        print_json({"run_id": filled.run_id, "decisions": rows, **filled.counts})
        return
    say(f"{filled.sentence} The decisions table has {rows:,} rows for it.")
    query = f"SELECT agent, kind, count(*) FROM decisions WHERE run_id = '{filled.run_id}' GROUP BY ALL"
    say(f'Try: sparring stats {filled.run_id}\nOr:  sparring sql "{query}"', style="dim")


def _deal_again(workspace: Workspace, run_id: str, deals: int | None) -> _Filled:
    run = Run.find(workspace, run_id)
    if not deals and not can_deal_again(run.read()) and decisions_of(workspace, [run.run_id]).count_rows():
        return _Filled(run.run_id, {}, f"Run {run.run_id} has no more games to give.")
    dealt = watched(partial(deal_again, workspace, run, deals))
    if dealt.deals < dealt.of_deals:
        extent = f"{dealt.deals:,} of its {dealt.of_deals:,} deals; --deals adds more"
    else:
        extent = f"all its {dealt.deals:,} deals"
    return _Filled(run.run_id, dealt._asdict(), f"Run {run.run_id} has the games of {extent}.")


def _import(workspace: Workspace, subjects: Sequence[str]) -> _Filled:
    files = record_files(subjects)
    replays = files.replays()
    games = sum(1 for _ in replays)  # this refuses a file without a readable game before anything is stored
    record = import_records(workspace, files)
    report_unread(replays.unread)
    sentence = f"Run {record.run_id} keeps the {games:,} games of {files.name}."
    return _Filled(record.run_id, {"games": games, "skipped": replays.skipped}, sentence)
