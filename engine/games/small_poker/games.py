"""Each small poker: its hands and its betting."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from ...cards.deck import FULL_BOARD, RANK_COUNT, RANKS, STARTING_HANDS, card_name, mask_of, read_cards
from ...cards.evaluator import score_of
from ...cards.ranges import HAND_CARDS, HANDS, range_doubts
from ...compiled.jit import Record, new_record
from ...env.encoding import Encoding
from ...env.simulator import Outcomes
from ...errors import InputError
from ...formatting import chips_text
from ...trees.holdings import Holdings, one_card, two_cards
from ...trees.nodes import Betting, check_bets
from ...trees.public_tree import Place, PublicTree
from .base import LARGEST_LIKELY_SHARE, Amount, FirstRange, SecondRange, TreePoker, named_hand
from .encoding import STRENGTH_ENCODING, information_state_encoding
from .picture import draw
from .rules import DISCRETE, RULES, STATE
from .state import SmallPokerState
from .view import SmallPokerView

_MAX_BETS = 50
_TINY_SHARE = 0.1
"""A fraction of a chip that is less than this share of the pot is taken for a slip."""


def _rising(bets: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    check_bets(bets)
    return tuple(tuple(sorted(sizes)) for sizes in bets)


def _five_cards(board: str) -> str:
    cards = read_cards(board)
    if len(cards) != FULL_BOARD:
        raise InputError(f"a river has five cards, not {len(cards)}")
    return "".join(map(card_name, cards))


_Bets = Annotated[
    tuple[tuple[Amount, ...], ...],
    Field(max_length=_MAX_BETS, description="The totals on offer: a list for the first bet, and one for each raise"),
    AfterValidator(_rising),
]


class SmallPoker(TreePoker):
    """A poker whose tree has a node for each board card, if it turns one."""

    rules = RULES
    discrete: ClassVar = DISCRETE
    state_class = SmallPokerState
    view_class = SmallPokerView
    tutorial = """
        Both players ante. In turn, check or bet; facing a bet, fold, call, or raise if that is on offer. At a showdown
        the better hand takes the pot.
    """

    @abstractmethod
    def holdings(self) -> Holdings:
        """Return the hands that the players may hold."""

    @abstractmethod
    def betting(self) -> Betting:
        """Return the rules of betting."""

    @cached_property
    def public_tree(self) -> PublicTree:
        return PublicTree(self.betting(), self.holdings())

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        return STRENGTH_ENCODING, information_state_encoding(self.public_tree)

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names, one_card=not hasattr(self, "range1"))

    def board_name(self, board: int) -> str:
        """Name the board that has this number in the tree. Zero stands for no card."""
        return self.betting().boards[board - 1] if board else ""

    def new_view(self, place: Place, seat: int, hand: int, shown: int | None) -> SmallPokerView:
        spot = self.public_tree.spot(place.node)
        fields = self.shared_fields(spot, seat, hand, shown)
        return SmallPokerView(board=self.board_name(spot.board), line=spot.line, **fields)

    def record_at(self, place: Place) -> Record:
        record = self.blank_record()
        record["node"] = place.node
        return record

    def blank_record(self) -> Record:
        return new_record(STATE, **self.tree_fields())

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


class KuhnPoker(SmallPoker):
    """One of three cards each, an ante of 1 and one bet of 1."""

    name: ClassVar[str] = "kuhn_poker"

    def holdings(self) -> Holdings:
        return one_card(list("JQK"))

    def betting(self) -> Betting:
        return Betting(ante=1, rounds=([[1]],))


class OneCardPoker(KuhnPoker):
    """Kuhn poker with a larger deck."""

    name: ClassVar[str] = "one_card_poker"
    cards: int = Field(13, ge=2, le=1000, description="The number of cards in the deck")

    def holdings(self) -> Holdings:
        if self.cards <= RANK_COUNT:
            return one_card(list(RANKS[-self.cards :]))
        return one_card([str(number + 1) for number in range(self.cards)])


class LeducPoker(SmallPoker):
    """Two suits of three ranks, one private and one board card, and two rounds of limit betting."""

    name: ClassVar[str] = "leduc_poker"

    def holdings(self) -> Holdings:
        return one_card(list("JQK"), copies=2, with_board=True)

    def betting(self) -> Betting:
        return Betting(ante=1, rounds=([[2], [4]], [[4], [8]]), boards=tuple("JQK"))

    def describe_hand(self, hand: str, board: str) -> str:
        return f"a pair of {hand}" if hand == board else hand


class TwoCardPoker(SmallPoker):
    """Two of 52 cards each and one betting round. Pairs beat suited hands, which beat the rest."""

    name: ClassVar[str] = "two_card_poker"
    ante: Amount = Field(1, description="The chips that each player puts in before the deal")
    bets: _Bets = ((2,), (8,))
    range1: FirstRange = "any"
    range2: SecondRange = "any"

    def holdings(self) -> Holdings:
        def strength(hands: np.ndarray) -> Any:
            suits, ranks = np.divmod(HAND_CARDS[hands], RANK_COUNT)
            is_pair = ranks[:, 0] == ranks[:, 1]
            is_suited = suits[:, 0] == suits[:, 1]
            return STARTING_HANDS * (2 * is_pair + is_suited) + RANK_COUNT * ranks.max(axis=1) + ranks.min(axis=1)

        return two_cards((self.range1, self.range2), strength)

    def betting(self) -> Betting:
        return Betting(ante=self.ante, rounds=(self.bets,))

    def doubts(self) -> list[str]:
        return range_doubts(self.range1, self.range2)


class RiverPoker(SmallPoker):
    """A heads-up hold'em river between two ranges. Each player counts as having put in half the pot."""

    name: ClassVar[str] = "river_poker"
    board: Annotated[str, AfterValidator(_five_cards)] = Field("Ts3h2h5c9s", description="The five cards on the table")
    pot: Amount = Field(100, description="The chips in the pot before the river's betting")
    stack: Amount = Field(200, description="The chips that each player has left; a larger bet becomes an all-in")
    bets: _Bets = ((50, 100), (200,))
    range1: FirstRange = "any"
    range2: SecondRange = "any"

    def holdings(self) -> Holdings:
        board = mask_of(self.board)

        def strength(hands: np.ndarray) -> list[int]:
            return [score_of(board | hand) for hand in HANDS[hands].tolist()]

        return two_cards((self.range1, self.range2), strength, board)

    def betting(self) -> Betting:
        return Betting(ante=self.pot / 2, rounds=(self.bets,), stack=self.stack)

    def doubts(self) -> list[str]:
        """Warn of a doubtful range, and of a size such as 0.33 in a pot of 100."""
        doubts = range_doubts(self.range1, self.range2)
        sizes = [size for level in self.bets for size in level if size % 1]
        tiny = [size for size in sizes if size < min(LARGEST_LIKELY_SHARE, _TINY_SHARE * self.pot)]
        if not tiny:
            return doubts
        chips = chips_text(tiny[0] * self.pot, grouped=False)
        percent = chips_text(100 * tiny[0], grouped=False)
        way_out = f'write {chips}, or use postflop(river="{percent}%"), which takes shares'
        return [*doubts, self.doubt_about(tiny[0], self.pot, way_out)]

    def board_name(self, board: int) -> str:
        return self.board

    def describe_hand(self, hand: str, board: str) -> str:
        return named_hand(hand, board)
