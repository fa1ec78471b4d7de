"""What one seat sees of a game."""

from dataclasses import dataclass

from ...game import Move

SEATS = 4


@dataclass(frozen=True, slots=True)
class SchafkopfView:
    seat: int
    hand: tuple[str, ...]
    """Strongest first."""
    legal_actions: tuple[str, ...]
    trick: tuple[str, ...]
    """The cards of the trick in progress, in the order played."""
    points: tuple[int, ...]
    """Taken so far, by seat."""
    history: tuple[Move, ...]

    def __str__(self) -> str:
        def who(seat: int) -> str:
            return "you" if seat == self.seat else f"seat {seat}"

        def cards(moves: tuple[Move, ...]) -> str:
            return ", ".join(f"{who(seat)}: {card}" for seat, card in moves)

        start = len(self.history) - len(self.trick)
        lines = [f"Last trick: {cards(self.history[start - SEATS : start])}"] if start else []
        lines.append("Points:     " + ", ".join(f"{who(seat)}: {points}" for seat, points in enumerate(self.points)))
        if self.hand:
            lines += [
                f"This trick: {cards(self.history[start:]) or 'no card yet'}",
                f"Your hand:  {' '.join(self.hand)}",
            ]
        if self.legal_actions:
            lines.append(f"You may:    {' '.join(self.legal_actions)}")
        return "\n".join(lines)
