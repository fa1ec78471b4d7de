"""How the players of a run, of an agent's sample or of imported records play."""

import tempfile
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd
import streamlit as st

from ..charts.cells import Rows, table_of
from ..charts.player_text import (
    biggest_title,
    breakdown_table,
    interval_sentences,
    player_sentence,
    player_tables,
    pot_row,
)
from ..charts.players import winnings_chart
from ..charts.wording import counted
from ..engine.errors import InputError
from ..engine.files import StreamedFile
from ..engine.games.record_files import RecordFiles
from ..engine.records import Unread
from ..engine.stats.definition import Statistic
from ..engine.stats.players import PlayerStats, Stats
from ..flows.jobs.games_to_study import Sample, deal_again
from ..flows.jobs.job import JobSpec
from ..flows.jobs.runner import Watcher
from ..infra.game_runs import import_records
from ..infra.parts import parts_of_run
from ..infra.runs import Run
from ..infra.stored_games import can_deal_again, has_few_games, stats_of_run
from ..infra.workspace import Workspace
from . import url_state
from .access import is_read_only
from .controls import choose, choose_flag
from .data import Drawn, fitting_agents
from .forms import choose_game
from .stored_games import RECORD_SUFFIXES, WATCH_COLUMN, choose_run, runs_to_study, watch_link
from .widgets import heading, nothing_yet, plain, show_chart, show_table, warn

_MOST_PLAYERS = 200
_REMEMBERED_RUNS = 8
_PLAYER = "player"
_UPLOAD = "records to import"
_TROUBLE = "trouble with an upload"


@lru_cache(maxsize=_REMEMBERED_RUNS)
def _counted(workspace: Workspace, run: Run, changes: tuple[int, ...]) -> tuple[Stats, list[Unread]]:
    """Count a run's games. That takes seconds, so it is kept by `changes`, the times of the run's own files."""
    return stats_of_run(workspace, run)


def _stats(workspace: Workspace, run: Run) -> tuple[Stats, list[Unread]]:
    files = [*parts_of_run(workspace, run.run_id), run.later_games, run.imported_file(0)]
    with st.spinner("Going through the games"):
        return _counted(workspace, run, tuple(file.stat().st_mtime_ns for file in files if file.exists()))


def _go_to(run_id: str) -> None:
    url_state.change("run", [run_id], resets=(_PLAYER,))


def _import_uploads() -> None:
    """Keep the uploaded files as a run, so that links into them last."""
    uploads = st.session_state[_UPLOAD]
    if not uploads:
        return
    with tempfile.TemporaryDirectory() as folder:
        files = [StreamedFile(Path(folder, str(number)), upload.name) for number, upload in enumerate(uploads)]
        for file, upload in zip(files, uploads, strict=True):
            file.path.write_bytes(upload.getvalue())
        try:
            record = import_records(Workspace.open(), RecordFiles.of(files[0].name, files))
            _go_to(record.run_id)
        except InputError as error:
            st.session_state[_TROUBLE] = str(error)


def _offer_upload() -> None:
    with st.popover("From files", icon=":material/upload:"):
        label = "Hand histories or Schafkopf records. They are kept in the workspace."
        st.file_uploader(label, RECORD_SUFFIXES, accept_multiple_files=True, key=_UPLOAD, on_change=_import_uploads)
    if trouble := st.session_state.pop(_TROUBLE, None):
        warn(trouble)


def _offer_sample() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        game = choose_game(stored=True, resets=("agent",))
        agent = choose("Agent", fitting_agents(game))
        is_wanted = st.button("Play fresh deals", type="primary")
    if is_wanted:
        with st.spinner("Playing"):
            sample = Sample(game, agent, against=None, deals=None, seed=JobSpec(game=game.spec).seed)
            run = sample.store(Workspace.open(), Watcher())
            _go_to(run.run_id)


def _offer_more_deals(workspace: Workspace, run: Run) -> None:
    place = st.empty()
    with place.container(horizontal=True, vertical_alignment="center"):
        is_wanted = st.button("Deal it again", type="primary")
        st.markdown("This run kept only its first games. Its agents can play the same deals again.")
    if is_wanted:
        with st.spinner("Dealing again"):
            deal_again(workspace, run, None, Watcher())
        place.empty()


def players() -> None:
    """Draw the Players page."""
    finding = heading("Players")
    workspace = Workspace.open()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices = st.container(horizontal=True, vertical_alignment="bottom")
        if not is_read_only():
            _offer_upload()
        wants_sample = not is_read_only() and choose_flag("From an agent")
    if wants_sample:
        _offer_sample()
    runs = runs_to_study()
    if runs.empty:
        nothing_yet("stored game", "sparring stats holdem @house_holdem")
        return
    with choices:
        run = Run.find(workspace, choose_run(runs, resets=(_PLAYER,)))
    record = run.read()
    if has_few_games(run, record) and not is_read_only():
        _offer_more_deals(workspace, run)
    stats, unread = _stats(workspace, run)
    by_name = {player.player: player for player in stats.players}
    busiest = list(by_name)[:_MOST_PLAYERS]
    linked = [name for name in url_state.wanted(_PLAYER) if name in by_name]
    listed = list(dict.fromkeys(busiest + linked))
    with choices:
        player = by_name[choose("Player", listed, record.spec.get("player"))]
    finding(player_sentence(stats, player))
    _show_everyone(stats, [by_name[name] for name in listed])
    _show_player(run, stats, player)
    notes = interval_sentences(stats) + [records.sentence() for records in unread]
    deals = record.spec.get("deals", 0)
    if can_deal_again(record) and deals > stats.deals:
        notes.append(f"These are {stats.deals:,} of the run's {deals:,} deals.")
    if len(listed) < len(by_name):
        notes.append(f"Of {counted(len(by_name), 'player')}, those who played most are listed.")
    st.caption(plain(" ".join(notes)))


def _show_everyone(stats: Stats, players: Sequence[PlayerStats]) -> None:
    for title, table in player_tables(stats, players).items():
        st.subheader(title, anchor=False)
        download = partial(_with_counts, table.rows, players, stats.definition.tables[title])
        show_table(title.lower().replace(" ", "_"), table.rows, table.caption, download=download, pinned="Player")


def _with_counts(rows: Rows, players: Sequence[PlayerStats], statistics: Sequence[Statistic]) -> pd.DataFrame:
    """Lay a table out for a spreadsheet, where each count needs a column of its own."""
    counted_rows = [
        {**row, **{f"{each.title} count": player.figures[each.key].chances for each in statistics if each.title in row}}
        for row, player in zip(rows, players, strict=True)
    ]
    return table_of(counted_rows)


def _show_player(run: Run, stats: Stats, player: PlayerStats) -> None:
    st.header(plain(player.player), anchor=False)
    for breakdown in stats.definition.breakdowns:
        table = breakdown_table(stats, player, breakdown)
        if table.rows:
            st.subheader(f"By {breakdown.key}", anchor=False)
            show_table(f"by_{breakdown.key}", table.rows, table.caption)
        if chart := winnings_chart(stats, player, breakdown.key):
            show_chart(Drawn(f"winnings_by_{breakdown.key}", chart), "stretch")
    if player.biggest:
        st.subheader(biggest_title(stats), anchor=False)
        rows = [
            pot_row(stats, pot) | {"Game": watch_link(run.run_id, pot.game, pot.seat, pot.first_move)}
            for pot in player.biggest
        ]
        show_table("biggest", rows, Game=WATCH_COLUMN)
