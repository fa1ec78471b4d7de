"""Pieces that pages share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from ..infra.exports import safe_csv
from .data import Drawn

_PICTURE_SCRIPT = Path(__file__).with_name("picture.js").read_text()
_PICTURE_STYLE = """
    svg { width: 100%; max-width: 880px; max-height: 68vh; display: block; color: var(--st-text-color); }
    [data-action] { cursor: pointer; outline: none; }
    [data-action]:hover, [data-action]:focus { filter: drop-shadow(0 0 5px #f2c14e); }
"""


def plain(text: str) -> str:
    """Text that Streamlit's Markdown shows as it is. A word joiner stops emoji codes, arrows and bare links."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda found: "\\" + found[0] + "\u2060" * (found[0] in ":.@-<>"), text)


def heading(title: str) -> Callable[[str], object]:
    """Returns the function that writes the page's finding beneath its title."""
    st.title(title)
    place = st.empty()
    return lambda finding: place.markdown(f"##### {plain(finding)}", anchors=False)


def nothing_yet(what: str, command: str) -> None:
    st.info(f"This workspace has no {what} yet. Run this in a terminal, then reload the page:")
    st.code(command, language="bash")


def link(page: str, **parameters: object) -> str:
    return f"{page}?{urlencode(parameters)}"


def choose(label: str, choices: Iterable[str] | Mapping[str, str], default: str | None = None) -> str:
    """One of the choices, which a mapping gives names to. It is kept in the URL, which can offer no others."""
    key, values = label.lower().replace(" ", "_"), list(choices)
    if st.session_state.get(key) not in values:
        wanted = st.query_params.get(key)
        st.session_state[key] = wanted if wanted in values else default or values[0]
    chosen: str = st.selectbox(
        label, values, key=key, format_func=choices.__getitem__ if isinstance(choices, Mapping) else str
    )
    if st.query_params.get(key) != chosen:
        st.query_params[key] = chosen
    return chosen


def choose_agents(names: Sequence[str], comparable: Sequence[str] = ()) -> tuple[str, ...]:
    """Ask for one saved agent, and for those to overlay, which may also be `comparable` ones."""
    left, right = st.columns(2)
    with left:
        name = choose("Agent", names)
    others = right.multiselect(
        "Compare with", [other for other in (*names, *comparable) if other != name], key="with", bind="query-params"
    )
    return name, *others


def _download(name: str, content: Callable[[], str], caption: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "CSV",
            content,
            f"{name.replace('/', '_')}.csv",
            "text/csv",
            f"csv {name}",
            icon=":material/download:",
            on_click="ignore",
            type="tertiary",
        )
        st.caption(plain(caption))


def show(chart: Drawn, width: Literal["stretch", "content"] = "content") -> None:
    st.vega_lite_chart(spec=dict(chart.spec), width=width)
    _download(chart.name, chart.csv, chart.caption)


def show_table(
    name: str, table: pd.DataFrame, data: pd.DataFrame | None = None, caption: str = "", **columns: Any
) -> None:
    """The download has `data`, where the table is only its text."""
    st.dataframe(table, hide_index=True, column_config=columns, height=min(38 + 35 * len(table), 600))
    _download(name, lambda: safe_csv(table if data is None else data), caption)


def show_picture(svg: str, on_action: Callable[[str], None] | None = None) -> None:
    """A game's own drawing. A click on a part of it is an action."""

    def clicked() -> None:
        if on_action and (action := st.session_state["picture"].get("action")) is not None:
            on_action(action)

    component = st.components.v2.component("sparring_picture", css=_PICTURE_STYLE, js=_PICTURE_SCRIPT)
    component(data={"svg": svg, "clickable": bool(on_action)}, key="picture", on_action_change=clicked)
