"""Unit War at a poker table, with a number for a card."""

from collections.abc import Sequence

from ...drawing import FACE_DOWN, Gambler, poker_table
from .view import UnitWarView


def draw(view: UnitWarView, names: Sequence[str]) -> str:
    stakes, last = [view.ante] * 2, ["leads", "follows"]
    for seat, action in view.history:
        last[seat], _, amount = action.partition(" ")
        stakes[seat] = float(amount) if amount else stakes[1 - seat if action == "call" else seat]
    strengths = {view.seat: view.strength, 1 - view.seat: view.opponent_strength}
    cards = {seat: FACE_DOWN if strength is None else f"{strength:.3f}" for seat, strength in strengths.items()}
    players = [
        Gambler(
            name, [cards[seat]], last[seat], stakes[seat], is_to_move=seat == view.seat and bool(view.legal_actions)
        )
        for seat, name in enumerate(names)
    ]
    return poker_table(players, view.seat, [], sum(stakes))
