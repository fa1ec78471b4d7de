"""The control that walks a betting tree. Its line is kept in the URL."""

import streamlit as st

from ..engine.errors import InputError
from ..engine.trees.nodes import CHANCE
from ..engine.trees.public_tree import START, PublicTree
from . import url_state
from .url_state import NotFoundError

_LINE = "line"
_HERE = "to move"
_LONGEST_QUOTE = 120


def choose_decision(tree: PublicTree) -> int:
    """Show a row of choices for each step of the line, and give the decision that it leads to."""
    asked = url_state.wanted_value(_LINE, START)
    try:
        node = _decision_at(tree, asked)
    except InputError as error:
        if not url_state.follows_a_change():
            url_state.keep(_LINE, [asked])
            _show_step(tree, 0, None)
            message = f'Line: this link asks for "{asked[:_LONGEST_QUOTE]}", which was not found. {error}'
            raise NotFoundError(f"{message} Choose a line above.") from None
        node = 0
    url_state.keep(_LINE, _parameter(tree, node))
    path = tree.path(node)
    with st.container(horizontal=True, gap="medium"):
        for step, picked in zip([0, *path], [*(tree.actions[step] for step in path), _HERE], strict=True):
            _show_step(tree, step, picked)
    return node


def _decision_at(tree: PublicTree, line: str) -> int:
    """Follow a line, and turn the first board card if one is due at its end."""
    node = 0
    actions = [] if line.strip().lower() in ("", START) else line.split(",")
    for action in actions:
        try:
            node = tree.child(node, action)
        except InputError:
            offered = ", ".join(tree.actions[child] for child in tree.children(node))
            raise InputError(f'At "{tree.line(node)}" the choices are: {offered}.') from None
        if not tree.children(node):
            raise InputError(f'The hand is over after "{tree.line(node)}".')
    return _past_the_board(tree, node)


def _past_the_board(tree: PublicTree, node: int) -> int:
    return tree.children(node)[0] if tree.player(node) == CHANCE else node


def _parameter(tree: PublicTree, node: int) -> list[str]:
    return [tree.line(node)] if node else []


def _show_step(tree: PublicTree, node: int, picked: str | None) -> None:
    """Offer the moves from a node that do not end the hand. A second click on one changes nothing."""
    is_board = tree.player(node) == CHANCE
    targets = {} if is_board else {_HERE: node}
    targets |= {
        tree.actions[child]: _past_the_board(tree, child) for child in tree.children(node) if tree.children(child)
    }
    key = f"after {tree.line(node)} of {list(targets)}"

    def walk() -> None:
        url_state.change(_LINE, _parameter(tree, targets[st.session_state[key]]))

    if st.session_state.get(key) != picked:
        st.session_state[key] = picked
    label = "Board" if is_board else f"Player {tree.player(node) + 1}"
    st.pills(label, list(targets), required=True, key=key, on_change=walk)
