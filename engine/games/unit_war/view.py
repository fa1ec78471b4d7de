"""What one seat sees of a hand."""

from dataclasses import dataclass

from ...betting import amount_in
from ...formatting import number_text
from ...game import Move


@dataclass(frozen=True, slots=True)
class UnitWarView:
    """This is all that one seat knows of a hand. Seat 0 leads, and seat 1 follows."""

    seat: int
    strength: float
    ante: float
    bet: float | None
    """This is the standing bet or raise, once there is one."""
    history: tuple[Move, ...]
    legal_actions: tuple[str, ...]
    min_bet: float | None
    max_bet: float | None
    opponent_strength: float | None
    """The opponent's strength is known after a showdown."""

    @property
    def is_over(self) -> bool:
        return bool(self.history) and self.history[-1].action in ("fold", "call")

    @property
    def stakes(self) -> tuple[float, ...]:
        """Give what each seat has put up so far."""
        stakes = [self.ante, self.ante]
        for seat, action in self.history:
            if action == "call":
                stakes[seat] = stakes[1 - seat]
            elif action != "fold":
                stakes[seat] = amount_in(action)
        return tuple(stakes)

    @property
    def pot(self) -> float:
        """Add up the stakes. Once the hand is over, a bet that was not called is left out."""
        return 2 * min(self.stakes) if self.is_over else sum(self.stakes)

    @property
    def to_call(self) -> float:
        """Give what a call adds to this seat's stake."""
        return 0.0 if self.is_over else max(self.stakes) - self.stakes[self.seat]

    def __str__(self) -> str:
        lines = [f"You {'follow' if self.seat else 'lead'} with strength {self.strength:.3f}."]
        for seat, action in self.history:
            kind = action.split()[0]
            words = [f"You {kind}" if seat == self.seat else f"Your opponent {kind}s"]
            if kind == "raise":
                words.append("to")
            if kind in ("bet", "raise"):
                words.append(number_text(amount_in(action)))
            lines.append(" ".join(words) + ".")
        if self.opponent_strength is not None:
            lines.append(f"Your opponent shows {self.opponent_strength:.3f}.")
        if self.legal_actions:
            lines.append(f"Pot {number_text(self.pot)}. You may: {', '.join(map(self._offer, self.legal_actions))}")
        return "\n".join(lines)

    def _offer(self, kind: str) -> str:
        offers = {
            "call": f"call for {number_text(self.to_call)} more",
            "bet": f"bet {number_text(self.ante, 10)} to 1",
            "raise": f"raise above {number_text(max(self.stakes))} and up to 1",
        }
        return offers.get(kind, kind)
