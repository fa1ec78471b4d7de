"""A post-flop spot: its settings, and the tree that they make."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from ...bet_sizes import BetSizes
from ...cards.deck import DECK_SIZE, FLOP_SIZE, FULL_BOARD, card_name, mask_of, read_cards
from ...cards.evaluator import score_of
from ...cards.hand_kinds import hand_kind
from ...cards.ranges import HANDS, range_doubts
from ...compiled.jit import Record, new_record
from ...env.encoding import Encoding
from ...env.simulator import Outcomes
from ...errors import InputError
from ...formatting import chips_text
from ...game import State
from ...specs import format_spec
from ...trees.holdings import two_cards
from ...trees.public_tree import ANY_CARD, Place, PublicTree
from ...trees.sizes import Measure, Size, Sizes, read_sizes
from ...trees.streets import MAX_RAISES, StreetBetting, StreetSizes
from ..small_poker.base import LARGEST_LIKELY_SHARE, MAX_AMOUNT, Amount, FirstRange, SecondRange, TreePoker, named_hand
from .encoding import postflop_encoding
from .picture import draw
from .rules import DISCRETE, RULES, STATE
from .settings import SAME, Bets, Board, OwnBets, OwnRaises, Raises, Share, size_settings
from .state import PostflopState
from .view import STREETS, PostflopView

_PLAYERS = (1, 2)
"""These are the players' numbers in the names of settings."""
_SIZE_KEYS = (*STREETS, "raises", "donk")
"""The name of every setting of sizes starts with one of these."""
_MAX_OPENINGS = 1_000_000
_TINY_SHARE = 0.02
"""A bet of a few chips that is at most this share of the pot is taken for a slip."""
_COARSE_POT = 20
"""In a smaller pot, rounding to whole chips moves a size by more than 2.5% of the pot."""


class Postflop(TreePoker):
    """Heads-up hold'em from a flop, turn or river, between two ranges.

    Each player counts as having put in half the pot.
    """

    name: ClassVar[str] = "postflop"
    rules = RULES
    discrete: ClassVar = DISCRETE
    state_class = PostflopState
    view_class = PostflopView
    decision_columns: ClassVar = {**TreePoker.decision_columns, "street": str, "stack": float, "hand_kind": str}
    tutorial = """
        The hand is joined after the flop, and each player is dealt two cards from a range. The first player opens every
        street. Check or bet; facing a bet, fold, call or raise. Only the listed sizes are on offer. At a showdown the
        best five cards take the pot.
    """

    board: Board = Field("Td9d6hQc", description="The three, four or five cards that are on the table")
    pot: Amount = Field(100, description="The chips in the pot before the first street's betting")
    stack: Amount = Field(200, description="The chips that each player has left to bet")
    range1: FirstRange = "AA,QQ,AKs,87s"
    range2: SecondRange = "JJ,99,AQs,KJs"
    flop: Bets = Field("50%", description='The sizes of the first bet on the flop, such as "33%, allin", or "none"')
    turn: Bets = Field("50%", description="The sizes of the first bet on the turn")
    river: Bets = Field("50%", description="The sizes of the first bet on the river")
    raises: Raises = Field("allin", description='The sizes of every raise, such as "3x, allin"')
    flop1: OwnBets = Field(SAME, description="The first player's bets on the flop, in place of flop")
    flop2: OwnBets = Field(SAME, description="The second player's bets on the flop, in place of flop")
    turn1: OwnBets = Field(SAME, description="The first player's bets on the turn, in place of turn")
    turn2: OwnBets = Field(SAME, description="The second player's bets on the turn, in place of turn")
    river1: OwnBets = Field(SAME, description="The first player's bets on the river, in place of river")
    river2: OwnBets = Field(SAME, description="The second player's bets on the river, in place of river")
    raises1: OwnRaises = Field(SAME, description="The first player's raises, in place of raises")
    raises2: OwnRaises = Field(SAME, description="The second player's raises, in place of raises")
    flop_raises: OwnRaises = Field(SAME, description="Both players' raises on the flop, in place of any others")
    turn_raises: OwnRaises = Field(SAME, description="Both players' raises on the turn, in place of any others")
    river_raises: OwnRaises = Field(SAME, description="Both players' raises on the river, in place of any others")
    donk: OwnBets = Field(
        SAME, description='The first player\'s bets after ending the street before with a call; "none" forbids them'
    )
    max_raises: int | None = Field(
        None, ge=0, le=MAX_RAISES, description="The most raises on a street, after its first bet; by default no limit"
    )
    allin_threshold: Share = Field(
        1, gt=0, description="A bet becomes an all-in if it brings all that the player has bet to this share of stack"
    )
    rake: Share = Field(0, description='The share of the pot that the house takes, such as 0.05 or "5%"')
    rake_cap: float | None = Field(
        None, ge=0, le=MAX_AMOUNT, description="The most chips that the house takes; by default no cap"
    )

    @field_validator("rake")
    @classmethod
    def _leaves_something(cls, rake: float) -> float:
        if rake == 1:
            raise InputError('a rake of 1 takes the whole pot; write "1%" for a percentage')
        return rake

    @property
    def street_names(self) -> tuple[str, ...]:
        """Name the streets that are played, in order."""
        return STREETS[len(self.board) // 2 - FLOP_SIZE :]

    @property
    def zero_sum(self) -> bool:
        return self.rake == 0 or self.rake_cap == 0

    @property
    def typical_moves(self) -> float:
        return 1 + 2 * len(self.street_names)

    @property
    def spec(self) -> str:
        """The canonical spec says what is on offer in one standard way, and nothing of streets that are not played."""
        given = self.model_dump(mode="json", exclude_defaults=True)
        arguments = {key: value for key, value in given.items() if not key.startswith(_SIZE_KEYS)}
        if self.zero_sum:
            arguments.pop("rake", None)
            arguments.pop("rake_cap", None)
        sizes = size_settings({street: self._street_sizes(street) for street in self.street_names})
        fields = type(self).model_fields
        arguments |= {key: text for key, text in sizes.items() if text != fields[key].default}
        return format_spec(self.name, arguments)

    def doubts(self) -> list[str]:
        """Warn of a doubtful range, a size such as 1 in a pot of 100, and a pot that is too small for whole chips."""
        streets = self.betting().streets
        sizes: set[Size] = set()
        for street in streets:
            sizes.update(*street.bets, *street.raises, street.donk_bets)
        chips = [float(size.number) for size in sizes if size.measure == Measure.CHIPS]
        doubts = range_doubts(self.range1, self.range2)
        if chips and min(chips) <= min(LARGEST_LIKELY_SHARE, _TINY_SHARE * self.pot):
            doubts.append(self.doubt_about(min(chips), self.pot, "write it with a % sign"))
        if self.pot < _COARSE_POT and any(size.measure == Measure.PERCENT_OF_POT for size in sizes):
            doubts.append(
                f"Bets are rounded to whole chips, which is coarse in a pot of {chips_text(self.pot)}. "
                "For finer sizes, multiply the pot and the stack by 10 or 100."
            )
        return doubts

    def _written(self, *keys: str) -> str:
        """Give the first of these settings that has sizes of its own."""
        written = (str(getattr(self, key)) for key in keys)
        return next(text for text in written if text != SAME)

    def _street_sizes(self, street: str) -> StreetSizes:
        """Work out the sizes on one street, where each more special setting overrides the more general one."""

        def sizes(*keys: str) -> Sizes:
            return read_sizes(self._written(*keys), are_raises=True)

        first_bets, second_bets = (sizes(f"{street}{player}", street) for player in _PLAYERS)
        first_raises, second_raises = (sizes(f"{street}_raises", f"raises{player}", "raises") for player in _PLAYERS)
        return StreetSizes(
            bets=(first_bets, second_bets),
            raises=(first_raises, second_raises),
            donk_bets=sizes("donk", f"{street}1", street),
        )

    def betting(self) -> StreetBetting:
        """Return the rules of betting that the settings describe."""
        return StreetBetting(
            pot=self.pot,
            stack=self.stack,
            streets=tuple(map(self._street_sizes, self.street_names)),
            max_raises=self.max_raises,
            allin_threshold=self.allin_threshold,
            rake=self.rake,
            rake_cap=math.inf if self.rake_cap is None else self.rake_cap,
        )

    @cached_property
    def public_tree(self) -> PublicTree:
        board = mask_of(self.board)

        def strength(hands: np.ndarray) -> list[int]:
            """Hands have no order while cards are to come, so all then count as equal."""
            if board.bit_count() < FULL_BOARD:
                return [0] * len(hands)
            return [score_of(board | hand) for hand in HANDS[hands].tolist()]

        holdings = two_cards((self.range1, self.range2), strength, board)
        return PublicTree(self.betting(), holdings, read_cards(self.board))

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        return (postflop_encoding(self.public_tree),)

    def blank_record(self) -> Record:
        return new_record(STATE, board=mask_of(self.board), streets=self.public_tree.streets, **self.tree_fields())

    def record_at(self, place: Place) -> Record:
        record = self._copy_of_blank()
        record["node"] = place.node
        record["cards"][: len(place.cards)] = place.cards
        return record

    def openings(self) -> Outcomes:
        """List every deal of the two hands and the cards to be turned."""
        holdings = self.public_tree.holdings
        assert holdings.cards is not None
        pair_weights = np.outer(*holdings.weights) * holdings.unblocked()
        hands = np.argwhere(pair_weights > 0)
        to_turn = self.public_tree.streets - 1
        count = len(hands) * math.perm(DECK_SIZE - len(self.public_tree.board) - 2 * len(_PLAYERS), to_turn)
        if count > _MAX_OPENINGS:
            raise InputError(f"this spot has {count:,} deals, too many to list; use `deal`, or narrower ranges")
        states = np.full(len(hands), self.blank_record())
        states["hands"] = hands
        dealt = mask_of(self.board) | (1 << holdings.cards[hands]).sum(axis=(1, 2))
        for place in range(to_turn):
            rows, cards = np.nonzero(dealt[:, None] >> np.arange(DECK_SIZE) & 1 == 0)
            states = states[rows]
            states["cards"][:, place] = cards
            dealt = dealt[rows] | 1 << cards
        weights = pair_weights[states["hands"][:, 0], states["hands"][:, 1]]
        return states, weights / weights.sum()

    def information_sets(self, states: np.ndarray) -> np.ndarray:
        """Number the states by their node, the mover's hand and the cards that have been turned."""
        keys = super().information_sets(states)
        streets = self.public_tree.nodes["street"][states["node"]]
        for place, cards in enumerate(states["cards"].T):
            keys = keys * DECK_SIZE + np.where(streets > place, cards, 0)
        return keys

    def new_view(self, place: Place, seat: int, hand: int, shown: int | None) -> PostflopView:
        tree = self.public_tree
        spot = tree.spot(place.node)
        if len(place.cards) < spot.street or ANY_CARD in place.cards:
            raise InputError(f"a view after '{tree.line(*place)}' needs each card that was turned")
        return PostflopView(
            board=self.board + "".join(map(card_name, place.cards)),
            line=tree.line(*place),
            street=self.street_names[spot.street],
            stacks=tuple(self.pot / 2 + self.stack - stake for stake in spot.stakes),
            bets=spot.bets,
            **self.shared_fields(spot, seat, hand, shown),
        )

    def describe_decision(self, view: Any) -> dict[str, Any]:
        return {name: getattr(view, name) for name in TreePoker.decision_columns} | {
            "street": view.street,
            "stack": view.stacks[view.seat],
            "hand_kind": hand_kind(mask_of(view.hand), mask_of(view.board)).value,
        }

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names)

    def bet_sizes(self, view: Any) -> BetSizes | None:
        """A share of the pot that a person types is rounded as the tree's own sizes are."""
        sizes = super().bet_sizes(view)
        return None if sizes is None else replace(sizes, decimals=0, rounds_halves_up=True)

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        assert isinstance(state, PostflopState)
        sentences = super().explain_ending(state, names)
        rake = float(self.public_tree.nodes["rake"][state.record["node"]])
        if rake:
            sentences.append(f"The house takes {chips_text(rake)} of the pot as rake.")
        return sentences

    def describe_hand(self, hand: str, board: str) -> str:
        return named_hand(hand, board)
