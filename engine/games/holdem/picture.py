"""A hold'em table."""

from collections.abc import Sequence

from ...card_table import FACE_DOWN, PokerSeat, poker_table
from .view import HoldemView


def _details(view: HoldemView, seat: int) -> list[str]:
    """List the seat's stack, and then its last move on this street, or how the hand ended for it."""
    details = [f"{view.stacks[seat]:,}"]
    won = view.stacks[seat] - view.starting_stacks[seat]
    if view.is_over and won > 0:
        details.append(f"wins {won:,}")
    if not view.in_hand[seat]:
        details.append("fold")
    elif seat in view.shown:
        details.append(view.category(seat))
    elif not view.is_over:
        moves = zip(view.history, view.streets, strict=True)
        kinds = [move.action.split()[0] for move, street in moves if move.seat == seat and street == view.street]
        details += kinds[-1:]
    return details


def _seat(view: HoldemView, seat: int, name: str) -> PokerSeat:
    hidden = (FACE_DOWN, FACE_DOWN) if view.in_hand[seat] else ()
    return PokerSeat(
        name=name,
        cards=view.hole if seat == view.seat else view.shown.get(seat, hidden),
        details=_details(view, seat),
        bet=f"{view.bets[seat]:,}" if view.bets[seat] and not view.is_over else "",
        has_button=seat == view.button,
        is_to_move=seat == view.seat and bool(view.legal_actions),
    )


def draw(view: HoldemView, names: Sequence[str]) -> str:
    """Draw the table as a seat sees it."""
    players = [_seat(view, seat, names[seat]) if stack else None for seat, stack in enumerate(view.starting_stacks)]
    return poker_table(players, view.seat, view.board, f"{view.pot - view.uncalled:,}")
