"""What one seat sees of a hand."""

from dataclasses import dataclass

from ...betting import amount_in
from ...formatting import chips_text
from ...game import Move


@dataclass(frozen=True, slots=True)
class SmallPokerView:
    """This is all that one seat knows of a hand. Amounts are chips."""

    seat: int
    hand: str
    board: str
    pot: float
    to_call: float
    legal_actions: tuple[str, ...]
    """These have each size that is on offer, as in `bet 2`."""
    min_bet: float | None
    max_bet: float | None
    history: tuple[Move, ...]
    line: str
    """The line is all that is public, as in `check, bet 2`."""
    opponent_hand: str | None
    """The opponent's hand is known after a showdown."""

    @property
    def uncalled(self) -> float:
        """Give the part of `pot` that nobody matched, which went back to its owner after a fold."""
        actions = [move.action for move in self.history]
        if actions[-1:] != ["fold"]:
            return 0.0
        matched = amount_in(actions[-3]) if actions[-2].startswith("raise") else 0.0
        return amount_in(actions[-2]) - matched

    def _summary(self) -> str:
        board = f" Board: {self.board}." if self.board else ""
        return f"You hold {self.hand}.{board} Pot {chips_text(self.pot - self.uncalled)}."

    def _steps(self) -> list[str]:
        return [f"  {'you' if seat == self.seat else 'opponent':<9}{action}" for seat, action in self.history]

    def __str__(self) -> str:
        lines = [self._summary(), *self._steps()]
        if self.opponent_hand:
            lines.append(f"Your opponent shows {self.opponent_hand}.")
        if self.legal_actions:
            lines.append(f"You may: {', '.join(self.legal_actions)}")
        return "\n".join(lines)
