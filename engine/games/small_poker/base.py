"""What all pokers share that are played along a public tree: the small ones, and post-flop spots."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from ...bet_sizes import BetSizes
from ...betting import amount_in
from ...cards.deck import mask_of
from ...cards.evaluator import score_of
from ...cards.hand_names import hand_name
from ...compiled.discrete import Discrete
from ...compiled.jit import Record
from ...compiled.pointers import span_of
from ...compiled.rules import CompiledGame, CompiledState
from ...compiled.streams import stream_from
from ...formatting import chips_text
from ...game import Action, State, Unit, View
from ...trees.public_tree import Place, PublicTree, Spot, remember
from .state import SmallPokerState
from .view import SmallPokerView

MAX_AMOUNT = 1e9
LARGEST_LIKELY_SHARE = 3
"""Players seldom bet more pots than this, so a larger number was not meant as a share of the pot."""
_SIZE_DECIMALS = 9

Amount = Annotated[float, Field(gt=0, le=MAX_AMOUNT)]
FirstRange = Annotated[
    str, Field(description='The hands of the player who acts first, such as "TT+, AQs:0.5", or "any" for all')
]
SecondRange = Annotated[str, Field(description="The hands of the player who acts second, written as range1 is")]


def named_hand(hand: str, board: str) -> str:
    """Write two hole cards with what they make on a full board, as in `AsKd (a pair of kings)`."""
    return f"{hand} ({hand_name(score_of(mask_of(hand + board)))})"


class TreePoker(CompiledGame):
    """A heads-up poker whose state is a node of its tree and the cards, and whose move is the number of a child."""

    discrete: ClassVar[Discrete]
    decision_columns: ClassVar[Mapping[str, Any]] = {
        "hand": str,
        "board": str,
        "pot": float,
        "to_call": float,
        "line": str,
    }

    @cached_property
    @abstractmethod
    def public_tree(self) -> PublicTree: ...

    @abstractmethod
    def new_view(self, place: Place, seat: int, hand: int, shown: int | None) -> SmallPokerView:
        """Build a seat's view. `shown` is the opponent's hand, after a showdown."""

    @abstractmethod
    def record_at(self, place: Place) -> Record:
        """Make a state's record that has all that is public at a place, and no hands yet."""

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        assert self.public_tree
        return self

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """Build the tree at once, since states hold its address and threads must not each build their own."""
        super().__setstate__(state)
        assert self.public_tree

    @property
    def seats(self) -> int:
        return 2

    @property
    def unit(self) -> Unit:
        return Unit("chips", "chips a hand")

    @property
    def typical_moves(self) -> float:
        return 5

    def doubt_about(self, chips: float, pot: float, way_out: str) -> str:
        """Warn that a size in chips was probably meant as a share of the pot."""
        percent = chips_text(100 * chips, grouped=False)
        return (
            f"A bare size in {self.name} is chips, so {chips_text(chips)} is a tiny bet into a pot of "
            f"{chips_text(pot)}. If you meant {percent}% of the pot, {way_out}."
        )

    def tree_fields(self) -> dict[str, Any]:
        """Give the fields by which a state's record refers to the tree."""
        arrays = self.public_tree.arrays
        spans = {name: span_of(getattr(arrays, name)) for name in ("nodes", "boards", "weights", "dealing")}
        return {"size": self.public_tree.shape[1], **spans}

    def view_at(
        self, node: int, seat: int, hand: int, other_hand: int | None = None, *, cards: Sequence[int] = ()
    ) -> SmallPokerView:
        """Give a seat's view of a node. Views never change, so states that look alike share one.

        `cards` are those to be turned beyond the given board. Only the ones that the node has reached are shown.
        """
        tree = self.public_tree
        spot = tree.spot(node)
        shown = other_hand if spot.is_showdown else None
        seen = cards[: spot.street]
        key = (node, seat, hand, shown, *seen)
        view: SmallPokerView | None = tree.views.get(key)
        if view is None:
            place = Place(node, tuple(map(int, seen)))
            view = remember(tree.views, key, self.new_view(place, int(seat), hand, shown))
        return view

    def shared_fields(self, spot: Spot, seat: int, hand: int, shown: int | None) -> dict[str, Any]:
        """Give the fields of a view that do not depend on the board."""
        names = self.public_tree.holdings.names
        is_to_move = spot.kind == seat
        sizes = spot.sizes if is_to_move else ()
        return {
            "seat": seat,
            "hand": names[hand],
            "pot": sum(spot.stakes),
            "to_call": max(spot.stakes) - spot.stakes[seat] if is_to_move else 0.0,
            "legal_actions": spot.actions if is_to_move else (),
            "min_bet": min(sizes, default=None),
            "max_bet": max(sizes, default=None),
            "history": spot.history,
            "opponent_hand": None if shown is None else names[shown],
        }

    def bet_sizes(self, view: Any) -> BetSizes | None:
        if view.min_bet is None:
            return None
        return BetSizes(
            kind=view.legal_actions[-1].split()[0],
            least=view.min_bet,
            most=view.max_bet,
            standing=amount_in(view.history[-1].action) if view.to_call else 0.0,
            pot_after_call=view.pot + view.to_call,
            decimals=_SIZE_DECIMALS,
            is_free=False,
        )

    def describe_hand(self, hand: str, board: str) -> str:
        """Name a hand that was shown."""
        return hand

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        assert isinstance(state, SmallPokerState)
        view = state.view(0)
        returns = state.returns()
        winner = returns.index(max(returns))
        pot = f"The pot of {chips_text(view.pot - view.uncalled)}"
        if view.opponent_hand is None:
            return [
                f"{pot} goes to {names[winner]}, with no showdown.",
                f"An uncalled {chips_text(view.uncalled)} goes back to {names[winner]}.",
            ]
        hands = [self.describe_hand(hand, view.board) for hand in (view.hand, view.opponent_hand)]
        if returns[0] == returns[1]:
            return [f"{pot} is divided: {hands[0]} ties with {hands[1]}."]
        return [f"{pot} goes to {names[winner]}, with {hands[winner]} against {hands[1 - winner]}."]

    def random_probabilities(self, view: View) -> dict[Action, float]:
        """Each kind of action is equally likely, and its sizes share its chance."""
        kinds = {action: action.split()[0] for action in view.legal_actions}
        sizes = Counter(kinds.values())
        return {action: 1 / (len(sizes) * sizes[kind]) for action, kind in kinds.items()}

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        """Number the states by their node and the mover's hand."""
        own_hands = states["hands"][np.arange(len(states)), states["to_move"]]
        return np.asarray(states["node"] * states["size"] + own_hands)

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        tree = self.public_tree
        state = self.state_class(self, self.record_at(tree.place(view.line)))
        state.record["to_move"] = view.seat
        state.record["hands"][view.seat] = tree.holdings.names.index(view.hand)
        state.history = list(view.history)
        self.discrete.redeal(state.record, view.seat, stream_from(rng))
        return state

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        record = self.sample_state(view, rng).record
        record["node"] = 0
        record["to_move"] = 0
        return self.state_class(self, record)
