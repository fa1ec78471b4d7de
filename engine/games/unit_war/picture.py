"""Unit War at a poker table, with a number for a card."""

from collections.abc import Sequence

from ...card_table import FACE_DOWN, PokerSeat, poker_table
from ...formatting import number_text
from .view import UnitWarView

_ROLES = ("leads", "follows")


def _seat(view: UnitWarView, seat: int, name: str) -> PokerSeat:
    strength = view.strength if seat == view.seat else view.opponent_strength
    stake = view.stakes[seat]
    return PokerSeat(
        name=name,
        cards=[FACE_DOWN if strength is None else f"{strength:.3f}"],
        details=[dict(view.history).get(seat, _ROLES[seat]).split()[0]],
        bet=number_text(stake) if stake and not view.is_over else "",
        is_to_move=seat == view.seat and bool(view.legal_actions),
    )


def draw(view: UnitWarView, names: Sequence[str]) -> str:
    """Draw the table as a seat sees it."""
    players = [_seat(view, seat, name) for seat, name in enumerate(names)]
    return poker_table(players, view.seat, [], number_text(view.pot))
