"""Writing hands in the PHH format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tomli_w

from ....cards.deck import card_names
from ....errors import InputError
from ..state import DealtHand
from ..view import STREETS
from .history import History
from .phh_reader import history_of_fields

_VERBS = {"fold": "f", "check": "cc", "call": "cc", "bet": "cbr", "raise": "cbr"}


def write_histories(hands: Sequence[tuple[DealtHand, Sequence[str]]]) -> str:
    """Write a .phhs file of finished hands, each with its players' names by seat. Stacks are by the real board."""
    tables = {}
    for number, (hand, names) in enumerate(hands, start=1):
        _check_first_turn(number, hand)
        tables[str(number)] = _fields(hand, names)
    return tomli_w.dumps(tables)


def _check_first_turn(number: int, hand: DealtHand) -> None:
    """Refuse a hand that starts otherwise in PHH, where the turn follows the later of the largest blinds posted."""
    seats = seats_in_order(hand)
    if len(seats) > 2 or not hand.moves:
        return
    view = hand.view(0)
    small_blind, big_blind = view.blinds
    big_stack, small_stack = (hand.starting_stacks[seat] - view.ante for seat in seats)
    if min(small_blind, small_stack) == big_blind < big_stack:
        raise InputError(
            f"hand {number} is heads-up with equal blinds, and PHH has no way to say that the button acts first there."
            " `sparring sql 'FROM games'` shows these games, and a .duckdb export keeps them"
        )


def seats_in_order(hand: DealtHand) -> list[int]:
    """List the seats that were dealt in, from the button's left."""
    size = len(hand.starting_stacks)
    first = int(hand.record["button"]) + 1
    return [seat % size for seat in range(first, first + size) if hand.starting_stacks[seat % size]]


def history_of_dealt(hand: DealtHand, names: Sequence[str]) -> History:
    """Describe a finished hand of the game as a record would, even one that PHH cannot hold."""
    history = history_of_fields("1", _fields(hand, names))
    return replace(history, last_blind=0 if len(history.stacks) == 2 else 1)


def _fields(hand: DealtHand, names: Sequence[str]) -> dict[str, Any]:
    """Describe a finished hand as the fields of a PHH table."""
    view = hand.view(0)
    seats = seats_in_order(hand)
    player = {seat: f"p{place}" for place, seat in enumerate(seats, start=1)}
    cards = {seat: "".join(card_names(hand.record["hole"][seat])) for seat in seats}
    actions = [f"d dh {player[seat]} {cards[seat]}" for seat in seats]
    board = [f"d db {''.join(dealt)}" for dealt in hand.board_by_street()]
    for street in STREETS[: hand.record["street"] + 1]:
        if street != STREETS[0]:
            actions.append(board.pop(0))
        for (seat, action), when in zip(hand.moves, hand.streets, strict=True):
            if when == street:
                kind, *amount = action.split()
                actions.append(" ".join([player[seat], _VERBS[kind], *amount]))
    actions += [f"{player[seat]} sm {cards[seat]}" for seat in seats if seat in view.shown]
    return {
        "variant": "NT",
        "ante_trimming_status": True,
        "antes": [view.ante] * len(seats),
        "blinds_or_straddles": [*view.blinds] + [0] * (len(seats) - 2),
        "min_bet": view.blinds[1],
        "starting_stacks": [hand.starting_stacks[seat] for seat in seats],
        "actions": actions + board,
        "players": [names[seat] for seat in seats],
        "finishing_stacks": [view.stacks[seat] for seat in seats],
    }
