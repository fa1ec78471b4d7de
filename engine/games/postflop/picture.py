"""A post-flop table, with the stacks and this street's bets."""

from collections.abc import Sequence

from ...card_table import FACE_DOWN, PokerSeat, poker_table
from ...formatting import chips_text
from ..small_poker.picture import cards_in
from .view import PostflopView


def _seat(view: PostflopView, seat: int, name: str) -> PokerSeat:
    hand = view.hand if seat == view.seat else view.opponent_hand
    moves = [move.action.split()[0] for move in view.street_moves if move.seat == seat]
    stack = "" if view.is_over else chips_text(view.stacks[seat])
    return PokerSeat(
        name=name,
        cards=cards_in(hand) if hand else (FACE_DOWN, FACE_DOWN),
        details=[stack, *moves[-1:]],
        bet=chips_text(view.bets[seat]) if view.bets[seat] and not view.is_over else "",
        has_button=seat == 1,
        is_to_move=seat == view.seat and bool(view.legal_actions),
    )


def draw(view: PostflopView, names: Sequence[str]) -> str:
    """Draw the table as a seat sees it. The second player, who is in position, has the button."""
    players = [_seat(view, seat, name) for seat, name in enumerate(names)]
    return poker_table(players, view.seat, cards_in(view.board), chips_text(view.pot - view.uncalled))
