"""What one seat sees of a hand."""

from dataclasses import dataclass, field

from ...betting import describe_choices, uncalled_part
from ...game import Move

STREETS = ("preflop", "flop", "turn", "river")


@dataclass(frozen=True, slots=True)
class HoldemView:
    """This is all that one seat knows of a hand. Amounts are chips, and tuples of them are by seat."""

    seat: int
    hole: tuple[str, ...]
    board: tuple[str, ...]
    street: str
    pot: int
    """The pot includes this street's bets, even one that nobody has called."""
    to_call: int
    stacks: tuple[int, ...]
    bets: tuple[int, ...]
    """These are each seat's total on this street."""
    in_hand: tuple[bool, ...]
    button: int
    blinds: tuple[int, int]
    ante: int
    legal_actions: tuple[str, ...]
    min_bet: int | None
    max_bet: int | None
    history: tuple[Move, ...]
    """The history has the moves of this hand only."""
    streets: tuple[str, ...]
    """This has the street of each move."""
    starting_stacks: tuple[int, ...]
    hand_number: int
    is_over: bool
    shown: dict[int, tuple[str, ...]]
    """These are the hole cards at a showdown, by seat."""
    previous: "HoldemView | None" = field(default=None, compare=False)
    """In a freeze-out, this is how the last hand ended."""

    @property
    def uncalled(self) -> int:
        """Count the chips of `pot` that nobody matched, which went back to their owner when the hand ended."""
        if not self.is_over:
            return 0
        antes = [min(self.ante, stack) for stack in self.starting_stacks]
        return uncalled_part([ante + bet for ante, bet in zip(antes, self.bets, strict=True)])

    def category(self, seat: int) -> str:
        """Name the kind of a hand that was shown."""
        from ...cards.bot_tools import hand_value  # its tables take a moment to build, and few bots come here

        return hand_value(self.shown[seat] + self.board).category.replace("_", " ")

    def __str__(self) -> str:
        board = " ".join(self.board) or "none yet"
        lines = [f"Blinds {self.blinds[0]}/{self.blinds[1]}. Pot {self.pot - self.uncalled}. Board: {board}"]
        lines += [self._seat_line(seat) for seat, stack in enumerate(self.starting_stacks) if stack]
        if self.legal_actions:
            owed = f"{self.to_call} to call. " if self.to_call else ""
            lines.append(f"You hold {' '.join(self.hole)}. {owed}You may: {describe_choices(self)}")
        return "\n".join(lines)

    def _seat_line(self, seat: int) -> str:
        name = "you" if seat == self.seat else f"seat {seat}"
        if seat == self.button:
            name += " (button)"
        hidden = ("??", "??") if self.in_hand[seat] else ()
        cards = self.shown.get(seat, self.hole if seat == self.seat else hidden)
        actions_by_street: dict[str, list[str]] = {}
        for street, move in zip(self.streets, self.history, strict=True):
            if move.seat == seat:
                actions_by_street.setdefault(street, []).append(move.action)
        story = " | ".join(", ".join(actions) for actions in actions_by_street.values())
        if seat in self.shown:
            story += f"; shows {self.category(seat)}"
        if self.is_over and self.stacks[seat] > self.starting_stacks[seat]:
            story += f"; wins {self.stacks[seat] - self.starting_stacks[seat]}"
        return f"  {name:<16}{self.stacks[seat]:>7}  {' '.join(cards):<6} {story.removeprefix('; ')}".rstrip()
