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
    """The bids, if the game has any, and then the cards."""
    contract: str = "ramsch"
    """While the bidding lasts, the one that stands."""
    declarer: int | None = None
    bidding: bool = False

    @property
    def partner(self) -> int | None:
        """Give the declarer's partner in a Rufspiel, if this seat knows it: it holds the called ace, or saw it fall."""
        if self.bidding or not self.contract.startswith("ruf"):
            return None
        ace = f"{self.contract[-1]}A"
        if ace in self.hand:
            return self.seat
        return next((seat for seat, action in self.history if action == ace), None)

    def last_tricks(self) -> tuple[tuple[Move, ...], tuple[Move, ...]]:
        """Give the last whole trick, and the one in progress."""
        cards = tuple(move for move in self.history if len(move.action) == 2)
        start = len(cards) - len(self.trick)
        return cards[max(0, start - SEATS) : start], cards[start:]

    def __str__(self) -> str:
        def who(seat: int) -> str:
            return "you" if seat == self.seat else f"seat {seat}"

        def listed(moves: tuple[Move, ...]) -> str:
            return ", ".join(f"{who(seat)}: {action}" for seat, action in moves)

        last, now = self.last_tricks()
        lines = {
            "Bids": self.bidding and (listed(self.history) or "none yet"),
            "Contract": not self.bidding
            and self.contract + (f" by {who(self.declarer)}" if self.declarer is not None else ""),
            "Partner": self.partner is not None and who(self.partner),
            "Last trick": listed(last),
            "Points": not self.bidding and ", ".join(f"{who(seat)}: {won}" for seat, won in enumerate(self.points)),
            "This trick": self.hand and not self.bidding and (listed(now) or "no card yet"),
            "Your hand": " ".join(self.hand),
            "You may": " ".join(self.legal_actions),
        }
        return "\n".join(f"{title + ':':<12}{text}" for title, text in lines.items() if text)
