"""A game's own drawing on a page."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

_PICTURE_SCRIPT = Path(__file__).with_name("picture.js").read_text()
_PICTURE_STYLE = """
    svg { width: 100%; max-width: 880px; max-height: 68vh; display: block; color: var(--st-text-color); }
    [data-action] { cursor: pointer; outline: none; }
    [data-action]:hover, [data-action]:focus { filter: drop-shadow(0 0 5px #f2c14e); }
"""


def show_picture(svg: str, on_action: Callable[[str], None] | None = None) -> None:
    """A game's own drawing. A click on a part of it is an action."""

    def clicked() -> None:
        if on_action and (action := st.session_state["picture"].get("action")) is not None:
            on_action(action)

    component = st.components.v2.component("sparring_picture", css=_PICTURE_STYLE, js=_PICTURE_SCRIPT)
    component(data={"svg": svg, "clickable": bool(on_action)}, key="picture", on_action_change=clicked)
