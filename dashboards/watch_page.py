"""Stepping through a stored game, or one from an uploaded record."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from ..engine.betting import rounded
from ..engine.capabilities import Replays
from ..engine.files import TextFile, decoded
from ..engine.formatting import number_text
from ..engine.game import Game
from ..engine.games.registry import READERS, replay_file
from ..infra.stored_games import replayed, stored_games
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose
from .data import ask, remembered
from .pictures import show_picture
from .url_state import link
from .widgets import heading, nothing_yet, plain, show_table

_RUNS = """
    SELECT run_id, game, kind || ' of ' || regexp_replace(game, '#v\\w+$', '') || ' (' || run_id || ')' AS name
    FROM runs SEMI JOIN games USING (run_id) ORDER BY started DESC
"""


def runs_with_games() -> pd.DataFrame:
    return ask(_RUNS)


@remembered
def games_of(run_id: str) -> tuple[Game, list[dict[str, Any]]]:
    return stored_games(Workspace.open(), run_id)


def _step(last: int, game: object) -> int:
    """How many moves to show. Another game starts from its beginning, unless the URL says otherwise."""
    state = st.session_state
    if state.get("watched") != game or "shown" not in state:
        wanted = st.query_params.get("move", "") if "watched" not in state else ""
        state["watched"], state["shown"] = game, min(int(wanted), last) if wanted.isdecimal() else 0

    def go(by: int) -> None:
        state["shown"] = min(max(state["shown"] + by, 0), last)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Back", on_click=go, args=(-1,), disabled=state["shown"] == 0, shortcut="Left")
        st.button("Next", on_click=go, args=(1,), disabled=state["shown"] == last, shortcut="Right", type="primary")
        shown: int = st.slider("Moves played", 0, max(1, last), key="shown", disabled=not last)
    url_state.keep("move", [str(shown)])
    return shown


def _stored(finding: Callable[[str], object]) -> None:
    if (runs := runs_with_games()).empty:
        return nothing_yet("stored game", "sparring tournament holdem equity all_in")
    with st.container(horizontal=True):
        game, rows = games_of(run_id := choose("Run", dict(zip(runs["run_id"], runs["name"], strict=True))))
        table = choose("Table", {str(row["table_id"]): ", ".join(sorted(set(row["agents"]))) for row in rows})
        games = {f"{row['deal']}.{row['rotation']}": row for row in rows if str(row["table_id"]) == table}
        row = games[deal := choose("Deal", {key: key.replace(".", ", rotation ") for key in games})]
        seat = int(choose("Seen by", {str(seat): f"{seat}: {name}" for seat, name in enumerate(row["agents"])}))
    best = max(range(game.seats), key=row["returns"].__getitem__)
    finding(f"In this game {row['agents'][best]} wins {number_text(row['returns'][best])} {game.unit.raw}.")
    shown = _step(len(row["moves"]), (run_id, table, deal))
    faults = ask("FROM faults WHERE run_id = ? ORDER BY table_id, deal, rotation, move", run_id)
    left, right = st.columns([3, 1])
    with left:
        show_picture(game.draw((state := replayed(game, row, shown)).view(seat), row["agents"]))
    with right:
        moves = [(row["agents"][mover], rounded(action)) for mover, action in state.history]
        show_table("moves", [{"Agent": a, "Move": m} for a, m in moves[::-1]], "The latest first.")
    here = (
        (faults["table_id"] == row["table_id"])
        & (faults["deal"] == row["deal"])
        & (faults["rotation"] == row["rotation"])
    )
    for fault in faults[here & (faults["move"] == shown)].itertuples():
        st.error(plain(f"Here {fault.agent} has a fault ({fault.kind}): {fault.message}"))
        if fault.traceback:
            st.code(fault.traceback, language=None)
    if not faults.empty:
        _faults(run_id, faults.head(500))


def _faults(run_id: str, faults: pd.DataFrame) -> None:
    st.header("Faults")
    links = [
        link("watch", run=run_id, table=f.table_id, deal=f"{f.deal}.{f.rotation}", seen_by=f.seat, move=f.move)
        for f in faults.itertuples()
    ]
    table = faults[["agent", "kind", "message"]].rename(columns=str.capitalize).assign(Game=links)
    show_table("faults", table.to_dict("records"), Game=st.column_config.LinkColumn(display_text="watch"))


@lru_cache(maxsize=1)
def _replays(name: str, content: bytes) -> Replays:
    return replay_file(TextFile(name, decoded(name, content)))


def _uploaded(finding: Callable[[str], object], name: str, content: bytes) -> None:
    games = _replays(name, content).games
    replay = games[st.number_input(f"Game, of {len(games):,}", 1, len(games), width=200) - 1]
    returns: Sequence[float] = replay.returns or ()
    finding(
        f"{replay.title} "
        + (f"pays {', '.join(number_text(won, 6, signed=True) for won in returns)}." if returns else "is unfinished.")
    )
    scenes = replay.scenes()
    words, picture = scenes[_step(len(scenes) - 1, (name, replay.title))]
    st.markdown(plain(words))
    show_picture(picture)


def watch() -> None:
    finding = heading("Watch")
    with st.expander("From a file: hand histories or Schafkopf records"):
        file = st.file_uploader("File", [suffix[1:] for suffix in READERS], label_visibility="collapsed")
    if file:
        _uploaded(finding, file.name, file.getvalue())
    else:
        _stored(finding)
