"""Controls whose values are kept in the URL. Each says so when the URL asks for what it does not have."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from ..engine.formatting import number_text
from . import url_state
from .url_state import NotFoundError
from .widgets import warn

Choices = Iterable[str] | Mapping[str, str]
"""A mapping gives each value the name that the reader sees."""

_Number = TypeVar("_Number", int, float)
_LONGEST_QUOTE = 80
_DIGITS = 12
_LARGEST = 2**53 - 1
"""A browser cannot hold a larger whole number."""


def _key_of(label: str) -> str:
    """Return the name of a control's parameter in the URL, where no other is given."""
    return label.lower().replace(" ", "_")


def _quoted(text: str) -> str:
    return f'"{text[:_LONGEST_QUOTE]}…"' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def _namer(choices: Choices) -> Callable[[str], str]:
    """Return the function that gives each choice the name that the reader sees."""
    return choices.__getitem__ if isinstance(choices, Mapping) else str


def _bound(
    key: str, value: Any, write: Callable[[Any], list[str]], resets: Sequence[str] = (), is_step: bool = True
) -> dict[str, Any]:
    """Return the arguments that make a widget show this value, and report a new one.

    `write` turns a value into those of the URL's parameter, of which there are none for a default.
    """
    url_state.keep(key, write(value))
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {
        "key": key,
        "on_change": lambda: url_state.change(key, write(st.session_state[key]), resets, is_step=is_step),
    }


def _renew_if_renamed(key: str, value: str, name: str) -> None:
    """The browser knows a choice by its name, and would send back the old one if the value were not set again."""
    if st.session_state.get(f"name of {key}") != name:
        st.session_state[f"name of {key}"] = name
        st.session_state[key] = value


def choose(
    label: str,
    choices: Choices,
    default: str | None = None,
    *,
    key: str | None = None,
    resets: Sequence[str] = (),
    kind: Literal["list", "buttons"] = "list",
    is_default_fixed: bool = False,
    **options: Any,
) -> str:
    """Ask for one of the choices. If the URL names another, the control is left empty and the page ends there.

    A change sets the parameters in `resets` back to their defaults. The choice is written into the URL even when it is
    the default, unless that is the same in every workspace and on every day.
    """
    key = key or _key_of(label)
    values = list(choices)
    default = default if default in values else values[0]
    asked = url_state.wanted_value(key, default)
    if asked not in values and url_state.follows_a_change():
        asked = default
    is_known = asked in values

    def write(value: str | None) -> list[str]:
        if value is None:
            return [] if is_known else [asked]
        return [] if is_default_fixed and value == default else [value]

    options |= _bound(key, asked if is_known else None, write, resets)
    if is_known:
        _renew_if_renamed(key, asked, _namer(choices)(asked))
    if kind == "buttons":
        st.segmented_control(label, values, required=True, format_func=_namer(choices), **options)
    else:
        st.selectbox(label, values, format_func=_namer(choices), **options)
    if not is_known:
        raise NotFoundError(f"{label}: this link asks for {_quoted(asked)}, which was not found. Choose another above.")
    return asked


def choose_many(
    label: str, choices: Choices, default: Sequence[str] = (), *, key: str | None = None, **options: Any
) -> list[str]:
    """Ask for any number of the choices. Those in the URL that are not among them are named in a warning."""
    key = key or _key_of(label)
    values = list(choices)
    asked = [value for value in dict.fromkeys(url_state.wanted(key) or default) if value]
    chosen = [value for value in asked if value in values]
    missing = [_quoted(value) for value in asked if value not in values]
    if missing and url_state.follows_a_change():
        chosen = chosen or list(default)
    elif missing:
        warn(f"{label}: this link asks for {', '.join(missing)}, which the page goes on without: not found.")
    most = options.get("max_selections")
    if most is not None and len(chosen) > most:
        warn(f"{label}: there is room for {most}, so the page goes on without {', '.join(chosen[most:])}.")
        chosen = chosen[:most]

    def write(picked: list[str]) -> list[str]:
        return [""] if default and not picked else picked  # no parameter at all would mean the default

    st.multiselect(label, values, format_func=_namer(choices), **options, **_bound(key, chosen, write))
    return chosen


def choose_number(
    label: str,
    default: _Number,
    least: _Number | None = None,
    most: _Number | None = None,
    *,
    key: str | None = None,
    kind: Literal["field", "slider"] = "field",
    resets: Sequence[str] = (),
    is_step: bool = True,
    **options: Any,
) -> _Number:
    """Ask for a number of the default's type."""
    key = key or _key_of(label)
    value = default
    if asked := url_state.wanted(key):
        try:
            value = _read_number(asked[-1], type(default), least, most)
        except ValueError as error:
            if not url_state.follows_a_change():
                shown = number_text(default, _DIGITS)
                warn(f"{label}: this link's {_quoted(asked[-1])} is not {error}, so {shown} is used.")

    def write(number: float) -> list[str]:
        return [] if number == default else [number_text(number, _DIGITS, grouped=False)]

    if isinstance(default, int):
        options.setdefault("step", 1)  # or a field without limits takes its number for a float, and logs a warning
    options.setdefault("format", "%d" if isinstance(default, int) else "%g")
    widget: Callable[..., object] = st.slider if kind == "slider" else st.number_input
    widget(label, min_value=least, max_value=most, **options, **_bound(key, value, write, resets, is_step))
    return value


def _read_number(text: str, kind: type[_Number], least: _Number | None, most: _Number | None) -> _Number:
    """Read a number within its limits, or raise a ValueError that says what it should be."""
    expected = "a whole number" if kind is int else "a number"
    if least is not None:
        expected += f" from {least:,}"
    if most is not None:
        expected += f" up to {most:,}"
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    low = -_LARGEST if least is None else least
    high = _LARGEST if most is None else most
    if not low <= number <= high or kind(number) != number:
        raise ValueError(expected)
    return kind(number)


def choose_text(label: str, default: str = "", *, key: str | None = None, **options: Any) -> str:
    """Ask for a line of text."""
    key = key or _key_of(label)
    text = url_state.wanted_value(key, default)
    st.text_input(label, **options, **_bound(key, text, lambda typed: [] if typed == default else [typed]))
    return text


def choose_flag(label: str, default: bool = False, *, key: str | None = None, **options: Any) -> bool:
    """Ask for yes or no, with a switch."""
    key = key or _key_of(label)
    asked = url_state.wanted_value(key, str(default))
    is_on = {"true": True, "false": False}.get(asked.lower())
    if is_on is None:
        warn(f"{label}: this link's {_quoted(asked)} is neither true nor false, so {str(default).lower()} is used.")
        is_on = default
    st.toggle(label, **options, **_bound(key, is_on, lambda flag: [] if flag == default else [str(flag).lower()]))
    return is_on


def choose_agents(names: Choices, comparable: Sequence[str] = ()) -> tuple[str, ...]:
    """Ask for one saved agent, and for those to overlay, which may also be `comparable` ones."""
    left, right = st.columns(2)
    with left:
        name = choose("Agent", names)
    with right:
        others = choose_many("Compare with", [other for other in (*names, *comparable) if other != name], key="with")
    return name, *others
