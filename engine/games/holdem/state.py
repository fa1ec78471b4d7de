"""A game of hold'em in progress."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Self, cast

import numpy as np

from ...betting import Choices, bet_text, read_bet
from ...cards.deck import card_names
from ...compiled.jit import Cell, Record, field_reader, kernel, record_from
from ...compiled.rules import OVER, CompiledGame, CompiledState
from ...compiled.streams import CARDS_LANE, open_stream
from ...errors import IllegalActionError
from ...game import Action, Move, draft_class
from ...masks import bits_of
from .rules import is_reopened, next_hand, raise_bounds, start_hand
from .table import PREFLOP, RIVER, STATE, to_call
from .view import STREETS, HoldemView

_read_table = field_reader(STATE, "button", "small_blind", "big_blind", "ante", "hand")
_read_play = field_reader(STATE, "to_move", "street", "live", "pot", "high")
_read_holes = field_reader(STATE, "hole")
_read_boards = field_reader(STATE, "boards")
_read_stacks = field_reader(STATE, "stack")
_read_bets = field_reader(STATE, "bet")
_NO_CHOICES = Choices()
_CACHED_CHOICES = 4096
_ViewDraft = draft_class(HoldemView)


@kernel
def seed_chance(cell: Cell, seed: int, deal: int) -> None:
    """Give a blank state the stream that its cards will come from."""
    open_stream(cell[()].chance, seed, deal, CARDS_LANE)


@kernel
def _start_one_hand(cell: Cell) -> int:
    """Start a hand that the kernels will not play on from. Return the `level_hands` that this takes off the state."""
    state = cell[()]
    level_hands: int = state.level_hands
    state.level_hands = 0
    start_hand(state)
    return level_hands


@kernel
def _situation(cell: Cell) -> tuple[bool, bool, int, int]:
    """Tell whether there is a bet, whether the seat to move owes anything, and the bounds of its raise."""
    state = cell[()]
    least, most = raise_bounds(state)
    return state.high > 0, to_call(state) > 0, least, most


@lru_cache(maxsize=_CACHED_CHOICES)
def _choices_in(situation: tuple[bool, bool, int, int]) -> Choices:
    is_opened, owes, least, most = situation
    passive = ("fold", "call") if owes else ("check",)
    if not most:
        return Choices(passive)
    return Choices((*passive, "raise" if is_opened else "bet"), least, most)


def _choices(record: Record) -> Choices:
    """Say what the seat to move may do."""
    return _choices_in(_situation(np.asarray(record)))


@cache
def _flags(seats: int, size: int) -> tuple[bool, ...]:
    """Tell for each seat of a table whether it is in a set."""
    return tuple(bool(seats >> seat & 1) for seat in range(size))


@dataclass
class DealtHand:
    """This is one hand of a game that is played here. Its record is frozen when it ends."""

    record: Record
    starting_stacks: tuple[int, ...]
    moves: list[Move] = field(default_factory=list)
    streets: list[str] = field(default_factory=list)

    def board_by_street(self) -> list[tuple[str, ...]]:
        """List the cards that each street has shown."""
        to_move, street, live, _, _ = _read_play(self.record)
        boards = _read_boards(self.record)
        last = RIVER if _is_showdown(to_move, live) else street
        return [card_names(boards[before + 1] ^ boards[before]) for before in range(last)]

    def view(self, seat: int, previous: HoldemView | None = None) -> HoldemView:
        """Build a seat's view of the hand. In a freeze-out, `previous` is its view of the hand before."""
        record = self.record
        size = len(self.starting_stacks)
        button, small_blind, big_blind, ante, number = _read_table(record)
        to_move, street, live, pot, high = _read_play(record)
        holes = _read_holes(record)
        view = _ViewDraft()
        view.seat = seat
        view.hole = card_names(holes[seat]) if self.starting_stacks[seat] else ()
        view.shown = {}
        if _is_showdown(to_move, live):
            street = RIVER
            view.shown = {other: card_names(holes[other]) for other in bits_of(live)}
        view.board = _board(_read_boards(record), street)
        view.street = STREETS[street]
        view.pot = pot
        view.stacks = _read_stacks(record)[:size]
        view.bets = _read_bets(record)[:size]
        view.in_hand = _flags(live, size)
        view.is_over = to_move == OVER
        view.to_call = 0
        if view.in_hand[seat] and not view.is_over:
            view.to_call = min(high - view.bets[seat], view.stacks[seat])
        view.button = button
        view.blinds = (small_blind, big_blind)
        view.ante = ante
        view.legal_actions, view.min_bet, view.max_bet = _choices(record) if seat == to_move else _NO_CHOICES
        view.history = tuple(self.moves)
        view.streets = tuple(self.streets)
        view.starting_stacks = self.starting_stacks
        view.hand_number = number
        view.previous = previous
        view.__class__ = HoldemView
        return cast(HoldemView, view)


def _is_showdown(to_move: int, live: int) -> bool:
    return to_move == OVER and live.bit_count() > 1


def _board(boards: tuple[int, ...], street: int) -> tuple[str, ...]:
    """Name the cards in sight on a street, in the order of the streets that showed them."""
    if street == PREFLOP:
        return ()
    return _board(boards, street - 1) + card_names(boards[street] ^ boards[street - 1])


def why_no_raise(record: Record) -> str:
    """Say why the seat to move cannot raise, in a state where it cannot."""
    seat = record["to_move"]
    if record["bet"][seat] + record["stack"][seat] <= record["high"]:
        return "a call already takes the whole stack"
    return "everyone else is all-in or covered" if is_reopened(record) else "a short all-in does not reopen the betting"


class HoldemState(CompiledState):
    """This is a game of hold'em in progress.

    The kernels would run a freeze-out's hands together. Here they go one at a time, so that each can be seen.
    """

    score_name = "all-in equity score"

    def __init__(self, game: CompiledGame, record: Record) -> None:
        """Start a hand from a record that has its stacks, button and chance."""
        super().__init__(game, record)
        self.hands = [DealtHand(self.record, self._stacks())]
        self._level_hands = _start_one_hand(np.asarray(self.record))
        self._play_on()

    def copy(self) -> Self:
        twin = super().copy()
        hand = self.hands[-1]
        twin.hands = [
            *self.hands[:-1],
            DealtHand(twin.record, hand.starting_stacks, list(hand.moves), list(hand.streets)),
        ]
        return twin

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """Let the current hand share the state's new record."""
        super().__setstate__(attributes)
        self.hands[-1].record = self.record

    def _stacks(self) -> tuple[int, ...]:
        return _read_stacks(self.record)[: self.game.seats]

    def _play_on(self) -> None:
        """In a freeze-out, keep each hand that has ended and start the next."""
        while self._level_hands and self.to_move is None:
            ended = record_from(STATE, self.record.tobytes())
            stacks = self._stacks()
            if not next_hand(self.record, self._level_hands):
                return
            self.hands[-1].record = ended
            self.hands.append(DealtHand(self.record, stacks))

    def view(self, seat: int) -> HoldemView:
        previous = self.hands[-2].view(seat) if len(self.hands) > 1 else None
        return self.hands[-1].view(seat, previous)

    def payouts(self) -> tuple[float, ...]:
        ends = zip(self.hands[0].starting_stacks, self._stacks(), strict=True)
        return tuple(float(last - first) for first, last in ends)

    def read_action(self, action: Action) -> float:
        choices = _choices(self.record)
        try:
            move = read_bet(action, choices)
        except IllegalActionError as error:
            if choices.max_bet is None:
                raise IllegalActionError(f"{error} ({why_no_raise(self.record)})") from None
            raise
        if move != int(move):
            raise IllegalActionError(f"a bet is a whole number of chips, not {move}")
        return move

    def move_text(self, move: float) -> str:
        to_move, _, _, _, high = _read_play(self.record)
        return bet_text(move, facing_bet=high > _read_bets(self.record)[to_move], opened=high > 0)

    def apply_move(self, move: float) -> None:
        _, street, _, _, _ = _read_play(self.record)
        super().apply_move(move)
        hand = self.hands[-1]
        hand.moves.append(self.history[-1])
        hand.streets.append(STREETS[street])
        self._play_on()
