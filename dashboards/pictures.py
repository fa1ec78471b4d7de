"""A game's own drawing on a page."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

_PICTURE_SCRIPT = Path(__file__).with_name("picture.js").read_text()
_PICTURE_STYLE = """
    svg { width: 100%; display: block; color: var(--st-text-color); }
    svg.wide { max-width: 880px; max-height: max(380px, 100vh - 400px); }
    svg.narrow { max-width: 420px; }
    [data-action] { cursor: pointer; outline: none; }
    [data-action]:hover, [data-action]:focus { filter: drop-shadow(0 0 5px #f2c14e); }
"""


def show_picture(
    svg: str, on_action: Callable[[str, str], None] | None = None, *, position: str = "", key: str = "picture"
) -> None:
    """Show a game's own drawing, in the layout that suits the room that it has.

    A click on a part of it calls `on_action` with the `position` of the picture that was clicked, and the action.
    """

    def clicked() -> None:
        click = st.session_state[key].get("click")
        if on_action and click:
            on_action(click["position"], click["action"])

    component = st.components.v2.component(
        "sparring_picture", html='<div class="frame"></div>', css=_PICTURE_STYLE, js=_PICTURE_SCRIPT
    )
    component(data={"svg": svg, "clickable": bool(on_action), "position": position}, key=key, on_click_change=clicked)
