"""Playing against agents. Each game draws itself, and its view says which moves there are."""

import inspect
from functools import partial

import streamlit as st

from ..engine.betting import rounded
from ..engine.sitting import Sitting
from ..infra.library import load_agent
from ..infra.opponents import other_table_notice
from .pictures import show_picture
from .play_moves import CLICK_SCRIPT, CLICK_STYLE, play_move, show_moves, show_refusal
from .play_sessions import Session
from .play_table import choose_table, start_afresh, visitor_script
from .url_state import link
from .widgets import heading, plain

_LISTED_MOVES = 10


def _status(sitting: Sitting) -> str:
    if result := sitting.result:
        return result
    turn = f"Game {sitting.played + 1}: your move."
    return f"{turn} So far: {sitting.total_text}." if sitting.played else turn


def _show_hint(sitting: Sitting, adviser: str) -> None:
    sentences = [sitting.hint(load_agent(sitting.game, adviser)).text(adviser)]
    if notice := other_table_notice(sitting.game, adviser):
        sentences.append(notice)
    st.info("\n\n".join(map(plain, sentences)))


def _show_side_panel(session: Session, adviser: str) -> None:
    sitting = session.sitting
    show_refusal()
    for notice in sitting.rebuy_notices:
        st.info(plain(notice))
    for notice in sitting.fault_notices:
        st.warning(plain(notice))
    with st.container(horizontal=True):
        wants_hint = st.button("Hint", disabled=sitting.is_paused, icon=":material/lightbulb:")
        st.button("Start afresh", on_click=start_afresh, type="tertiary")
        if session.recorder and session.recorder.run_id:
            st.link_button("Review", link("review", run=session.recorder.run_id, agent=adviser), type="tertiary")
    if wants_hint and not sitting.is_paused:
        _show_hint(sitting, adviser)
    if tutorial := inspect.cleandoc(sitting.game.tutorial):
        st.expander("How to play", expanded=not sitting.position).markdown(tutorial)
    moves = [f"{sitting.names[seat]}: {rounded(action)}" for seat, action in sitting.view.history[-_LISTED_MOVES:]]
    st.caption("  \n".join(map(plain, moves)))


def play() -> None:
    """Draw the Play page."""
    finding = heading("Play")
    session, adviser = choose_table()
    sitting = session.sitting
    with session.lock, st.container(key="table"):
        finding(_status(sitting))
        left, right = st.columns([3, 1])
        with left:
            show_picture(session.picture(), partial(play_move, session), position=session.position)
            show_moves(session)
        with right:
            _show_side_panel(session, adviser)
    script = visitor_script() + CLICK_SCRIPT
    st.html(f"<script>{script}</script><style>{CLICK_STYLE}</style>", unsafe_allow_javascript=True)
