"""The dashboard's pages."""

import streamlit as st

from ..engine.errors import InputError
from . import learning_page, outcomes_page, policies_page, ranking_pages, runs_page, search_pages, solves_page
from .widgets import plain

PAGES = {
    "Leaderboard": ranking_pages.leaderboard,
    "Cross-table": ranking_pages.cross_table,
    "Learning": learning_page.learning,
    "Solves": solves_page.solves,
    "Policies": policies_page.policies,
    "Sweeps": search_pages.sweeps,
    "Search": search_pages.search,
    "Outcomes": outcomes_page.outcomes,
    "Runs": runs_page.runs,
}


def main() -> None:
    st.set_page_config(page_title="Sparring", layout="wide")
    pages = [st.Page(page, title=title, url_path=title.lower().replace(" ", "-")) for title, page in PAGES.items()]
    try:
        st.navigation(pages, position="top").run()
    except InputError as error:
        st.error(plain(str(error)))
