"""Writing hands in the PHH format."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from ...cards.deck import card_names
from .state import Hand
from .view import STREETS


def write_histories(hands: Sequence[tuple[Hand, Sequence[str]]]) -> str:
    """A .phhs file of finished hands, each with its players' names by seat. Stacks are by the real board."""
    return tomli_w.dumps({str(number): _history(*hand) for number, hand in enumerate(hands, start=1)})


def _history(hand: Hand, names: Sequence[str]) -> dict[str, Any]:
    view, size = hand.view(0), len(hand.starting_stacks)
    seats = [
        seat % size for seat in range(view.button + 1, view.button + 1 + size) if hand.starting_stacks[seat % size]
    ]
    player = {seat: f"p{place}" for place, seat in enumerate(seats, start=1)}
    cards = {seat: "".join(card_names(hand.record["hole"][seat])) for seat in seats}
    actions = [f"d dh {player[seat]} {cards[seat]}" for seat in seats]
    board = [f"d db {''.join(dealt)}" for dealt in hand.board_by_street()]
    for street in STREETS[: hand.record["street"] + 1]:
        actions += [board.pop(0)] if street != STREETS[0] else []
        for (seat, action), when in zip(hand.moves, hand.streets, strict=True):
            if when == street:
                kind, _, amount = action.partition(" ")
                actions.append(f"{player[seat]} {'f' if kind == 'fold' else f'cbr {amount}' if amount else 'cc'}")
    actions += [f"{player[seat]} sm {cards[seat]}" for seat in seats if seat in view.shown] + board
    return {
        "variant": "NT",
        "ante_trimming_status": True,
        "antes": [view.ante] * len(seats),
        "blinds_or_straddles": [*view.blinds, *[0] * (len(seats) - 2)],
        "min_bet": view.blinds[1],
        "starting_stacks": [hand.starting_stacks[seat] for seat in seats],
        "actions": actions,
        "players": [names[seat] for seat in seats],
        "finishing_stacks": [view.stacks[seat] for seat in seats],
    }
