"""A hand of a small poker in progress."""

from typing import TYPE_CHECKING

from ...betting import read_bet
from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action, Move
from ...trees.nodes import CHANCE, SHOWDOWN
from .view import SmallPokerView

if TYPE_CHECKING:
    from .games import SmallPoker


class SmallPokerState(CompiledState):
    game: "SmallPoker"

    @property
    def _children(self) -> range:
        return self.game.public_tree.children(self.record["node"])

    def view(self, seat: int) -> SmallPokerView:
        hands = self.record["hands"]
        return self.game.view_at(int(self.record["node"]), seat, hands[seat], hands[1 - seat])

    def read_action(self, action: Action) -> float:
        view = self.view(int(self.record["to_move"]))
        code, moves = read_bet(action, view), self.game.public_tree.nodes["move"][self._children].tolist()
        if code not in moves:
            raise IllegalActionError(f"{action!r} is not a size on offer; choose from {', '.join(view.legal_actions)}")
        return float(moves.index(code))

    def move_text(self, move: float) -> str:
        return self.game.public_tree.actions[self._children[int(move)]]


def view_at(game: "SmallPoker", node: int, seat: int, hand: int, other_hand: int | None = None) -> SmallPokerView:
    tree = game.public_tree
    at, path, names = tree.nodes[node], tree.path(node), tree.holdings.names
    choices = tree.children(node) if at["kind"] == seat else range(0)
    sizes = [size for size in tree.nodes["move"][choices].tolist() if size > 0]
    movers = [tree.player(parent) for parent in [0, *path][:-1]]
    return SmallPokerView(
        seat=seat,
        hand=names[hand],
        board=game.board_name(int(at["board"])),
        pot=float(at["stakes"].sum()),
        to_call=float(at["stakes"].max() - at["stakes"][seat]) if choices else 0.0,
        legal_actions=tuple(tree.actions[child] for child in choices),
        min_bet=min(sizes, default=None),
        max_bet=max(sizes, default=None),
        history=tuple(
            Move(mover, tree.actions[step]) for mover, step in zip(movers, path, strict=True) if mover != CHANCE
        ),
        line=tree.line(node),
        opponent_hand=names[other_hand] if at["kind"] == SHOWDOWN and other_hand is not None else None,
    )
