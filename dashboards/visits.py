"""When the reader last looked. A cookie in their own browser remembers it, so the workspace stores nothing."""

import hashlib
import re
import time
from datetime import UTC, datetime

import streamlit as st

from ..infra.workspace import Workspace
from .cookies import cookie_script

PAUSE_SECONDS = 30 * 60
"""A look after a shorter pause belongs to the same visit, so a reload does not wipe out the news."""

_KEPT_SECONDS = 400 * 24 * 3600
_LOOKS = "looks"
_IS_UNASKED = "is_unasked"


def cookie_name(workspace: Workspace) -> str:
    """Name a workspace's cookie. Each has its own, since browsers share cookies among the ports of a host."""
    return f"sparring_looks_{hashlib.sha256(bytes(workspace.root)).hexdigest()[:12]}"


def _looks_in_cookie(name: str) -> tuple[int, int]:
    """Read the times of the last look of the visit before, and of the latest look. They are 0 if there was none."""
    stored = re.fullmatch(r"(\d{1,10})-(\d{1,10})", str(st.context.cookies.get(name)))
    return (int(stored[1]), int(stored[2])) if stored else (0, 0)


def redraw_unasked() -> None:
    """Draw the page again without counting that as a look, since nobody may be there."""
    st.session_state[_IS_UNASKED] = True
    st.rerun()


def end_of_last_visit() -> datetime | None:
    """Note this look, and tell when the visit before it ended. There is none on the first."""
    name = cookie_name(Workspace.open())
    earlier, latest = st.session_state.get(_LOOKS) or _looks_in_cookie(name)
    if not st.session_state.pop(_IS_UNASKED, False):
        now = int(time.time())
        if now - latest > PAUSE_SECONDS:
            earlier = latest
        latest = now
    st.session_state[_LOOKS] = (earlier, latest)
    script = cookie_script(name, f"{earlier}-{latest}", _KEPT_SECONDS)
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    return datetime.fromtimestamp(earlier, UTC) if earlier else None
