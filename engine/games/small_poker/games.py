"""Each small poker: its hands and its betting."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from ...bet_sizes import BetSizes
from ...betting import amount_in
from ...cards.deck import RANKS, card_name, mask_of, read_cards
from ...cards.evaluator import score_of
from ...cards.hand_names import hand_name
from ...cards.ranges import HAND_CARDS, HANDS
from ...compiled.jit import Record, new_record
from ...compiled.pointers import span_of
from ...compiled.rules import CompiledGame, CompiledState
from ...compiled.streams import stream_from
from ...env.encoding import Encoding
from ...env.simulator import Outcomes
from ...errors import InputError
from ...formatting import number_text
from ...game import Action, State, Unit, View
from ...trees.holdings import Holdings, one_card, two_cards
from ...trees.nodes import Betting, check_bets
from ...trees.public_tree import PublicTree
from .encoding import STRENGTH_ENCODING, information_state_encoding
from .picture import draw
from .rules import DISCRETE, RULES, STATE, redeal
from .state import SmallPokerState, view_at
from .view import SmallPokerView

_MAX_AMOUNT = 1e9
_MAX_BETS = 50
_SIZE_DECIMALS = 9


def _rising(bets: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    check_bets(bets)
    return tuple(tuple(sorted(sizes)) for sizes in bets)


def _five_cards(board: str) -> str:
    if len(cards := read_cards(board)) != 5:
        raise InputError(f"a river has five cards, not {len(cards)}")
    return "".join(map(card_name, cards))


_Amount = Annotated[float, Field(gt=0, le=_MAX_AMOUNT)]
_Bets = Annotated[
    tuple[tuple[_Amount, ...], ...],
    Field(max_length=_MAX_BETS, description="For the k-th bet, the totals that it may go to"),
    AfterValidator(_rising),
]
_Range = Annotated[str, Field(description="A player's hands, with weights")]


class SmallPoker(CompiledGame):
    rules = RULES
    discrete: ClassVar = DISCRETE
    state_class = SmallPokerState
    view_class = SmallPokerView
    tutorial = """
        Both players ante. In turn, check or bet; facing a bet, fold, call, or raise if that is on offer. At a showdown
        the better hand takes the pot.
    """

    @abstractmethod
    def holdings(self) -> Holdings: ...

    @abstractmethod
    def betting(self) -> Betting: ...

    @cached_property
    def public_tree(self) -> PublicTree:
        return PublicTree(self.betting(), self.holdings())

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        return STRENGTH_ENCODING, information_state_encoding(self.public_tree)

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

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names, one_card=not hasattr(self, "range1"))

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
        pot = f"The pot of {number_text(view.pot - view.uncalled, 6)}"
        if view.opponent_hand is None:
            return [
                f"{pot} goes to {names[winner]}, with no showdown.",
                f"An uncalled {number_text(view.uncalled, 6)} goes back to {names[winner]}.",
            ]
        hands = [self.describe_hand(hand, view.board) for hand in (view.hand, view.opponent_hand)]
        if not any(returns):
            return [f"{pot} is divided: {hands[0]} ties with {hands[1]}."]
        return [f"{pot} goes to {names[winner]}, with {hands[winner]} against {hands[1 - winner]}."]

    def board_name(self, board: int) -> str:
        return self.betting().boards[board - 1] if board else ""

    def view_at(self, node: int, seat: int, hand: int, other_hand: int | None = None) -> SmallPokerView:
        return view_at(self, node, seat, hand, other_hand)

    def random_probabilities(self, view: View) -> dict[Action, float]:
        """Each kind of action is equally likely, and its sizes share its chance."""
        kinds = {action: action.split()[0] for action in view.legal_actions}
        sizes = Counter(kinds.values())
        return {action: 1 / (len(sizes) * sizes[kind]) for action, kind in kinds.items()}

    def blank_record(self) -> Record:
        arrays = self.public_tree.arrays
        spans = {name: span_of(getattr(arrays, name)) for name in ("nodes", "boards", "weights", "dealing")}
        return new_record(STATE, size=self.public_tree.shape[1], **spans)

    def openings(self) -> Outcomes:
        """List every deal of the two hands and the board."""
        holdings = self.public_tree.holdings
        held = holdings.boards
        pairs = np.outer(holdings.weights[0] * held["count"][0], holdings.weights[1])
        boards = range(1, len(held)) or [0]
        weights = np.array([pairs * holdings.unblocked(board) * held["scale"][board, :, None] for board in boards])
        board, first, second = np.nonzero(weights > 0)
        states = np.full(len(board), self.blank_record())
        states["hands"] = np.c_[first, second]
        states["board"] = board + boards[0]
        return states, weights[board, first, second] / weights.sum()

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        own_hands = states["hands"][np.arange(len(states)), states["to_move"]]
        return np.asarray(states["node"] * states["size"] + own_hands)

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        state, tree = SmallPokerState(self, self.blank_record()), self.public_tree
        state.record["node"], state.record["to_move"] = tree.find(view.line), view.seat
        state.record["hands"][view.seat] = tree.holdings.names.index(view.hand)
        state.history = list(view.history)
        redeal(state.record, view.seat, stream_from(rng))
        return state

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        record = self.sample_state(view, rng).record
        record["node"] = record["to_move"] = 0
        return SmallPokerState(self, record)


class KuhnPoker(SmallPoker):
    """One of three cards each, an ante of 1 and one bet of 1."""

    name: ClassVar[str] = "kuhn_poker"

    def holdings(self) -> Holdings:
        return one_card(list("JQK"))

    def betting(self) -> Betting:
        return Betting(1, ([[1]],))


class OneCardPoker(KuhnPoker):
    """Kuhn poker with a larger deck."""

    name: ClassVar[str] = "one_card_poker"
    cards: int = Field(13, ge=2, le=1000, description="In the deck")

    def holdings(self) -> Holdings:
        return one_card(list(RANKS[-self.cards :]) if self.cards <= 13 else [str(n + 1) for n in range(self.cards)])


class LeducPoker(SmallPoker):
    """Two suits of three ranks, one private and one board card, and two rounds of limit betting."""

    name: ClassVar[str] = "leduc_poker"

    def holdings(self) -> Holdings:
        return one_card(list("JQK"), copies=2, with_board=True)

    def betting(self) -> Betting:
        return Betting(1, ([[2], [4]], [[4], [8]]), boards=tuple("JQK"))

    def describe_hand(self, hand: str, board: str) -> str:
        return f"a pair of {hand}" if hand == board else hand


class TwoCardPoker(SmallPoker):
    """Two of 52 cards each and one betting round. Pairs beat suited hands, which beat the rest."""

    name: ClassVar[str] = "two_card_poker"
    ante: _Amount = Field(1, description="Paid by both")
    bets: _Bets = ((2,), (8,))
    range1: _Range = "any"
    range2: _Range = "any"

    def holdings(self) -> Holdings:
        def strength(hands: np.ndarray) -> Any:
            suits, ranks = np.divmod(HAND_CARDS[hands], 13)
            kind = 2 * (ranks[:, 0] == ranks[:, 1]) + (suits[:, 0] == suits[:, 1])
            return 169 * kind + 13 * ranks.max(axis=1) + ranks.min(axis=1)

        return two_cards((self.range1, self.range2), strength)

    def betting(self) -> Betting:
        return Betting(self.ante, (self.bets,))


class RiverPoker(SmallPoker):
    """A heads-up hold'em river between two ranges. Each player counts as having put in half the pot."""

    name: ClassVar[str] = "river_poker"
    board: Annotated[str, AfterValidator(_five_cards)] = Field("Ts3h2h5c9s", description="Five cards")
    pot: _Amount = Field(100, description="Before the river's betting")
    stack: _Amount = Field(200, description="Of each player. A larger bet becomes an all-in")
    bets: _Bets = ((50, 100), (200,))
    range1: _Range = "any"
    range2: _Range = "any"

    def holdings(self) -> Holdings:
        board = mask_of(self.board)
        return two_cards(
            (self.range1, self.range2), lambda hands: [score_of(board | h) for h in HANDS[hands].tolist()], board
        )

    def betting(self) -> Betting:
        return Betting(self.pot / 2, (self.bets,), self.stack)

    def board_name(self, board: int) -> str:
        return self.board

    def describe_hand(self, hand: str, board: str) -> str:
        return f"{hand} ({hand_name(score_of(mask_of(hand + board)))})"
