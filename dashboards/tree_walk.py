"""The control that walks a betting tree. Its line is kept in the URL."""

import itertools

import streamlit as st

from ..charts.card_text import card_symbols
from ..engine.cards.deck import FULL_BOARD, card_name, read_cards
from ..engine.errors import InputError
from ..engine.trees.nodes import CHANCE
from ..engine.trees.public_tree import START, Place, PublicTree
from . import url_state
from .board_pictures import deck_picture
from .pictures import show_picture
from .url_state import NotFoundError

_LINE = "line"
_HERE = "to move"
_LONGEST_QUOTE = 120
_DECK_WIDTH = 640
_SUIT_COLOURS = {"h": "red", "d": "blue", "c": "green"}


def choose_place(tree: PublicTree) -> Place:
    """Show the choices at each step of the line, and return the decision that it leads to, or the card that is due."""
    asked = url_state.wanted_value(_LINE, START)
    try:
        place = _place_at(tree, asked)
    except InputError as error:
        if not url_state.follows_a_change():
            url_state.keep(_LINE, [asked])
            _show_moves(tree, Place(0), None)
            message = f'Line: this link asks for "{asked[:_LONGEST_QUOTE]}", which was not found. {error}'
            raise NotFoundError(f"{message} Choose a line above.") from None
        place = Place(0)
    url_state.keep(_LINE, _parameter(tree, place))
    _show_steps(tree, place)
    return place


def street_of_card(tree: PublicTree, number: int) -> str:
    """Name the street of a turned card, where the first to be turned has the number 0."""
    return "river" if len(tree.board) + number + 1 == FULL_BOARD else "turn"


def turn_card(tree: PublicTree, place: Place, number: int, name: str) -> None:
    """Note, from a callback, that the user has turned a card or changed one. The moves after it stay."""
    node = tree.children(place.node)[0] if number == len(place.cards) else place.node
    cards = (*place.cards[:number], *read_cards(name), *place.cards[number + 1 :])
    url_state.change(_LINE, _parameter(tree, Place(node, cards)))


def show_deck(tree: PublicTree, place: Place, number: int) -> None:
    """Offer the cards that can be the place's turned card of this number."""
    chosen = place.cards[number] if number < len(place.cards) else None
    with st.container(width=_DECK_WIDTH):
        show_picture(
            deck_picture({*tree.board, *place.cards}, chosen),
            lambda _, name: turn_card(tree, place, number, name),
            key=f"deck {number}",
        )


def _place_at(tree: PublicTree, line: str) -> Place:
    """Follow a line. In Leduc poker, turn the first board card if one is due at its end."""
    place = Place(0)
    steps = [] if line.strip().lower() in ("", START) else line.split(",")
    for step in steps:
        place = _after(tree, place, step)
        if not _goes_on(tree, place.node):
            raise InputError(f'The hand is over after "{tree.line(*place)}".')
    return place._replace(node=_past_the_board(tree, place.node))


def _after(tree: PublicTree, place: Place, step: str) -> Place:
    """Return the place that one more move or card leads to."""
    if tree.is_card_due(place.node):
        try:
            return tree.place(f"{tree.line(*place)}, {step}")
        except InputError as error:
            raise InputError(f"There, {error}.") from None
    try:
        return place._replace(node=tree.child(place.node, step))
    except InputError:
        offered = ", ".join(tree.actions[child] for child in tree.children(place.node))
        raise InputError(f'At "{tree.line(*place)}" the choices are: {offered}.') from None


def _goes_on(tree: PublicTree, node: int) -> bool:
    """Tell whether anyone is still to move. After a called all-in, only cards are to come."""
    if tree.player(node) == CHANCE:
        node = tree.children(node)[0]
    return tree.player(node) < CHANCE


def _past_the_board(tree: PublicTree, node: int) -> int:
    """Step over a node that only deals Leduc poker's board card, to the first of its boards."""
    is_board_a_node = tree.player(node) == CHANCE and not tree.is_card_due(node)
    return tree.children(node)[0] if is_board_a_node else node


def _parameter(tree: PublicTree, place: Place) -> list[str]:
    """Return the values of the URL's parameter for a place. The root has none."""
    return [tree.line(*place)] if place.node else []


def _show_steps(tree: PublicTree, place: Place) -> None:
    """Show a row for each street, which starts with the street's card."""
    path = tree.path(place.node)
    nodes = [0, *path]
    picks = [*(tree.actions[step] for step in path), _HERE]
    moves = [(node, picked) for node, picked in zip(nodes, picks, strict=True) if not tree.is_card_due(node)]
    for street, row in itertools.groupby(moves, key=lambda move: tree.spot(move[0]).street):
        with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
            if street:
                _show_card(tree, place, street - 1)
            for node, picked in row:
                _show_moves(tree, Place(node, place.cards[:street]), picked)


def _show_card(tree: PublicTree, place: Place, number: int) -> None:
    """Show a card that was turned, as a button that opens the deck. Another card is another button, which is closed."""
    name = card_name(place.cards[number])
    street = street_of_card(tree, number)
    symbols = f"**{card_symbols(name)}**"
    if colour := _SUIT_COLOURS.get(name[1]):
        symbols = f":{colour}[{symbols}]"
    with st.popover(f"{street.capitalize()} {symbols}", key=f"{street} {name}"):
        show_deck(tree, place, number)


def _show_moves(tree: PublicTree, place: Place, picked: str | None) -> None:
    """Offer the moves from a node that do not end the hand. A second click on one changes nothing."""
    node = place.node
    is_board = tree.player(node) == CHANCE
    targets = {} if is_board else {_HERE: node}
    targets |= {
        tree.actions[child]: _past_the_board(tree, child) for child in tree.children(node) if _goes_on(tree, child)
    }
    key = f"after {tree.line(node)} of {list(targets)}"

    def walk() -> None:
        url_state.change(_LINE, _parameter(tree, Place(targets[st.session_state[key]], place.cards)))

    if st.session_state.get(key) != picked:
        st.session_state[key] = picked
    label = "Board" if is_board else f"Player {tree.player(node) + 1}"
    st.pills(label, list(targets), required=True, key=key, on_change=walk)
