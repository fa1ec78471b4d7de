"""A hand of a small poker in progress."""

from typing import TYPE_CHECKING

from ...betting import read_bet
from ...compiled.jit import field_reader
from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action
from ...trees.public_tree import remember
from .rules import STATE
from .view import SmallPokerView

if TYPE_CHECKING:
    from .games import SmallPoker

_read_node = field_reader(STATE, "node")
_read_hands = field_reader(STATE, "hands")


class SmallPokerState(CompiledState):
    game: "SmallPoker"

    def view(self, seat: int) -> SmallPokerView:
        (node,) = _read_node(self.record)
        hands = _read_hands(self.record)
        return view_at(self.game, node, seat, hands[seat], hands[1 - seat])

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


def view_at(game: "SmallPoker", node: int, seat: int, hand: int, other_hand: int | None = None) -> SmallPokerView:
    """Give a seat's view of a node. Views never change, so states that look alike share one."""
    tree = game.public_tree
    shown = other_hand if tree.spot(node).is_showdown else None
    key = (node, seat, hand, shown)
    view: SmallPokerView | None = tree.views.get(key)
    return view or remember(tree.views, key, _new_view(game, node, int(seat), hand, shown))


def _new_view(game: "SmallPoker", node: int, seat: int, hand: int, shown: int | None) -> SmallPokerView:
    spot = game.public_tree.spot(node)
    names = game.public_tree.holdings.names
    is_to_move = spot.kind == seat
    sizes = spot.sizes if is_to_move else ()
    return SmallPokerView(
        seat=seat,
        hand=names[hand],
        board=game.board_name(spot.board),
        pot=sum(spot.stakes),
        to_call=max(spot.stakes) - spot.stakes[seat] if is_to_move else 0.0,
        legal_actions=spot.actions if is_to_move else (),
        min_bet=min(sizes, default=None),
        max_bet=max(sizes, default=None),
        history=spot.history,
        line=spot.line,
        opponent_hand=None if shown is None else names[shown],
    )
