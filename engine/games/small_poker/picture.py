"""A small poker's table."""

import re
from collections.abc import Sequence

from ...drawing import FACE_DOWN, Gambler, poker_table
from .view import SmallPokerView


def _cards(text: str) -> list[str]:
    """Where suits are merged, any that fit stand for them."""
    if merged := re.fullmatch(r"([2-9TJQKA])(?:\1|(?!\1)([2-9TJQKA])([so]))", text):
        return [merged[1] + "s", (merged[2] or merged[1]) + ("s" if merged[3] == "s" else "h")]
    return re.findall(r"[2-9TJQKA][cdhs]", text) or [text] * bool(text)


def draw(view: SmallPokerView, names: Sequence[str], one_card: bool) -> str:
    read = (lambda hand: [hand]) if one_card else _cards
    own, last = read(view.hand), dict(view.history)
    other = read(view.opponent_hand) if view.opponent_hand else [FACE_DOWN] * len(own)
    if len(set(own + other) - {FACE_DOWN}) < len(own + other) and not one_card:
        other = [card.translate(str.maketrans("sh", "cd")) for card in other]
    players = [
        Gambler(
            name,
            own if seat == view.seat else other,
            last.get(seat, ""),
            is_to_move=seat == view.seat and bool(view.legal_actions),
        )
        for seat, name in enumerate(names)
    ]
    return poker_table(players, view.seat, _cards(view.board), view.pot)
