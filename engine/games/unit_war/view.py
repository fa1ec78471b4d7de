"""What one seat sees of a hand."""

from dataclasses import dataclass

from ...betting import describe_choices
from ...game import Move


@dataclass(frozen=True, slots=True)
class UnitWarView:
    seat: int
    strength: float
    ante: float
    bet: float | None
    """The standing bet or raise, once there is one."""
    history: tuple[Move, ...]
    legal_actions: tuple[str, ...]
    min_bet: float | None
    max_bet: float | None
    opponent_strength: float | None
    """Known after a showdown."""

    def __str__(self) -> str:
        lines = [f"You {'follow' if self.seat else 'lead'} with strength {self.strength:.3f}."]
        for seat, action in self.history:
            kind, _, amount = action.partition(" ")
            size = f" {'to ' * (kind == 'raise')}{float(amount):.3f}" if amount else ""
            lines.append(f"You {kind}{size}." if seat == self.seat else f"Your opponent {kind}s{size}.")
        if self.opponent_strength is not None:
            lines.append(f"Your opponent shows {self.opponent_strength:.3f}.")
        if self.legal_actions:
            lines.append(f"You may: {describe_choices(self)}")
        return "\n".join(lines)
