"""A game of hold'em in progress."""

from dataclasses import dataclass, field, replace
from typing import Self

from ...betting import bet_text, read_bet
from ...cards.deck import card_names
from ...compiled.jit import Record
from ...compiled.rules import OVER, CompiledGame, CompiledState
from ...errors import IllegalActionError
from ...game import Action, Move
from .rules import is_reopened, next_hand, raise_bounds, start_hand
from .table import RIVER
from .view import STREETS, HoldemView


@dataclass
class Hand:
    """One hand. Its record is frozen when it ends."""

    record: Record
    starting_stacks: tuple[int, ...]
    moves: list[Move] = field(default_factory=list)
    streets: list[str] = field(default_factory=list)

    @property
    def live(self) -> list[int]:
        return [seat for seat in range(len(self.starting_stacks)) if self.record["live"] >> seat & 1]

    @property
    def is_showdown(self) -> bool:
        return bool(self.record["to_move"] == OVER and len(self.live) > 1)

    def board_by_street(self) -> list[tuple[str, ...]]:
        """The cards that each street has shown."""
        boards = self.record["boards"].tolist()
        last = RIVER if self.is_showdown else int(self.record["street"])
        return [card_names(boards[street + 1] ^ boards[street]) for street in range(last)]

    def view(self, seat: int) -> HoldemView:
        record, size, live = self.record, len(self.starting_stacks), self.live
        holes, stacks, bets = (record[name][:size].tolist() for name in ("hole", "stack", "bet"))
        is_over, high = bool(record["to_move"] == OVER), int(record["high"])
        owed = min(high - bets[seat], stacks[seat]) if seat in live and not is_over else 0
        legal: tuple[str, ...] = ()
        least = most = 0
        if seat == record["to_move"]:
            least, most = raise_bounds(record)
            legal = (("fold", "call") if owed else ("check",)) + ("raise" if high else "bet",) * (most > 0)
        board = self.board_by_street()
        return HoldemView(
            seat=seat,
            hole=card_names(holes[seat]) if self.starting_stacks[seat] else (),
            board=sum(board, ()),
            street=STREETS[len(board)],
            pot=int(record["pot"]),
            to_call=owed,
            stacks=tuple(stacks),
            bets=tuple(bets),
            in_hand=tuple(other in live for other in range(size)),
            button=int(record["button"]),
            blinds=(int(record["small_blind"]), int(record["big_blind"])),
            ante=int(record["ante"]),
            legal_actions=legal,
            min_bet=least or None,
            max_bet=most or None,
            history=tuple(self.moves),
            streets=tuple(self.streets),
            starting_stacks=self.starting_stacks,
            hand_number=int(record["hand"]),
            is_over=is_over,
            shown={other: card_names(holes[other]) for other in live} if self.is_showdown else {},
        )


def why_no_raise(record: Record) -> str:
    """For a state in which the seat to move cannot raise."""
    seat = record["to_move"]
    if record["bet"][seat] + record["stack"][seat] <= record["high"]:
        return "a call already takes the whole stack"
    return "everyone else is all-in or covered" if is_reopened(record) else "a short all-in does not reopen the betting"


class HoldemState(CompiledState):
    """The kernels would run a freeze-out's hands together. Here they go one at a time, so that each can be seen."""

    def __init__(self, game: CompiledGame, record: Record) -> None:
        """Start a hand from a record that has its stacks, button and chance."""
        super().__init__(game, record)
        self._level_hands, record["level_hands"] = int(record["level_hands"]), 0
        self.hands = [Hand(record, self._stacks())]
        start_hand(record)
        self._play_on()

    def copy(self) -> Self:
        twin, hand = super().copy(), self.hands[-1]
        twin.hands = [*self.hands[:-1], Hand(twin.record, hand.starting_stacks, list(hand.moves), list(hand.streets))]
        return twin

    def _stacks(self) -> tuple[int, ...]:
        return tuple(self.record["stack"][: self.game.seats].tolist())

    def _play_on(self) -> None:
        while self._level_hands and self.to_move is None:
            ended, stacks = self.record.copy(), self._stacks()
            if not next_hand(self.record, self._level_hands):
                return
            self.hands[-1].record = ended
            self.hands.append(Hand(self.record, stacks))

    def view(self, seat: int) -> HoldemView:
        view = self.hands[-1].view(seat)
        return replace(view, previous=self.hands[-2].view(seat)) if len(self.hands) > 1 else view

    def read_action(self, action: Action) -> float:
        view = self.hands[-1].view(int(self.record["to_move"]))
        try:
            move = read_bet(action, view)
        except IllegalActionError as error:
            if view.max_bet is None:
                raise IllegalActionError(f"{error} ({why_no_raise(self.record)})") from None
            raise
        if move != int(move):
            raise IllegalActionError(f"a bet is a whole number of chips, not {move}")
        return move

    def move_text(self, move: float) -> str:
        high = self.record["high"]
        return bet_text(move, facing_bet=high > self.record["bet"][self.record["to_move"]], opened=high > 0)

    def apply_move(self, move: float) -> None:
        street = STREETS[self.record["street"]]
        super().apply_move(move)
        self.hands[-1].moves.append(self.history[-1])
        self.hands[-1].streets.append(street)
        self._play_on()
