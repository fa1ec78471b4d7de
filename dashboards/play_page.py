"""Playing against agents. Each game draws itself, and its view says which moves there are."""

import inspect
import secrets
from typing import Any

import streamlit as st

from ..engine.betting import rounded
from ..engine.errors import IllegalActionError
from ..engine.formatting import number_text
from ..engine.game import Action, Game
from ..engine.sitting import Sitting
from ..infra.library import house_agent, load_agent
from .controls import choose, choose_many
from .data import agent_choices, remembered
from .forms import choose_game
from .pictures import show_picture
from .widgets import heading, plain

_MOST_BUTTONS = 16
_default_opponent = remembered(house_agent)


def _sitting(game: Game, opponents: list[str]) -> Sitting:
    """It lasts as long as the table stays the same."""
    if st.session_state.get("table_of") != (table := (game.identity, opponents)):
        seed = st.query_params.get("seed", "")
        with st.spinner("Setting the table. The first time, this compiles the game."):
            agents = [(spec, load_agent(game, spec)) for spec in opponents]
            st.session_state["sitting"] = Sitting(
                game, agents, int(seed) if seed.isdecimal() and len(seed) < 19 else secrets.randbelow(2**31)
            )
        st.session_state["table_of"] = table
    sitting: Sitting = st.session_state["sitting"]
    return sitting


def _play(action: Action) -> None:
    sitting: Sitting = st.session_state["sitting"]
    try:
        sitting.play(action)
    except IllegalActionError as error:  # a second click on an old picture
        st.toast(plain(str(error)))


def _moves(view: Any, turn: str) -> None:
    """A bare bet or raise takes its amount from a slider."""
    least, most = getattr(view, "min_bet", None), getattr(view, "max_bet", None)
    sized = [action for action in view.legal_actions if least is not None and action in ("bet", "raise")]
    with st.container(horizontal=True, vertical_alignment="bottom", key="moves"):
        if len(view.legal_actions) > _MOST_BUTTONS:
            st.button("Play", on_click=_play, args=(st.selectbox("Move", view.legal_actions),), type="primary")
            return
        for action in view.legal_actions:
            if action not in sized:
                owed = f" {number_text(view.to_call, 6)}" if action == "call" and hasattr(view, "to_call") else ""
                st.button(plain(f"{action}{owed}"), f"move {action}", on_click=_play, args=(action,))
        for action in sized:
            assert least is not None and most is not None
            step = 1 if isinstance(most, int) else 0.001
            amount = (
                st.slider("Amount", least, most, step=step, format="%g", key=f"amount {turn}")
                if most - least >= step
                else most
            )
            label = f"{action} {'to ' * (action == 'raise')}{number_text(amount, 6)}"
            st.button(label, "move sized", on_click=_play, args=(min(most, max(least, amount)),), type="primary")


def play() -> None:
    finding = heading("Play")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        game = choose_game(stored=True)
        choices, house = agent_choices(type(game)), _default_opponent(game)
        choices = choices if house in choices else [house, *choices]
        opponents = [choose("Opponent", choices, house)]
        if game.seats > 2:
            opponents += choose_many("And", choices, max_selections=game.seats - 2)
        adviser = choose("Hints from", choices, house)
    sitting = _sitting(game, opponents)
    so_far = f" So far: {sitting.total_text}." * bool(sitting.played)
    finding(sitting.result or f"Game {sitting.played + 1}: your move.{so_far}")
    left, right = st.columns([3, 1])
    with left:
        show_picture(game.draw(sitting.view, sitting.names), _play)
        if sitting.result:
            st.button("Next game", on_click=sitting.deal, type="primary")
        else:
            _moves(sitting.view, f"{sitting.played} {len(sitting.state.history)}")
    with right:
        if st.button("Hint", disabled=bool(sitting.result), icon=":material/lightbulb:"):
            st.info(plain(f"{adviser} would play: {rounded(sitting.hint(load_agent(game, adviser)))}"))
        if about := inspect.cleandoc(game.tutorial):
            st.expander("How to play", expanded=not sitting.view.history).markdown(about)
        lines = [f"{sitting.names[seat]}: {rounded(action)}" for seat, action in sitting.view.history[-10:]]
        st.caption("  \n".join(map(plain, lines)))
