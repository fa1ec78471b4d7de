"""One recorded hand, played by our kernels.

The kernels do the betting, on cards of their own. The record's cards may be unknown until late, so they are kept
here, and the pots are awarded again at the end.
"""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from ...betting import CALL, FOLD, uncalled_part
from ...capabilities import Lesson
from ...card_table import FACE_DOWN, PokerSeat, poker_table
from ...cards.deck import card_name, read_cards
from ...cards.evaluator import score_of
from ...compiled.jit import new_record
from ...compiled.rules import MAX_SEATS, OVER
from ...errors import IllegalActionError
from .pots import award
from .rules import apply, clear_table, open_betting, pay, post, raise_bounds
from .state import why_no_raise
from .table import STATE, to_call
from .view import STREETS

_BOARD_SIZES = (0, 3, 4, 5)


@dataclass(frozen=True)
class Setup:
    """By player, from the button's left."""

    names: list[str]
    chip: Decimal
    """The smallest unit in the record."""
    stacks: list[Decimal]
    antes: list[Decimal]
    blinds: list[Decimal]
    """A negative one is a post that does not move the first turn."""
    min_bet: Decimal
    trim_antes: bool


class RecordedHand:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.story = [f"Stacks: {', '.join(f'{n} {s}' for n, s in zip(setup.names, setup.stacks, strict=True))}"]
        self.lessons: list[Lesson] = []
        self._holes: dict[int, list[int]] = {}
        self._board: list[int] = []
        self._board_size = 0  # with unknown cards
        self._mucked: list[int] = []
        self._is_awarded = False
        self._record = record = new_record(STATE, seats=len(setup.stacks), big_blind=self._chips(setup.min_bet))
        seats = range(len(setup.stacks))
        record["button"] = seats[-1]
        record["stack"][seats] = [self._chips(stack) for stack in setup.stacks]
        clear_table(record)
        antes = [self._chips(min(pair)) for pair in zip(setup.antes, setup.stacks, strict=True)]
        for seat in seats:
            pay(record, seat, min(antes[seat], sorted(antes)[-2]) if setup.trim_antes else antes[seat])
        self._dead = record["paid"] * (not setup.trim_antes)
        record["paid"] -= self._dead
        record["dead"] = self._dead.sum()
        for seat in seats:
            post(record, seat, min(self._chips(abs(setup.blinds[seat])), self._chips(setup.stacks[seat]) - antes[seat]))
        open_betting(record, max(seats, key=lambda seat: (record["bet"][seat] * (setup.blinds[seat] > 0), seat)))

    def _chips(self, amount: Decimal) -> int:
        return int(amount / self.setup.chip)

    def _unpaid(self) -> np.ndarray:
        stacks = [self._chips(stack) for stack in self.setup.stacks]
        return np.asarray(stacks - (self._record["paid"] + self._dead)[: len(stacks)])

    @property
    def _live(self) -> list[int]:
        return [seat for seat in range(len(self.setup.stacks)) if self._record["live"] >> seat & 1]

    def _new_cards(self, text: str, own: list[int]) -> tuple[list[int], int]:
        """The known cards, and how many there are with the unknown."""
        cards = read_cards(text.replace("??", ""))
        for card in set(cards) - set(own):
            if card in self._board or any(card in hole for hole in self._holes.values()):
                raise IllegalActionError(f"{card_name(card)} is already dealt")
        return cards, len(cards) + text.count("??")

    def _hole_cards(self, seat: int, text: str, verb: str) -> None:
        known = self._holes.get(seat, [])
        cards, count = self._new_cards(text, known)
        if count != 2:
            raise IllegalActionError(f"a player has two hole cards, not {count}")
        if len({*known, *cards}) > 2:
            raise IllegalActionError(f"p{seat + 1} was dealt {''.join(map(card_name, known))}")
        self._holes[seat] = list(dict.fromkeys(known + cards))
        self.story.append(
            f"{self.setup.names[seat]} {verb} {' '.join(map(card_name, self._holes[seat])) or 'unknown cards'}"
        )

    def deal_hole(self, seat: int, text: str) -> None:
        if seat in self._holes:
            raise IllegalActionError(f"p{seat + 1} already has cards")
        self._hole_cards(seat, text, "is dealt")

    def deal_board(self, text: str) -> None:
        self._skip_idle_check()
        record, (cards, count) = self._record, self._new_cards(text, [])
        if len(self._live) == 1 or self._board_size == 5:
            raise IllegalActionError("no more board cards are due")
        street = _BOARD_SIZES.index(self._board_size) + 1
        if record["to_move"] != OVER and street > record["street"]:
            raise IllegalActionError(f"the betting is not over: p{record['to_move'] + 1} is to act")
        if self._board_size + count != _BOARD_SIZES[street]:
            raise IllegalActionError(
                f"the {STREETS[street]} is {_BOARD_SIZES[street] - self._board_size} cards, not {count}"
            )
        self._board += cards
        self._board_size += count
        self.story.append(f"{STREETS[street].capitalize()}: {' '.join(map(card_name, cards)) or 'unknown'}")

    def _skip_idle_check(self) -> None:
        """Records may leave out the check of a player whose opponents are all all-in."""
        record = self._record
        if record["to_move"] != OVER and int(record["able"]).bit_count() == 1 and not to_call(record):
            apply(record, CALL)

    def _check_turn(self, seat: int) -> None:
        record = self._record
        if record["to_move"] == OVER:
            raise IllegalActionError("the betting is over")
        if self._board_size < _BOARD_SIZES[record["street"]]:
            raise IllegalActionError(f"the {STREETS[record['street']]} has not been dealt")
        if seat != record["to_move"]:
            raise IllegalActionError(f"it is p{record['to_move'] + 1}'s turn")

    def _act(self, seat: int, move: float, words: str) -> None:
        self.story.append(f"{self.setup.names[seat]} {words}")
        seen, hole = self._record.copy(), self._holes.get(seat, [])
        board = self._board[: _BOARD_SIZES[seen["street"]]]
        seen["hole"][seat], seen["boards"][seen["street"]] = (
            sum(1 << card for card in cards) for cards in (hole, board)
        )
        self.lessons.append(Lesson(seen, move, len(hole) == 2 and len(self._board) == self._board_size))
        apply(self._record, move)

    def fold(self, seat: int) -> None:
        """People do fold when they could check, so a record may."""
        self._check_turn(seat)
        self._act(seat, FOLD, "folds")

    def call(self, seat: int) -> None:
        self._check_turn(seat)
        owed = to_call(self._record) * self.setup.chip
        self._act(seat, CALL, f"calls {owed}" if owed else "checks")

    def raise_to(self, seat: int, amount: Decimal) -> None:
        self._check_turn(seat)
        least, most = (bound * self.setup.chip for bound in raise_bounds(self._record))
        if not most:
            raise IllegalActionError(f"no raise is allowed: {why_no_raise(self._record)}")
        if amount < least:
            raise IllegalActionError(f"{amount} is below the minimum bet or raise, which is to {least}")
        if amount > most:
            raise IllegalActionError(f"{amount} is more than the player's stack allows, which is {most}")
        self._act(seat, float(self._chips(amount)), f"{'raises to' if self._record['high'] else 'bets'} {amount}")

    def _check_showdown(self) -> None:
        self._skip_idle_check()
        if self._record["to_move"] != OVER:
            raise IllegalActionError(f"the betting is not over: p{self._record['to_move'] + 1} is to act")

    def show(self, seat: int, text: str) -> None:
        self._check_showdown()
        self._hole_cards(seat, "????" if text == "-" else text, "shows")

    def muck(self, seat: int) -> None:
        self._check_showdown()
        self._mucked.append(seat)
        self.story.append(f"{self.setup.names[seat]} mucks")

    def _returned(self) -> np.ndarray:
        """Give the uncalled chips of each seat, which go back to it as soon as the betting is over."""
        paid = self._record["paid"][: len(self.setup.stacks)]
        returned = np.zeros_like(paid)
        if self._record["to_move"] == OVER and paid.argmax() in self._live:
            returned[paid.argmax()] = uncalled_part(paid.tolist())
        return np.asarray(returned)

    def _amount_text(self, chips: int) -> str:
        return f"{int(chips) * self.setup.chip:,f}"

    def _seat(self, seat: int, stack: int) -> PokerSeat:
        record = self._record
        cards = [*map(card_name, self._holes.get(seat, [])), FACE_DOWN, FACE_DOWN][:2]
        details = [self._amount_text(stack)]
        won = stack - self._chips(self.setup.stacks[seat])
        if won > 0:
            details.append(f"wins {self._amount_text(won)}")
        bet = 0 if record["to_move"] == OVER else record["bet"][seat]
        return PokerSeat(
            name=self.setup.names[seat],
            cards=cards if seat in self._live else [],
            details=details,
            bet=self._amount_text(bet) if bet else "",
            has_button=seat == record["button"],
            is_to_move=seat == record["to_move"],
        )

    def picture(self) -> str:
        """Draw the table, with every card that the record has shown so far."""
        returned = self._returned()
        stacks = self._record["stack"] if self._is_awarded else self._unpaid() + returned
        players = [self._seat(seat, int(stacks[seat])) for seat in range(len(self.setup.stacks))]
        pot = self._amount_text(self._record["pot"] - returned.sum())
        return poker_table(players, 0, list(map(card_name, self._board)), pot)

    def finishing_stacks(self) -> list[Decimal] | None:
        """None if the record stops early, or the winner depends on unknown cards."""
        record = self._record
        if record["to_move"] != OVER:
            return None
        scores = np.zeros(MAX_SEATS, np.int64)
        for order, seat in enumerate(self._mucked):  # a pot whose contenders all muck goes to the last of them
            scores[seat] = order - len(self._mucked)
        showing = [seat for seat in self._live if seat not in self._mucked]
        if len(showing) > 1:
            for seat in showing:
                cards = self._holes.get(seat, []) + self._board
                if len(cards) < 7:
                    return None
                scores[seat] = score_of(sum(1 << card for card in cards))
        size, self._is_awarded = len(self.setup.stacks), True
        record["stack"][:size] = self._unpaid()
        award(record, scores)
        return [stack * self.setup.chip for stack in record["stack"][:size].tolist()]
