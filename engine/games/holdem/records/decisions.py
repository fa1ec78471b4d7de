"""Hold'em's columns of the decisions table."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....betting import amount_text
from ....cards.deck import HOLE_SIZE, card_names
from ....cards.hand_kinds import hand_kind
from ....transcripts import AGGRESSIVE_KINDS
from ..view import STREETS
from .hand import UNKNOWN_CHIPS, HandInProgress
from .positions import positions_at

COLUMNS = {
    "hand_number": int,
    "street": str,
    "position": str,
    "hand": str,
    "board": str,
    "hand_kind": str,
    "pot": float,
    "to_call": float,
    "stack": float,
    "big_blind": float,
    "dealt_in": int,
    "still_in": int,
    "raises": int,
    "hand_return": float,
}


def described_moves(hand: HandInProgress, results: Sequence[int] | None) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Give each move's seat, action and columns. A hand is known if the record shows it at any time."""

    def money(chips: int) -> float:
        return float(chips * hand.chip)

    positions = positions_at(len(hand.stacks))
    raises = [0] * len(STREETS)
    for now, kind, chips, board in hand.moves:
        hole = hand.holes[now.to_move]
        is_known = len(hole.known) == HOLE_SIZE
        has_kind = is_known and 0 < board.size == len(board.known)
        columns = {
            "hand_number": 0,
            "street": STREETS[now.street],
            "position": positions[now.to_move],
            "hand": " ".join(card_names(hole.mask)) if is_known else None,
            "board": board.text,
            "hand_kind": hand_kind(hole.mask, board.mask).value if has_kind else None,
            "pot": money(now.pot),
            "to_call": money(now.owed),
            "stack": None if hand.stacks[now.to_move] == UNKNOWN_CHIPS else money(now.stack),
            "big_blind": float(hand.history.min_bet),
            "dealt_in": len(hand.stacks),
            "still_in": now.live.bit_count(),
            "raises": raises[now.street],
            "hand_return": None if results is None else money(results[now.to_move]),
        }
        action = f"{kind} {amount_text(money(chips))}" if kind in AGGRESSIVE_KINDS else kind
        yield now.to_move, action, columns
        raises[now.street] += kind in AGGRESSIVE_KINDS
