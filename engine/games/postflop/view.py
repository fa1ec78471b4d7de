"""What one seat sees of a post-flop hand."""

from dataclasses import dataclass

from ...formatting import chips_text
from ...game import Move
from ..small_poker.view import SmallPokerView

STREETS = ("flop", "turn", "river")


def _is_card(step: str) -> bool:
    return step.startswith("board")


@dataclass(frozen=True, slots=True)
class PostflopView(SmallPokerView):
    """This is a small poker's view, with the street, the stacks and the bets."""

    street: str
    """The street is `flop`, `turn` or `river`."""
    stacks: tuple[float, ...]
    """These are the chips that each seat has not put in the pot."""
    bets: tuple[float, ...]
    """These are each seat's total for this street, which `pot` includes."""

    @property
    def is_over(self) -> bool:
        return self.opponent_hand is not None or self.line.endswith("fold")

    @property
    def street_moves(self) -> tuple[Move, ...]:
        """Give the moves since the last card was turned."""
        steps = self._line_steps()
        since = max((place + 1 for place, step in enumerate(steps) if _is_card(step)), default=0)
        return self.history[len(self.history) - len(steps[since:]) :]

    def _line_steps(self) -> list[str]:
        return self.line.split(", ") if self.history else []

    def _summary(self) -> str:
        summary = SmallPokerView._summary(self)
        if self.is_over:
            return summary
        own = chips_text(self.stacks[self.seat])
        other = chips_text(self.stacks[1 - self.seat])
        return f"{summary} You have {own} behind, and your opponent {other}."

    def _steps(self) -> list[str]:
        """List the moves, with each card where it was turned."""
        moves = iter(SmallPokerView._steps(self))
        return [f"  {'board':<9}{step.split()[1]}" if _is_card(step) else next(moves) for step in self._line_steps()]
