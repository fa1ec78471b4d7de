"""The dashboard's pages."""

from functools import partial

import streamlit as st

from ..engine.errors import InputError
from ..infra.damage import known_damage
from ..infra.workspace import Workspace
from . import (
    history_page,
    learning_page,
    outcomes_page,
    overview_page,
    play_page,
    policies_page,
    ranking_pages,
    runs_page,
    search_pages,
    solves_page,
    start_page,
    watch_page,
)
from .url_state import following_url
from .widgets import plain

_MOST_WARNINGS = 5

SECTIONS = {
    "": {"Overview": overview_page.overview},
    "Rankings": {
        "Leaderboard": ranking_pages.leaderboard,
        "Head-to-head": ranking_pages.head_to_head,
        "Leagues": ranking_pages.leagues,
    },
    "Studies": {
        "Learning": learning_page.learning,
        "History": history_page.history,
        "Solves": solves_page.solves,
        "Policies": policies_page.policies,
        "Sweeps": search_pages.sweeps,
        "Search": search_pages.search,
        "Outcomes": outcomes_page.outcomes,
    },
    "Games": {"Play": play_page.play, "Watch": watch_page.watch},
    "Jobs": {"Start": start_page.start, "Runs": runs_page.runs},
}
PAGES = {title: page for pages in SECTIONS.values() for title, page in pages.items()}


def draw(title: str) -> None:
    """Draw one page. Bad input ends it with a message."""
    try:
        with following_url(title):
            PAGES[title]()
    except InputError as error:
        st.error(plain(str(error)))


def main() -> None:
    st.set_page_config(page_title="Sparring", page_icon="♠", layout="wide", initial_sidebar_state=200)
    st.html("<style>[data-testid=stMainBlockContainer] { padding-top: 2.5rem; max-width: 1300px; }</style>")
    sections = {
        section: [st.Page(partial(draw, title), title=title, url_path=title.lower()) for title in pages]
        for section, pages in SECTIONS.items()
    }
    st.navigation(sections, expanded=True).run()
    damage = [warning for path, warning in known_damage().items() if path.is_relative_to(Workspace.open().root)]
    for warning in damage[:_MOST_WARNINGS]:
        st.warning(plain(warning))
