"""A game of Schafkopf in progress, and what one seat sees of it."""

from dataclasses import dataclass

from ...compiled.bits import bits_of
from ...compiled.jit import Record
from ...compiled.rules import CompiledGame, CompiledState
from ...errors import IllegalActionError
from ...game import Action, Move
from .cards import CARDS, card_names, read_card, suit_name
from .rules import SEATS, legal_cards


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


class SchafkopfState(CompiledState):
    @classmethod
    def from_hands(cls, game: CompiledGame, hands: list[int]) -> "SchafkopfState":
        record: Record = game.blank_record()
        record["hands"] = hands
        return cls(game, record)

    @property
    def points(self) -> tuple[int, ...]:
        return tuple(self.record["points"].tolist())

    def view(self, seat: int) -> SchafkopfView:
        start = len(self.history) // SEATS * SEATS
        return SchafkopfView(
            seat=seat,
            hand=card_names(self.record["hands"][seat]),
            legal_actions=card_names(legal_cards(self.record)) if seat == self.to_move else (),
            trick=tuple(move.action for move in self.history[start:]),
            points=self.points,
            history=tuple(self.history),
        )

    def read_action(self, action: Action) -> float:
        card, seat = read_card(action), self.to_move
        if not self.record["hands"][seat] >> card & 1:
            raise IllegalActionError(f"seat {seat} does not hold {CARDS[card]}")
        legal = legal_cards(self.record)
        if not legal >> card & 1:
            raise IllegalActionError(
                f"seat {seat} must follow {suit_name(next(bits_of(legal)))} with one of {' '.join(card_names(legal))},"
                f" not {CARDS[card]}"
            )
        return card

    def move_text(self, move: float) -> str:
        return CARDS[int(move)]
