"""A hold'em table."""

from collections.abc import Sequence

from ...drawing import FACE_DOWN, Gambler, poker_table
from .view import HoldemView


def _detail(view: HoldemView, seat: int) -> str:
    won = view.stacks[seat] - view.starting_stacks[seat]
    if view.is_over and won > 0:
        return f"{view.stacks[seat]:,} · wins {won:,}"
    moves = [
        move.action.split()[0]
        for move, street in zip(view.history, view.streets, strict=True)
        if move.seat == seat and street == view.street
    ]
    last = "fold" if not view.in_hand[seat] else view.category(seat) if seat in view.shown else "".join(moves[-1:])
    return f"{view.stacks[seat]:,}" + f" · {last}" * bool(last)


def draw(view: HoldemView, names: Sequence[str]) -> str:
    players = [
        Gambler(
            name=names[seat],
            cards=view.hole if seat == view.seat else view.shown.get(seat, [FACE_DOWN] * 2 * view.in_hand[seat]),
            detail=_detail(view, seat),
            bet=0 if view.is_over else view.bets[seat],
            has_button=seat == view.button,
            is_to_move=seat == view.seat and bool(view.legal_actions),
        )
        if stack
        else None
        for seat, stack in enumerate(view.starting_stacks)
    ]
    return poker_table(players, view.seat, view.board, view.pot)
