"""The table of a recorded hand, with every card that the record has shown so far."""

from collections.abc import Sequence

from ....card_table import FACE_DOWN, PokerSeat, poker_table
from ....cards.deck import HOLE_SIZE
from ....compiled.rules import OVER
from .hand import UNKNOWN_CHIPS, HandInProgress


def draw(hand: HandInProgress, results: Sequence[int] | None = None) -> str:
    """Draw the hand as it stands, or at its end, given the chips that each seat has won or lost."""
    uncalled = hand.uncalled()
    if results is None:
        results = [returned - paid for returned, paid in zip(uncalled, hand.betting.paid(), strict=True)]
    players = [_seat(hand, seat, won) for seat, won in enumerate(results)]
    pot = _amount_text(hand, hand.betting.now.pot - sum(uncalled))
    return poker_table(players, 0, hand.boards[-1].text.split(), pot)


def _amount_text(hand: HandInProgress, chips: int) -> str:
    return f"{int(chips) * hand.chip:,f}"


def _seat(hand: HandInProgress, seat: int, won: int) -> PokerSeat:
    now = hand.betting.now
    cards = [*hand.holes[seat].text.split(), FACE_DOWN, FACE_DOWN][:HOLE_SIZE]
    details = []
    if hand.stacks[seat] != UNKNOWN_CHIPS:
        details.append(_amount_text(hand, hand.stacks[seat] + won))
    if won > 0:
        details.append(f"wins {_amount_text(hand, won)}")
    bet = 0 if now.to_move == OVER else hand.betting.record["bet"][seat]
    return PokerSeat(
        name=hand.labels[seat],
        cards=cards if seat in hand.live else [],
        details=details,
        bet=_amount_text(hand, bet) if bet else "",
        has_button=seat == len(hand.stacks) - 1,
        is_to_move=seat == now.to_move,
    )
