"""A hand of a small poker in progress."""

from typing import TYPE_CHECKING

from ...betting import read_bet
from ...compiled.jit import field_reader
from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action
from .rules import STATE
from .view import SmallPokerView

if TYPE_CHECKING:
    from .base import TreePoker

# Every poker on a tree starts its record with the same fields, so these read any of them.
_read_node = field_reader(STATE, "node")
_read_hands = field_reader(STATE, "hands")


class SmallPokerState(CompiledState):
    """This is a hand in progress, whose record has a node of the game's tree and both players' hands."""

    game: "TreePoker"

    def view(self, seat: int) -> SmallPokerView:
        (node,) = _read_node(self.record)
        hands = _read_hands(self.record)
        return self.game.view_at(node, seat, hands[seat], hands[1 - seat])

    def read_action(self, action: Action) -> float:
        (node,) = _read_node(self.record)
        tree = self.game.public_tree
        moves = tree.spot(node).moves
        if isinstance(action, str) and action in moves:
            return moves[action]
        view = self.view(int(self.record["to_move"]))
        code = read_bet(action, view)
        codes = tree.nodes["move"][tree.children(node)].tolist()
        if code not in codes:
            raise IllegalActionError(f"{action!r} is not a size on offer; choose from {', '.join(view.legal_actions)}")
        return float(codes.index(code))

    def move_text(self, move: float) -> str:
        (node,) = _read_node(self.record)
        return self.game.public_tree.spot(node).actions[int(move)]
