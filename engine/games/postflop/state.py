"""A hand of a post-flop spot in progress."""

from ...compiled.jit import field_reader
from ..small_poker.state import SmallPokerState
from ..small_poker.view import SmallPokerView
from .rules import STATE

_read = field_reader(STATE, "node", "hands", "cards")


class PostflopState(SmallPokerState):
    """This is a small poker's state whose record also has the cards to be turned."""

    def view(self, seat: int) -> SmallPokerView:
        node, *hands, first_card, second_card = _read(self.record)
        return self.game.view_at(node, seat, hands[seat], hands[1 - seat], cards=(first_card, second_card))
