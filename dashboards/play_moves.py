"""The controls with which a person moves. Each belongs to the position that it was drawn for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from ..engine.bet_sizes import BetSizes, bet_size_text
from ..engine.errors import InputError
from ..engine.formatting import number_text
from ..engine.game import Action
from .play_sessions import Session
from .widgets import plain

CLICK_SCRIPT = Path(__file__).with_name("play_clicks.js").read_text()
CLICK_STYLE = """
    .just-moved .st-key-table * { pointer-events: none; user-select: none; }
    .just-moved .st-key-moves button { opacity: 0.6; }
"""

_MOST_BUTTONS = 16
_AMOUNT_WIDTH = 110
_AMOUNT_DIGITS = 10
_REFUSAL = "refused move"


def _step(session: Session, position: str, step: Callable[[], None]) -> None:
    """Carry out a click, unless the table has moved on since the position that it was made in."""
    with session.lock:
        if position != session.position:
            st.toast("That click was made in an earlier position, so it was not played.")
            return
        try:
            step()
        except InputError as error:
            st.session_state[_REFUSAL] = str(error)


def play_move(session: Session, position: str, action: Action) -> None:
    """Play a move that was chosen in this position, unless the table has moved on since."""
    _step(session, position, partial(session.sitting.play, action))


def _play_entered(session: Session, position: str, key: str) -> None:
    """Play what a field holds now, which may be newer than the page's last redraw."""
    play_move(session, position, st.session_state[key])


def _show_move_button(session: Session, label: str, action: Action) -> None:
    position = session.position
    st.button(label, f"move {position} {label}", on_click=play_move, args=(session, position, action))


def _show_move_list(session: Session) -> None:
    key = f"listed {session.position}"
    st.selectbox("Move", session.sitting.view.legal_actions, key=key, label_visibility="collapsed")
    arguments = (session, session.position, key)
    st.button("Play", f"play {key}", on_click=_play_entered, args=arguments, type="primary")


def _show_bet_field(session: Session, sizes: BetSizes) -> None:
    """Offer a bet of any size.

    The field takes text, since one for numbers would hand in its last valid amount in place of a mistyped one.
    """
    key = f"amount {session.position}"
    with (
        st.form(f"bet {session.position}", border=False, width="content"),
        st.container(horizontal=True, vertical_alignment="center", width="content"),
    ):
        arguments = (session, session.position, key)
        st.form_submit_button(sizes.verb, on_click=_play_entered, args=arguments, type="primary")
        st.text_input("Amount", bet_size_text(sizes.usual), key=key, label_visibility="collapsed", width=_AMOUNT_WIDTH)


def _show_legal_moves(session: Session) -> None:
    view = session.sitting.view
    sizes = session.sitting.bet_sizes
    free_sizes = sizes if sizes and sizes.is_free else None
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(view.legal_actions) > _MOST_BUTTONS:
            _show_move_list(session)
            return
        for action in view.legal_actions:
            if free_sizes and action == free_sizes.kind:
                _show_bet_field(session, free_sizes)
            elif action == "call" and hasattr(view, "to_call"):
                _show_move_button(session, f"call {number_text(view.to_call)}", action)
            else:
                _show_move_button(session, plain(str(action)), action)
    if free_sizes:
        with st.container(horizontal=True):
            for name, amount in free_sizes.shortcuts().items():
                _show_move_button(session, f"{name}: {number_text(amount, _AMOUNT_DIGITS)}", amount)


def _show_ending(session: Session) -> None:
    sitting = session.sitting
    label = "Next hand" if sitting.is_between_hands else "Next game"
    arguments = (session, session.position, sitting.deal)
    left, right = st.columns([1, 5])
    left.button(label, f"deal {session.position}", on_click=_step, args=arguments, type="primary")
    right.markdown("  \n".join(map(plain, sitting.explanation)))


def show_moves(session: Session) -> None:
    """Offer the legal moves, or in a pause say how the game ended and offer the next."""
    with st.container(key="moves"):
        if session.sitting.is_paused:
            _show_ending(session)
        else:
            _show_legal_moves(session)


def show_refusal() -> None:
    """Say why the last move was not played, if it was not."""
    if refusal := st.session_state.pop(_REFUSAL, None):
        st.error(plain(f"Not played: {refusal}."))
