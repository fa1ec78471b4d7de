"""A game of Schafkopf in progress."""

from ...compiled.jit import Record
from ...compiled.rules import CompiledGame, CompiledState
from ...errors import IllegalActionError
from ...game import Action
from ...masks import bits_of
from .cards import CARDS, card_names, read_card, suit_name
from .rules import SEATS, legal_cards
from .view import SchafkopfView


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
