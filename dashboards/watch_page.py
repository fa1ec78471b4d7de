"""Stepping through a stored game, or one from an uploaded record."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from ..charts.cells import Number, count_cell
from ..engine.betting import rounded
from ..engine.errors import located
from ..engine.files import TextFile, decoded
from ..engine.formatting import number_text
from ..engine.game import State
from ..engine.games.registry import reader_of
from ..engine.records import Entry, Replay, Replays
from ..engine.seating import distinct_names
from ..engine.transcripts import GameKey
from ..infra.game_rows import replayed
from ..infra.runs import IMPORT, Run
from ..infra.stored_games import imported_game, later_game
from ..infra.workspace import Workspace
from . import url_state
from .access import is_read_only
from .controls import choose, choose_number
from .data import ask
from .pictures import show_picture
from .stored_games import RECORD_SUFFIXES, WATCH_COLUMN, choose_run, games_of, runs_to_study, watch_link
from .widgets import ShowFinding, heading, nothing_yet, plain, show_table

_MOVE = "move"
_FILE = "file"
_MOST_FAULTS = 500
_MOST_MOVES_IN_SIGHT = 10
_DIGITS = 6
_REMEMBERED_RECORDS = 16
_GAME_KEY = re.compile(r"([0-9]{1,9})\.([0-9]{1,15})\.([0-9]{1,9})")
_PICTURE_AND_NOTES = (5, 2)
_FAULTS = "FROM faults WHERE run_id = ? ORDER BY table_id, deal, rotation, move"


def _choose_move(last: int) -> int:
    """Ask how many moves to show. Back leaves the game, however many steps were taken in it."""

    def go(by: int) -> None:
        shown = min(max(st.session_state[_MOVE] + by, 0), last)
        url_state.change(_MOVE, [str(shown)], is_step=False)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        buttons = st.container(horizontal=True, width="content")
        shown = choose_number("Moves played", 0, 0, max(1, last), key=_MOVE, kind="slider", is_step=False)
    buttons.button("Back", on_click=go, args=(-1,), disabled=shown == 0, shortcut="Left")
    buttons.button("Next", on_click=go, args=(1,), disabled=shown >= last, shortcut="Right", type="primary")
    return min(shown, last)


def _amount(won: float) -> str:
    return number_text(won, _DIGITS, signed=bool(won))


def result_sentence(names: Sequence[str], ended: State, unit: str) -> str:
    """Say what changed hands, and name the score as such where a game is scored by something else."""
    payouts = ended.payouts()
    if any(payouts):
        best = max(payouts)
        winners = [name for name, won in zip(names, payouts, strict=True) if won == best]
        verb = "win" if best >= 0 else "lose"
        amount = f"{number_text(abs(best), _DIGITS)} {unit}"
        who = f"{winners[0]} {verb}s" if len(winners) == 1 else f"{' and '.join(winners)} each {verb}"
        sentence = f"In this game {who} {amount}."
    else:
        sentence = "In this game nobody wins or loses anything."
    scores = ended.returns()
    if scores == payouts:
        return sentence
    seat = max(range(len(names)), key=scores.__getitem__)
    score = f"{number_text(scores[seat], signed=True)} {unit}"
    return f"{sentence} The rankings count the {ended.score_name} instead, where {names[seat]} has the best: {score}."


def _asked_game() -> GameKey | None:
    """Read the game that the URL names, as in `table=0&deal=12.1`."""
    found = _GAME_KEY.fullmatch(f"{url_state.wanted_value('table', '0')}.{url_state.wanted_value('deal')}")
    return GameKey(*map(int, found.groups())) if found else None


def _choose_game(run: Run) -> tuple[Mapping[str, Any], int]:
    """Ask for one of a run's stored games, and the seat to see it from. A link may name one that was dealt later."""
    _, rows = games_of(run.run_id)
    asked = _asked_game()
    later = later_game(run, asked) if asked else None
    if later:
        rows = [*rows, dict(later)]
    tables = {str(row["table_id"]): f"{row['table_id']}: {', '.join(sorted(set(row['agents'])))}" for row in rows}
    table = choose("Table", tables, resets=(_MOVE,))
    games = {f"{row['deal']}.{row['rotation']}": row for row in rows if str(row["table_id"]) == table}
    titles = {key: key.replace(".", ", rotation ") for key in games}
    row = games[choose("Deal", titles, resets=(_MOVE,))]
    seats = {str(seat): f"{seat}: {name}" for seat, name in enumerate(distinct_names(row["agents"]))}
    return row, int(choose("Seen by", seats))


def _show_from_a_run(finding: ShowFinding) -> None:
    runs = runs_to_study()
    if runs.empty:
        nothing_yet("stored game", "sparring tournament holdem equity all_in")
        return
    with st.container(horizontal=True):
        run = Run.find(Workspace.open(), choose_run(runs, resets=("table", "deal", _MOVE)))
        record = run.read()
        if record.kind == IMPORT:
            show_game = partial(_show_record, finding, record.title, _choose_import(run))
        else:
            row, seat = _choose_game(run)
            show_game = partial(_show_stored, finding, run.run_id, row, seat)
    show_game()  # beneath the row of controls, and not in it


@lru_cache(maxsize=_REMEMBERED_RECORDS)
def _imported(run: Run, number: int) -> Replay:
    return imported_game(run, number)


def _choose_import(run: Run) -> Replay:
    if asked := _asked_game():  # links to all kinds of game have one form
        url_state.keep("deal", [str(asked.deal)])
    number = choose_number("Record", 1, 1, key="deal", resets=(_MOVE,), width=160)
    with located(f"record {number:,}"):
        return _imported(run, number)


def _show_stored(finding: ShowFinding, run_id: str, row: Mapping[str, Any], seat: int) -> None:
    game, _ = games_of(run_id)
    names = distinct_names(row["agents"])
    ended = replayed(game, row)
    finding(result_sentence(names, ended, game.unit.raw))
    shown = _choose_move(len(row["moves"]))
    faults = ask(_FAULTS, run_id)
    _show_faults_here(faults, row, shown, names)
    state = replayed(game, row, shown)
    left, right = st.columns(_PICTURE_AND_NOTES)
    with left:
        show_picture(game.draw(state.view(seat), names))
    with right:
        if state.to_move is None:
            _show_result(names, ended, game.unit.raw)
        _show_moves(names, state)
    if not faults.empty:
        _show_faults(run_id, faults)


def _show_moves(names: Sequence[str], state: State) -> None:
    moves = [
        {"No.": count_cell(number), "Agent": names[mover], "Move": rounded(action)}
        for number, (mover, action) in enumerate(state.history, start=1)
    ]
    if moves:
        show_table("moves", moves[::-1], "The latest first.", most_in_sight=_MOST_MOVES_IN_SIGHT)


def _show_result(names: Sequence[str], ended: State, unit: str) -> None:
    columns = {"Result": ended.payouts()}
    caption = f"In {unit}."
    if ended.returns() != ended.payouts():
        columns["Score"] = ended.returns()
        caption += f" The score is the {ended.score_name}."
    rows = [
        {"Agent": name} | {header: Number(_amount(won[seat]), won[seat], unit=unit) for header, won in columns.items()}
        for seat, name in enumerate(names)
    ]
    show_table("result", rows, caption)


def _show_faults_here(faults: pd.DataFrame, row: Mapping[str, Any], shown: int, names: Sequence[str]) -> None:
    place = {"table_id": row["table_id"], "deal": row["deal"], "rotation": row["rotation"], "move": shown}
    is_here = (faults[list(place)] == pd.Series(place)).all(axis="columns")
    for fault in faults[is_here].itertuples():
        what = f"Here {names[fault.seat]} has a fault ({fault.kind})"
        if is_read_only():
            st.error(plain(f"{what}."))
            continue
        st.error(plain(f"{what}: {fault.message}"))
        if fault.traceback:
            st.code(fault.traceback, language=None)


def _show_faults(run_id: str, faults: pd.DataFrame) -> None:
    st.header("Faults", anchor=False)
    rows = []
    for fault in faults.head(_MOST_FAULTS).itertuples():
        game = watch_link(run_id, GameKey(fault.table_id, fault.deal, fault.rotation), fault.seat, fault.move)
        message = {} if is_read_only() else {"Message": fault.message}
        rows.append({"Agent": fault.agent, "Kind": fault.kind, "Game": game} | message)
    caption = "These are the faults of the games that were kept. The standings count them all."
    if len(faults) > _MOST_FAULTS:
        caption = f"The first {_MOST_FAULTS} of {len(faults):,}. {caption}"
    show_table("faults", rows, caption, Game=WATCH_COLUMN)


@lru_cache(maxsize=1)
def _readable(name: str, content: bytes) -> tuple[list[Entry[Replay]], list[str]]:
    """Find the records of an upload that can be read, and say which were passed over."""
    file = TextFile(name, decoded(name, content))
    entries = list(reader_of(name).entries_in(file))
    replays = Replays(name, entries)
    readable = [entries[number - 1] for number, _ in replays.numbered()]
    return readable, [unread.sentence() for unread in replays.unread]


def _show_upload(finding: ShowFinding, name: str, content: bytes) -> None:
    url_state.keep(_FILE, [name])
    entries, skipped = _readable(name, content)
    count = len(entries)
    number = 1
    if count > 1:
        number = choose_number(f"Game, of {count:,}", 1, 1, count, key="record", resets=(_MOVE,), width=160)
    _show_record(finding, name, entries[number - 1].read())
    if skipped:
        st.caption(plain(" ".join(skipped)))


def _show_record(finding: ShowFinding, name: str, replay: Replay) -> None:
    scenes = replay.scenes()
    shown = _choose_move(len(scenes) - 1)
    words, picture = scenes[shown]
    if replay.returns:
        finding(f"{replay.title} of {name} pays, seat by seat: {', '.join(map(_amount, replay.returns))}.")
    else:
        finding(f"{replay.title} of {name} is unfinished.")
    left, right = st.columns(_PICTURE_AND_NOTES)
    with left:
        show_picture(picture)
    right.markdown(plain(words))


def _another_file() -> None:
    """Forget the place in the last upload, from the callback of the control that replaces it."""
    url_state.change(_MOVE, [], resets=("record", _FILE), is_step=False)


def watch() -> None:
    """Draw the Watch page."""
    title, upload = st.columns([4, 1], vertical_alignment="center")
    with title:
        finding = heading("Watch")
    file = None
    if not is_read_only():
        with upload.popover("From a file", icon=":material/upload:", width="stretch"):
            file = st.file_uploader("Hand histories or Schafkopf records", RECORD_SUFFIXES, on_change=_another_file)
    if file:
        _show_upload(finding, file.name, file.getvalue())
    elif name := url_state.wanted_value(_FILE):
        finding(f'This link shows the upload "{name}", which is not kept. Upload it again to go on.')
        st.button("Watch stored games", on_click=_another_file)
    else:
        _show_from_a_run(finding)
