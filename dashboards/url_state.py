"""A page's choices, which live in its URL.

Streamlit adds a step to the browser's history at every write to the URL, and its own binding drops a value that it does
not know without a word. So controls note their choices here, and the URL is written once, when the page is drawn. What
the user changes is one step for Back. What the page fills in by itself is none.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st

from ..engine.errors import InputError

Parameters = dict[str, list[str]]

_VISIT = "visit"


class NotFoundError(InputError):
    """The URL names something that is not there. The page ends at the control that offers the rest."""


@dataclass
class _Visit:
    """One stay on a page. It lasts until the user follows a link, goes Back or reloads."""

    page: str
    known_url: Parameters
    """This is the URL as Streamlit has it, without what the page has filled in."""
    wanted: Parameters
    is_url_replaced: bool = False
    """This tells whether the browser shows another URL than the known one."""
    changed: set[str] = field(default_factory=set)
    """The user has changed these since the URL was last written."""
    has_stepped: bool = False
    """This tells whether one of those changes is a step for Back."""
    drawn: list[str] = field(default_factory=list)
    """These are the keys of the controls so far in this redraw."""
    drawn_before: set[str] = field(default_factory=set)
    """These are the keys of the last whole redraw. A control that is gone takes its parameter with it."""


def _visit() -> _Visit:
    visit: _Visit = st.session_state[_VISIT]
    return visit


def wanted(key: str) -> list[str]:
    """List the values that the URL, or the user since then, has given a parameter."""
    return _visit().wanted.get(key, [])


def wanted_value(key: str, default: str = "") -> str:
    """Return the value of a parameter that takes one. If it is repeated, the last counts."""
    values = wanted(key)
    return values[-1] if values else default


def keep(key: str, values: Iterable[str]) -> None:
    """Note what a control shows. Without values, its parameter is left out of the URL."""
    visit = _visit()
    visit.wanted[key] = list(values)
    visit.drawn.append(key)


def change(key: str, values: Iterable[str], resets: Iterable[str] = (), *, is_step: bool = True) -> None:
    """Note, from a widget's callback, what the user has chosen. The parameters in `resets` return to their defaults.

    A change that is no step takes the place of the last one in the browser's history.
    """
    visit = _visit()
    visit.wanted[key] = list(values)
    visit.changed.add(key)
    visit.has_stepped |= is_step
    for other in resets:
        visit.wanted.pop(other, None)


def follows_a_change() -> bool:
    """Tell whether the user has just changed a control above this one, so that its choices may be new."""
    visit = _visit()
    return not visit.changed.isdisjoint(visit.drawn)


def link(page: str, **parameters: object) -> str:
    """Return the address of a page with these choices, relative to any other page."""
    return f"{page}?{urlencode(parameters, doseq=True)}"


@contextmanager
def following_url(page: str) -> Iterator[None]:
    """Draw a page within this. It reads the URL first, and writes it afterwards."""
    url = {key: st.query_params.get_all(key) for key in st.query_params}
    visit: _Visit | None = st.session_state.get(_VISIT)
    # A quick second click is sent with the URL from before the first.
    if not visit or visit.page != page or (url != visit.known_url and not visit.changed):
        visit = _Visit(page, known_url=url, wanted=dict(url))
        st.session_state[_VISIT] = visit
    visit.drawn = []
    try:
        yield
    except InputError:
        _write_url(visit)
        raise
    for gone in visit.drawn_before.difference(visit.drawn):
        visit.wanted.pop(gone, None)
    visit.drawn_before = set(visit.drawn)
    _write_url(visit)


def _write_url(visit: _Visit) -> None:
    """Write the choices into the URL, as a step for Back if the user has changed one that counts as a step."""
    url = {key: values for key, values in visit.wanted.items() if values}
    visit.changed = set()
    if visit.has_stepped:
        visit.has_stepped = False
        visit.is_url_replaced = False
        visit.known_url = url
        st.query_params.from_dict(url)
    elif url != visit.known_url or visit.is_url_replaced:
        visit.is_url_replaced = True
        _replace_url(url)


def _replace_url(url: Parameters) -> None:
    """Write the URL without a step for Back."""
    query = json.dumps("?" + urlencode(url, doseq=True))  # the encoding leaves no markup in it
    script = f"history.replaceState(history.state, '', {query})"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
