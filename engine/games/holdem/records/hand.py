"""One recorded hand in progress. Each action is checked against the rules as it is played."""

from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ....betting import CALL, FOLD, uncalled_part
from ....cards.deck import FULL_BOARD, HOLE_SIZE, card_name
from ....compiled.rules import OVER
from ....errors import IllegalActionError, InputError
from ....masks import bits_of
from ..state import why_no_raise
from ..table import BOARD_SIZES, RIVER
from ..view import STREETS
from .betting import RecordedBetting, Situation
from .history import History, chip_of
from .notation import LABELS, NO_CARDS, Cards, cards_in, cards_of, read_action

UNKNOWN_CHIPS = 10**15
"""An unknown stack counts as this many chips, which are more than any amount that a record may state."""


class RecordedMove(NamedTuple):
    """This is one move of a recorded hand, with how the betting and the board stood before it."""

    before: Situation
    kind: str
    """The kind is fold, check, call, bet or raise."""
    chips: int
    """These are what a call costs, or the total of a bet or raise."""
    board: Cards


class HandInProgress:
    """This plays a recorded hand again. Its cards may stay unknown until the showdown, or for good."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._actions = list(map(read_action, history.actions))
        bets = [action.amount for action in self._actions if action.verb == "cbr"]
        amounts = [*history.stacks, *history.antes, *history.blinds, history.min_bet, *bets]
        if history.payout is not None:
            amounts += [history.opening_bet, *(history.winnings or ()), *history.payout.amounts()]
        self.chip = chip_of(amounts)
        self.stacks = self._in_chips(history.stacks)
        self.betting = RecordedBetting(
            stacks=self.stacks,
            antes=self._in_chips(history.antes),
            blinds=self._in_chips(history.blinds),
            min_bet=self.chips(history.min_bet),
            opening_bet=self.chips(history.opening_bet),
            trim_antes=history.trim_antes,
            last_blind=history.last_blind,
        )
        self.labels = LABELS[: len(self.stacks)]
        if history.players:
            self.labels = [f"{label} ({name})" for label, name in zip(self.labels, history.players, strict=True)]
        self.story: list[str] = []
        self.moves: list[RecordedMove] = []
        self.holes = [NO_CARDS] * len(self.stacks)
        self.boards = [NO_CARDS]
        """A hand that is run twice has two boards."""
        self.mucked: list[int] = []
        self.withheld: set[int] = set()
        """These seats came to show, and their cards are written as unknown."""
        self._shared_board = NO_CARDS
        self._dealt = 0

    def chips(self, amount: Decimal) -> int:
        """Count an amount of the record's money in chips."""
        return int(amount / self.chip)

    def _in_chips(self, amounts: Iterable[Decimal]) -> list[int]:
        chip = self.chip
        chips = []
        for amount in amounts:
            if not amount:
                chips.append(0)
            elif amount.is_finite():
                chips.append(int(amount / chip))
            else:
                chips.append(UNKNOWN_CHIPS)
        return chips

    @property
    def live(self) -> list[int]:
        """The seats that have not folded."""
        return list(bits_of(self.betting.now.live))

    def uncalled(self) -> list[int]:
        """List the chips of each seat that nobody matched, which go back to it as soon as the betting is over."""
        stakes = self.betting.stakes()
        largest = stakes.index(max(stakes))
        uncalled = [0] * len(stakes)
        if self.betting.now.to_move == OVER and largest in self.live:
            uncalled[largest] = uncalled_part(stakes)
        return uncalled

    def play(self, numbers: Iterable[int]) -> None:
        """Play the history's actions with these indexes."""
        for number in numbers:
            verb, seat, cards, amount, fault = self._actions[number]
            try:
                if fault or seat >= len(self.stacks):
                    raise InputError(fault or f"there is no player {LABELS[seat]}")
                match verb:
                    case "f":  # people do fold when they could check, so a record may
                        self._act(self._turn_of(seat), FOLD, "fold", 0, "folds")
                    case "dh":
                        self._deal_hole(seat, cards)
                    case "cc":
                        self._call(self._turn_of(seat))
                    case "cbr":
                        self._raise_to(self._turn_of(seat), amount)
                    case "db":
                        self._deal_board(cards)
                    case "sm":
                        self._show(seat, cards)
                    case "muck":
                        self._muck(seat)
            except InputError as error:
                raise type(error)(f"action {number + 1} {self.history.actions[number]!r}: {error}") from None

    def _take(self, mask: int) -> None:
        """Take cards out of the deck."""
        if repeated := mask & self._dealt:
            raise IllegalActionError(f"{card_name(next(bits_of(repeated)))} is already dealt")
        self._dealt |= mask

    def _deal_hole(self, seat: int, cards: Cards) -> None:
        held = self.holes[seat]
        if held.size == HOLE_SIZE:
            raise IllegalActionError(f"p{seat + 1} already has cards")
        self._take(cards.mask)
        hole = held.plus(cards)
        self.holes[seat] = hole
        if hole.size == HOLE_SIZE:
            self.story.append(f"{self.labels[seat]} is dealt {hole.text or 'unknown cards'}")
        elif hole.size > HOLE_SIZE:
            raise IllegalActionError(f"a player has two hole cards, not {hole.size}")

    def _deal_board(self, cards: Cards) -> None:
        self._skip_idle_check()
        now = self.betting.now
        is_full = self.boards[-1].size == FULL_BOARD
        if now.live.bit_count() == 1 or (is_full and now.street == RIVER):
            raise IllegalActionError("no more board cards are due")
        before = self._shared_board if is_full else self.boards[-1]
        street = bisect_right(BOARD_SIZES, before.size)
        if now.to_move != OVER and street > now.street:
            raise IllegalActionError(f"the betting is not over: p{now.to_move + 1} is to act")
        self._take(cards.mask)
        board = before.plus(cards)
        start, end = BOARD_SIZES[street - 1 : street + 1]
        if board.size > end:
            due = "3 cards" if end - start > 1 else "one card"
            raise IllegalActionError(f"the {STREETS[street]} is {due}, not {board.size - start}")
        if is_full:
            self.boards.append(board)
        self.boards[-1] = board
        if street <= now.street:
            self._shared_board = board
        run = f", run {len(self.boards)}" if len(self.boards) > 1 else ""
        self.story.append(f"{STREETS[street].capitalize()}{run}: {cards.text or 'unknown'}")

    def _skip_idle_check(self) -> None:
        """Records may leave out the check of a player whose opponents are all all-in."""
        now = self.betting.now
        if now.to_move != OVER and now.able.bit_count() == 1 and not now.owed:
            self.betting.play(CALL)

    def _turn_of(self, seat: int) -> Situation:
        """Make sure that a seat may move, and give how the betting stands."""
        now = self.betting.now
        if now.to_move == OVER:
            raise IllegalActionError("the betting is over")
        if self.boards[0].size < BOARD_SIZES[now.street]:
            raise IllegalActionError(f"the {STREETS[now.street]} has not been dealt")
        if seat != now.to_move:
            raise IllegalActionError(f"it is p{now.to_move + 1}'s turn")
        if self.holes[seat].size == 1:
            raise IllegalActionError("a player has two hole cards, not 1")
        return now

    def _act(self, now: Situation, move: float, kind: str, chips: int, words: str) -> None:
        """Play a move that has been checked, and note it in the story and the list of moves."""
        self.story.append(f"{self.labels[now.to_move]} {words}")
        self.moves.append(RecordedMove._make((now, kind, chips, self.boards[0])))
        self.betting.play(move)

    def _call(self, now: Situation) -> None:
        if now.owed:
            self._act(now, CALL, "call", now.owed, f"calls {now.owed * self.chip:f}")
        else:
            self._act(now, CALL, "check", 0, "checks")

    def _raise_to(self, now: Situation, amount: Decimal) -> None:
        chips = self.chips(amount)
        most_raise = now.most_raise or self._most_idle_raise(now.to_move, chips)
        if not most_raise:
            raise IllegalActionError(f"no raise is allowed: {why_no_raise(self.betting.record)}")
        if chips < now.least_raise:
            least = now.least_raise * self.chip
            raise IllegalActionError(f"{amount:f} is below the minimum bet or raise, which is to {least:f}")
        if chips > most_raise:
            most = most_raise * self.chip
            raise IllegalActionError(f"{amount:f} is more than the player's stack allows, which is {most:f}")
        if now.high:
            self._act(now, float(chips), "raise", chips, f"raises to {amount:f}")
        else:
            self._act(now, float(chips), "bet", chips, f"bets {amount:f}")

    def _most_idle_raise(self, seat: int, chips: int) -> int:
        """Give the limit of a raise that nobody has the chips to call, or zero. Only sites allow such a raise."""
        others = max(self.betting.reach(other) for other in self.live if other != seat)
        if self.history.payout is not None and others <= self.betting.now.high < chips:
            return self.betting.reach(seat)
        return 0

    def _check_showdown(self) -> None:
        self._skip_idle_check()
        if self.betting.now.to_move != OVER:
            raise IllegalActionError(f"the betting is not over: p{self.betting.now.to_move + 1} is to act")

    def _show(self, seat: int, cards: Cards) -> None:
        self._check_showdown()
        self._reveal(seat, cards)
        if cards.size and len(self.holes[seat].known) < HOLE_SIZE:
            self.withheld.add(seat)
        self.story.append(f"{self.labels[seat]} shows {self.holes[seat].text or 'unknown cards'}")

    def _reveal(self, seat: int, cards: Cards) -> None:
        held = self.holes[seat]
        if cards.size > HOLE_SIZE:
            raise IllegalActionError(f"a player has two hole cards, not {cards.size}")
        self._take(cards.mask & ~held.mask)
        known = tuple(dict.fromkeys(held.known + cards.known))
        if len(known) > HOLE_SIZE:
            raise IllegalActionError(f"p{seat + 1} was dealt {''.join(map(card_name, held.known))}")
        self.holes[seat] = cards_of(known, HOLE_SIZE)

    def _muck(self, seat: int) -> None:
        self._check_showdown()
        self.mucked.append(seat)
        words = "mucks"
        if self.history.mucked_cards and seat in self.history.mucked_cards:
            self._reveal(seat, cards_in(self.history.mucked_cards[seat]))
            words = f"mucks {self.holes[seat].text}"
        self.story.append(f"{self.labels[seat]} {words}")
