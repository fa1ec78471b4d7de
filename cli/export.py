"""Writing stored results as files for other tools."""

from pathlib import Path

import pandas as pd

from ..charts.cells import Table, data_cell, table_of
from ..charts.standings import printed_standings
from ..charts.sweeps import printed_sweep
from ..charts.table_text import MAX_ROWS, TABLE_SUFFIXES
from ..engine.capabilities import WritesRecords
from ..engine.errors import InputError
from ..engine.games.registry import WRITTEN_SUFFIXES
from ..flows.bundles.writing import bundle_of
from ..flows.jobs.exploit import ExploitReport
from ..flows.jobs.history import HistoryReport
from ..flows.jobs.job import GamesReport, Report
from ..flows.jobs.learning_reports import LearningReport
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.registry import report_model_of
from ..flows.jobs.solve import SolveReport
from ..flows.jobs.stored_runs import stored_report
from ..flows.jobs.sweep import SweepReport
from ..flows.jobs.table import TableReport
from ..infra.exports import database, safe_csv, with_distinct_names, with_shown_values, write_new
from ..infra.game_rows import replayed
from ..infra.leagues import rounds_of
from ..infra.results import frame, query, select
from ..infra.runs import Run, list_runs
from ..infra.stored_games import stored_games
from ..infra.workspace import Workspace
from .figure_files import write_table
from .handout import Handout
from .learning_reports import seeds_per_setting
from .marks import standings_csv_table
from .site import Site, export_site

_TABLES_BY_KIND = {"sweep": "cells", "tune": "trials"}
"""These result tables hold the main figures of these kinds of job."""


def export_results(
    workspace: Workspace,
    path: Path,
    *,
    run_id: str | None,
    league: str | None,
    sql: str | None,
    entrant: str | None,
    caption: str | None,
) -> None:
    """Write a file in the format that its suffix names. Without a run or a league, it is of the latest ranking."""
    suffix = path.suffix.lower()
    if sum(choice is not None for choice in (run_id, league, sql)) > 1:
        raise InputError("give only one of --run, --league and --sql")
    if (sql and suffix not in (".csv", *TABLE_SUFFIXES)) or (entrant and suffix != ".html"):
        raise InputError("--sql writes a .csv file or a .tex or .md table, and --entrant an .html file")
    run_ids = _chosen_runs(workspace, run_id, league)
    if sql and suffix in TABLE_SUFFIXES:
        write_table(_query_table(workspace, sql), path, caption)
    elif sql:
        write_new(path, safe_csv(query(sql, workspace=workspace.root)))
    elif suffix == ".duckdb":
        write_new(path, database(workspace, run_ids))
    elif suffix in (".csv", *TABLE_SUFFIXES, ".html", ".zip", *WRITTEN_SUFFIXES):
        _export_run(workspace, _last_run(workspace, run_ids), path, entrant=entrant, caption=caption)
    else:
        suffixes = f".duckdb, .csv, .tex, .md, .html, .zip or {' or '.join(WRITTEN_SUFFIXES)}"
        raise InputError(f"the file must end in {suffixes}, and a site's folder in /")


def _export_run(workspace: Workspace, run: Run, path: Path, *, entrant: str | None, caption: str | None) -> None:
    """Write a file in one of the formats that hold a single run."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        write_table(_printed_table(stored_report(run)), path, caption)
    elif suffix == ".csv":
        write_new(path, safe_csv(_main_table(workspace, stored_report(run))))
    elif suffix == ".zip":
        write_new(path, bundle_of(workspace, run))
    elif suffix == ".html":
        handout = Handout(workspace, _ranking_of(run))
        write_new(path, handout.whole_page() if entrant is None else handout.private_page(entrant, with_charts=True))
    else:
        write_new(path, _records(workspace, run))


def export_folder(
    workspace: Workspace, folder: Path, *, run_id: str | None, league: str | None, url: str | None
) -> Site:
    """Write the site of a run, of a league's latest round, or else of the latest ranking."""
    if run_id is not None and league is not None:
        raise InputError("give only one of --run and --league")
    run = _last_run(workspace, _chosen_runs(workspace, run_id, league))
    return export_site(workspace, _ranking_of(run), folder, url)


def _chosen_runs(workspace: Workspace, run_id: str | None, league: str | None) -> list[str] | None:
    """List the ids of the runs that the flags name, the latest last. It is None if they name none."""
    if run_id:
        return [Run.find(workspace, run_id).run_id]
    if league:
        return [played.run_id for played in rounds_of(workspace, league)]
    return None


def _last_run(workspace: Workspace, run_ids: list[str] | None) -> Run:
    return Run.find(workspace, run_ids[-1] if run_ids else _latest_ranking(workspace))


def _ranking_of(run: Run) -> RankingReport:
    report = stored_report(run)
    if not isinstance(report, RankingReport):
        raise InputError(f"run {run.run_id} is no tournament or league, so it has no standings")
    return report


def _latest_ranking(workspace: Workspace) -> str:
    for record in list_runs(workspace):
        if record.status == "completed" and issubclass(report_model_of(record.kind), RankingReport):
            return record.run_id
    raise InputError("this workspace has no finished tournament or league; name another run with --run")


def _only_games(report: GamesReport) -> InputError:
    sql = f"FROM decisions WHERE run_id = '{report.run_id}'"
    return InputError(f'run {report.run_id} only holds games, so it has no table of its own; try --sql "{sql}"')


def _main_table(workspace: Workspace, report: Report) -> pd.DataFrame:
    """Return the table that a run's CSV file holds, with its returns both raw and in the shown unit."""
    if isinstance(report, GamesReport):
        raise _only_games(report)
    if isinstance(report, RankingReport):
        return standings_csv_table(report)
    if isinstance(report, TableReport):
        return with_shown_values(frame(report.standings), report.units)
    if isinstance(report, HistoryReport):
        return with_shown_values(frame(report.history), report.units)
    if isinstance(report, SolveReport) and report.spots:
        return table_of(report.table())
    if isinstance(report, ExploitReport) and report.variant:
        return table_of(report.table())
    name = "curves" if isinstance(report, LearningReport) else _TABLES_BY_KIND.get(report.kind)
    if name is None:
        return table_of(report.table())
    table = select(workspace, f"FROM {name} WHERE run_id = ?", [report.run_id]).to_pandas()
    if table["game"].nunique() < 2:
        return with_shown_values(table, report.units)
    # A grid can vary the game, and with its blinds the scale of its unit.
    by_game = [with_shown_values(rows, workspace.game(game).unit) for game, rows in table.groupby("game")]
    return pd.concat(by_game).sort_index()


def _printed_table(report: Report) -> Table:
    """Return the table that a run printed, with the words that it needs to stand alone."""
    if isinstance(report, GamesReport):
        raise _only_games(report)
    if isinstance(report, RankingReport):
        return printed_standings(report, report.units)
    if isinstance(report, SweepReport):
        return printed_sweep(report.cells, report.units, report.fair_contenders)
    if isinstance(report, SolveReport) and report.spots:
        return report.printed_spots()
    if not isinstance(report, LearningReport) or not report.settings:
        return Table(report.table(), f"{report.finding()} Returns are in {report.shown_unit}, with 95% margins.")
    caption = f"{report.method} in {report.game}, at the best checkpoint."
    seeds = seeds_per_setting(report)
    if seeds > 1:
        caption += f" Figures are means across {seeds} seeds, with 95% intervals."
    elif any(figure.ci95 for setting in report.settings for figure in setting.figures.values()):
        caption += " Intervals are 95%."
    return Table(report.table(), caption)


def _query_table(workspace: Workspace, sql: str) -> Table:
    rows = with_distinct_names(select(workspace, sql, most_rows=MAX_ROWS + 1)).to_pylist()
    return Table([{name: data_cell(cell) for name, cell in row.items()} for row in rows])


def _records(workspace: Workspace, run: Run) -> str:
    """Write a run's stored games in their game's own file format."""
    game, rows = stored_games(workspace, run.run_id)
    if not isinstance(game, WritesRecords):
        raise InputError(f"{game.name} has no file format for its games; `sparring sql 'FROM games'` shows them")
    return game.write_records([(replayed(game, row), row["agents"]) for row in rows])
