"""A small poker's table."""

import re
from collections.abc import Sequence

from ...card_table import FACE_DOWN, PokerSeat, poker_table
from ...formatting import chips_text
from .view import SmallPokerView


def cards_in(text: str) -> list[str]:
    """Split a hand into cards. Where suits are merged, any that fit stand for them."""
    if merged := re.fullmatch(r"([2-9TJQKA])(?:\1|(?!\1)([2-9TJQKA])([so]))", text):
        high, low, suits = merged.groups()
        return [high + "s", (low or high) + ("s" if suits == "s" else "h")]
    if not text:
        return []
    return re.findall(r"[2-9TJQKA][cdhs]", text) or [text]


def draw(view: SmallPokerView, names: Sequence[str], one_card: bool) -> str:
    """Draw the table as a seat sees it. With `one_card`, a hand's name is a single card however it is spelt."""

    def cards_of(hand: str) -> list[str]:
        return [hand] if one_card else cards_in(hand)

    own = cards_of(view.hand)
    other = cards_of(view.opponent_hand) if view.opponent_hand else [FACE_DOWN] * len(own)
    if not one_card and set(own) & set(other):  # both hands got the same stand-in suits, so the other gets new ones
        other = [card.translate(str.maketrans("sh", "cd")) for card in other]
    last_moves = dict(view.history)
    players = [
        PokerSeat(
            name=name,
            cards=own if seat == view.seat else other,
            details=[last_moves.get(seat, "")],
            is_to_move=seat == view.seat and bool(view.legal_actions),
        )
        for seat, name in enumerate(names)
    ]
    return poker_table(players, view.seat, cards_in(view.board), chips_text(view.pot - view.uncalled))
