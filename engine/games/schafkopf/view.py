"""What one seat sees of a game."""

from dataclasses import dataclass

from ...game import Move

SEATS = 4


@dataclass(frozen=True, slots=True)
class SchafkopfView:
    """This is all that one seat knows of a game. Cards are names such as `EO`, the Eichel Ober."""

    seat: int
    hand: tuple[str, ...]
    """The hand has its strongest card first."""
    legal_actions: tuple[str, ...]
    trick: tuple[str, ...]
    """These are the cards of the trick in progress, in the order played."""
    points: tuple[int, ...]
    """These are the points that each seat has taken so far."""
    history: tuple[Move, ...]
    """The history has the bids, if the game has any, and then the cards."""
    contract: str = "ramsch"
    """While the bidding lasts, this is the contract that stands."""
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
        lines = {}
        if self.bidding:
            lines["Bids"] = listed(self.history) or "none yet"
        elif self.declarer is None:
            lines["Contract"] = self.contract
        else:
            lines["Contract"] = f"{self.contract} by {who(self.declarer)}"
        if self.partner is not None:
            lines["Partner"] = who(self.partner)
        lines["Last trick"] = listed(last)
        if not self.bidding:
            lines["Points"] = ", ".join(f"{who(seat)}: {won}" for seat, won in enumerate(self.points))
            if self.hand:
                lines["This trick"] = listed(now) or "no card yet"
        lines["Your hand"] = " ".join(self.hand)
        lines["You may"] = " ".join(self.legal_actions)
        return "\n".join(f"{title + ':':<12}{text}" for title, text in lines.items() if text)
