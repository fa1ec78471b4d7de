"""Pieces that pages share."""

import re
from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

from ..agents.registry import built_ins_for
from ..engine.game import Game
from ..engine.specs import parse_spec
from ..infra.library import list_shelves
from ..infra.results import query
from ..infra.workspace import Workspace

_Choice = TypeVar("_Choice")


def plain(text: str) -> str:
    """Text that Streamlit's Markdown shows as it is. A word joiner stops emoji codes, arrows and bare links."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda found: "\\" + found[0] + "\u2060" * (found[0] in ":.@-<>"), text)


def nothing_yet(what: str, command: str) -> None:
    st.info(f"This workspace has no {what} yet. Run this in a terminal, then reload the page:")
    st.code(command, language="bash")


def choose(label: str, choices: Mapping[str, _Choice]) -> _Choice:
    """A selection that is kept in the URL, so that the page can be shared."""
    key, names = label.lower(), list(choices)
    if st.session_state.get(key) not in choices:
        wanted = st.query_params.get(key)
        st.session_state[key] = wanted if wanted in choices else names[0]
    name = st.selectbox(label, names, key=key)
    st.query_params[key] = name
    return choices[name]


def names_with(workspace: Workspace, metric: str) -> list[str]:
    """The saved agents whose curves have this metric, the most recently trained first."""
    sql = "SELECT name FROM curves JOIN runs USING (run_id) WHERE metric = ? GROUP BY 1 ORDER BY max(started) DESC, 1"
    saved = {shelf.name for shelf in list_shelves(workspace)}
    return [name for name in query(sql, [metric], workspace=workspace.root)["name"] if name in saved]


def agent_choices(game: type[Game]) -> list[str]:
    """The saved agents for a game, and then the built-in ones. Pages never take a path or a program."""
    shelves = list_shelves(Workspace.open())
    saved = [f"@{shelf.name}" for shelf in shelves if parse_spec(shelf.describe(1).game)[0] == game.name]
    return [*saved, *built_ins_for(game)]
