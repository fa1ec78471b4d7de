"""Choosing a table on the Play page, and finding the visitor's session at it."""

import re
import secrets
from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from ..engine.game import Game
from ..engine.games.registry import all_games
from ..engine.sitting import Sitting
from ..engine.specs import fields_of
from ..flows.jobs.job import JobSpec
from ..infra.game_runs import PlayRecorder
from ..infra.library import load_agent
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_many
from .cookies import cookie_script
from .data import agent_choices, fitting_agents
from .forms import choose_game
from .play_sessions import SESSIONS, Session, Table
from .widgets import warn

_AGENT_KEYS = ("opponent", "and", "hints_from")
_FRESH = "new"
"""As the URL's session, this asks for one that starts afresh."""
_COOKIE = "sparring_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600
_SEED_DIGITS = 18


class Seating(NamedTuple):
    """The visitor's session, and the spec of the agent that gives them hints."""

    session: Session
    adviser: str


def _visitor() -> str:
    """Identify the browser, so that a link that is passed on does not put two people in one seat."""
    if _COOKIE not in st.session_state:
        sent = str(st.context.cookies.get(_COOKIE))
        st.session_state[_COOKIE] = sent if re.fullmatch(r"[0-9a-f]{32}", sent) else secrets.token_hex(16)
    return str(st.session_state[_COOKIE])


def visitor_script() -> str:
    """Return the script that makes the browser name the same visitor after a reload."""
    return cookie_script(_COOKIE, _visitor(), _COOKIE_SECONDS)


def _return_to_table() -> None:
    """Where the URL names no table, as after a click in the menu, fill in that of the session to go on with."""
    if url_state.wanted_value("game"):
        return
    visitor = _visitor()
    session = SESSIONS.get(url_state.wanted_value("session")) if st.query_params else SESSIONS.latest(visitor)
    if session and session.visitor == visitor:
        for key, values in (session.choices | {"session": [session.id]}).items():
            url_state.keep(key, url_state.wanted(key) or values)


def _drop_misfits(game: Game, fitting: Sequence[str]) -> None:
    """Take out of the URL the agents that play this game only with other settings, and say so."""
    any_variant = all_games().get(game.name, type(game))
    misfits = {*agent_choices(any_variant), *agent_choices(type(game))}.difference(fitting)
    fates = {
        "opponent": f"{fitting[0]} is your opponent instead",
        "and": "it has left the table",
        "hints_from": f"{fitting[0]} gives the hints instead",
    }
    dropped: dict[str, list[str]] = {}
    for key, fate in fates.items():
        asked = url_state.wanted(key)
        for spec in misfits.intersection(asked):
            dropped.setdefault(spec, []).append(fate)
            url_state.keep(key, [other for other in asked if other not in misfits])
    for spec, consequences in dropped.items():
        warn(f"{spec} cannot play {game.spec}, so {', and '.join(consequences)}.")


def _seed() -> int | None:
    """Read the seed in the URL. Without a valid one it is None, and the deals are random."""
    asked = url_state.wanted_value("seed")
    url_state.keep("seed", [asked] if asked else [])
    if asked.isdecimal() and len(asked) <= _SEED_DIGITS:
        return int(asked)
    if asked:
        warn(f"This link's seed is not a whole number of up to {_SEED_DIGITS} digits, so the deals are random.")
    return None


def _earlier_session(table: Table) -> Session | None:
    """Find the session to go on with, and say so if the URL names one that cannot be had."""
    asked = url_state.wanted_value("session")
    if asked == _FRESH:
        return None
    if not asked:
        return SESSIONS.latest(_visitor(), table) if table.seed is None else None
    session = SESSIONS.get(asked)
    if session is None:
        warn("This link's session is gone: the dashboard has restarted, or made room for others. Here is a new one.")
        return None
    if session.visitor != _visitor():
        warn("This link's session belongs to another browser. Here is one of your own, at the same table.")
        return None
    return session if session.table == table else SESSIONS.latest(_visitor(), table)


def _new_session(game: Game, table: Table) -> Session:
    seed = JobSpec(game=game.spec).seed if table.seed is None else table.seed  # a fresh one, as a job draws it
    with st.spinner("Setting the table. The first time, this compiles the game."):
        opponents = [(spec, load_agent(game, spec)) for spec in table.opponents]
        recorder = PlayRecorder(Workspace.open(), game, table.opponents, seed)
        return Session(_visitor(), table, Sitting(game, opponents, seed, recorder), recorder=recorder)


def start_afresh() -> None:
    """Ask, from a button's callback, for a new session at the same table. Back returns to the old one."""
    url_state.change("session", [_FRESH])


def choose_table() -> Seating:
    """Ask for a game and its agents, and return the visitor's session with them."""
    _return_to_table()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        game = choose_game(stored=True, resets=_AGENT_KEYS)
        fitting = fitting_agents(game)
        _drop_misfits(game, fitting)
        opponents = [choose("Opponent", fitting)]
        if game.seats > 2:
            opponents += choose_many("And", fitting, max_selections=game.seats - 2, placeholder="Copies of it")
        adviser = choose("Hints from", fitting)
    table = Table(game.identity, tuple(opponents), _seed())
    session = _earlier_session(table) or _new_session(game, table)
    settings = [f"{game.name}.{field}" for field in fields_of(type(game))]
    session.choices = {key: url_state.wanted(key) for key in ("game", *settings, *_AGENT_KEYS, "seed")}
    SESSIONS.use(session)
    url_state.keep("session", [session.id])
    return Seating(session, adviser)
